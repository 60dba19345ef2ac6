package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

func (c Scatter) draw(s *sheet) {
	s.heading(c.Title)
	colours, colourOf := c.Colours.key(s, 0)
	if slices.Contains(c.HeldOut, true) {
		sample := ink
		if len(colours) == 1 {
			sample = seriesColour(0)
		}
		s.legend("", []key{
			{c.Others, func(at vg.Point) { s.fill(circle(at, 2.2), sample) }},
			{"held out", func(at vg.Point) { s.stroke(triangle(at, 2.2), sample, 0.9) }},
		})
	}
	f := s.axes(axis{label: c.XLabel, span: spanOf(c.X).padded()}, axis{label: c.YLabel, span: spanOf(c.Y).padded()}, 190)
	for i, hint := range c.Hints {
		if finite(c.X[i]) && finite(c.Y[i]) {
			s.spot(f.at(c.X[i], c.Y[i]), hint)
		}
	}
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
