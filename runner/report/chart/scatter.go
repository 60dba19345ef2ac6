package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

func (c Scatter) draw(s *sheet) {
	colours, colourOf := c.colours(s)
	if slices.Contains(c.HeldOut, true) {
		sample := ink
		if c.Groups == nil && c.Shades == nil {
			sample = seriesColour(0)
		}
		s.legend("", []key{
			{"training", func(at vg.Point) { s.fill(circle(at, 2.2), sample) }},
			{"held out", func(at vg.Point) { s.stroke(triangle(at, 2.2), sample, 0.9) }},
		})
	}
	f := s.axes(axis{label: c.XLabel, span: spanOf(c.X).padded()}, axis{label: c.YLabel, span: spanOf(c.Y).padded()}, 190)
	radius := vg.Length(min(max(30/math.Sqrt(float64(len(c.X))), 1.1), 2.4))
	// Points go down in several coats, so that no one colour buries the rest.
	coats := min(1+len(c.X)/(20*len(colours)), 8)
	for _, heldOut := range []bool{false, true} {
		for coat := range coats {
			paths := make([]vg.Path, len(colours))
			for i := coat; i < len(c.X); i += coats {
				x, y, k := c.X[i], valueAt(c.Y, i), colourOf(i)
				switch {
				case !finite(x) || !finite(y) || heldOut != (i < len(c.HeldOut) && c.HeldOut[i]):
				case heldOut:
					paths[k] = append(paths[k], triangle(f.at(x, y), radius)...)
				default:
					paths[k] = append(paths[k], circle(f.at(x, y), radius)...)
				}
			}
			for k, path := range paths {
				switch {
				case !heldOut:
					s.fill(path, translucent(colours[k], 190))
				case len(colours) == 1:
					s.stroke(path, ink, 0.4*radius)
				default:
					s.stroke(path, colours[k], 0.4*radius)
				}
			}
		}
	}
}

// colours draws the key to the colours, and says which of them each point has.
func (c Scatter) colours(s *sheet) ([]color.NRGBA, func(point int) int) {
	colours := []color.NRGBA{grey}
	switch {
	case c.Groups != nil:
		var keys []key
		for i, name := range c.Labels {
			colours = append(colours, seriesColour(i))
			keys = append(keys, key{name, func(at vg.Point) { s.fill(circle(at, 3), seriesColour(i)) }})
		}
		s.legend(c.ColourLabel, keys)
		return colours, func(i int) int {
			if i >= len(c.Groups) || c.Groups[i] < 0 || c.Groups[i] >= len(c.Labels) {
				return 0
			}
			return 1 + c.Groups[i]
		}
	case c.Shades != nil:
		r := spanOf(c.Shades)
		for level := range levels {
			colours = append(colours, shade(level))
		}
		s.colourBar(c.ColourLabel, r)
		return colours, func(i int) int {
			if !finite(valueAt(c.Shades, i)) {
				return 0
			}
			return 1 + r.level(c.Shades[i])
		}
	}
	return []color.NRGBA{blue}, func(int) int { return 0 }
}
