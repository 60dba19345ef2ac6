package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

var (
	ink, white, grey, faint = rgb(0x222222), rgb(0xffffff), rgb(0xa0a0a0), rgb(0xe8e8e8)
	blue, vermillion, sky   = rgb(0x0072b2), rgb(0xd55e00), rgb(0x56b4e9)
	// Okabe and Ito's colours, with the faintest on white last, and then a brown and a violet.
	okabeIto = [MostLabels]color.NRGBA{blue, vermillion, rgb(0x009e73), rgb(0xcc79a7), rgb(0xe69f00), sky, rgb(0), rgb(0xf0e442), rgb(0x7f4a12), rgb(0x7b3fc4)}
	// Paul Tol's muted colours, dark enough for text.
	muted = [MostLabels]uint32{0x332288, 0x117733, 0xcc6677, 0x999933, 0x44aa99, 0xaa4499, 0x882255, 0x555555, 0x661100, 0x4477aa}
	// Stops of viridis, whose lightness rises evenly.
	viridis = ramp{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}
	// blueRed is white in the middle, for values on both sides of 0.
	blueRed = ramp{0x08457e, 0x5a9bcf, 0xf7f7f7, 0xe0785a, 0x9c1127}
)

func seriesColour(i int) color.NRGBA { return okabeIto[i%MostLabels] }

// Shades come in few levels, so that marks can share a path.
const levels = 32

// ramp is evenly spaced stops of a scale of colours.
type ramp []uint32

func (r ramp) shade(level int) color.NRGBA {
	at := float64(level*(len(r)-1)) / (levels - 1)
	i := min(int(at), len(r)-2)
	a, b := rgb(r[i]), rgb(r[i+1])
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (at-float64(i))*(float64(b)-float64(a))))
	}
	return color.NRGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 255}
}

func (r span) level(v float64) int { return min(max(int(r.share(v)*levels), 0), levels-1) }

func translucent(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}

func nrgba(c color.Color) color.NRGBA { return color.NRGBAModel.Convert(c).(color.NRGBA) }

// key draws the key to the colours, and says which of them each sample has. Labels start at a given place in the palette.
func (c Colouring) key(s *sheet, first int) ([]color.NRGBA, func(point int) int) {
	colours := []color.NRGBA{grey}
	switch {
	case c.Groups != nil:
		var keys []key
		for i, name := range c.Labels {
			colour := seriesColour(first + i)
			if c.OfViews {
				colour = rgb(muted[i%MostLabels])
			}
			colours = append(colours, colour)
			keys = append(keys, key{name, func(at vg.Point) { s.fill(circle(at, 3), colour) }})
		}
		s.legend(c.Name, keys)
		return colours, func(i int) int {
			if i >= len(c.Groups) || c.Groups[i] < 0 || c.Groups[i] >= len(c.Labels) {
				return 0
			}
			return 1 + c.Groups[i]
		}
	case c.Shades != nil:
		r := spanOf(c.Shades)
		for level := range levels {
			colours = append(colours, viridis.shade(level))
		}
		s.colourBar(c.Name, r, viridis)
		return colours, func(i int) int {
			if !finite(valueAt(c.Shades, i)) {
				return 0
			}
			return 1 + r.level(c.Shades[i])
		}
	}
	return []color.NRGBA{blue}, func(int) int { return 0 }
}

// lookUp is key for callers that need only each sample's colour.
func (c Colouring) lookUp(s *sheet, first int) func(sample int) color.NRGBA {
	colours, colourOf := c.key(s, first)
	return func(sample int) color.NRGBA { return colours[colourOf(sample)] }
}
