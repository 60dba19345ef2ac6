package chart

import (
	"image/color"
	"math"
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

var (
	ink, white, grey, faint = rgb(0x222222), rgb(0xffffff), rgb(0xa0a0a0), rgb(0xe8e8e8)
	blue, vermillion, sky   = rgb(0x0072b2), rgb(0xd55e00), rgb(0x56b4e9)
	// Okabe and Ito's colours, with the faintest on white last.
	okabeIto = [MostLabels]color.NRGBA{blue, vermillion, rgb(0x009e73), rgb(0xcc79a7), rgb(0xe69f00), sky, rgb(0), rgb(0xf0e442)}
	// Stops of viridis, whose lightness rises evenly.
	viridis = []uint32{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}
)

func seriesColour(i int) color.NRGBA { return okabeIto[i%MostLabels] }

// Shades come in few levels, so that marks can share a path.
const levels = 32

func shade(level int) color.NRGBA {
	at := float64(level*(len(viridis)-1)) / (levels - 1)
	i := min(int(at), len(viridis)-2)
	a, b := rgb(viridis[i]), rgb(viridis[i+1])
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
