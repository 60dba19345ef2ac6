package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

func (c Lines) draw(s *sheet) {
	x := axis{label: c.XLabel, log: c.LogX && c.Ticks == nil, whole: !c.Fractions}
	place := func(v float64) float64 {
		if x.log {
			return math.Log10(v)
		}
		return v
	}
	xs, ys := []float64{}, slices.Clone(c.Cover)
	var keys []key
	curves := slices.Clone(c.Curves)
	colours := make([]color.NRGBA, len(curves))
	for k, curve := range curves {
		curves[k].X = nil
		for _, v := range curve.X {
			curves[k].X = append(curves[k].X, place(v))
			x.whole = x.whole && v == math.Trunc(v)
		}
		xs, ys = append(xs, curves[k].X...), append(ys, slices.Concat(curve.Y, curve.Lower, curve.Upper)...)
		if curve.Name != "" {
			colours[k] = seriesColour(len(keys))
			keys = append(keys, key{curve.Name, func(at vg.Point) { s.stroke(line(pt(at.X-6, at.Y), pt(at.X+6, at.Y)), colours[k], 1.5) }})
		}
	}
	ringed := c.Best != nil && finite(place(c.Best[0])) && finite(c.Best[1])
	ring := func(at vg.Point) { s.stroke(circle(at, 4.5), ink, 1) }
	if ringed {
		xs, ys, keys = append(xs, place(c.Best[0])), append(ys, c.Best[1]), append(keys, key{"best", ring})
	}
	// A lone curve that the axis names needs no key.
	if len(keys) != 1 || keys[0].name != c.YLabel {
		s.legend("", keys)
	}
	if x.span = spanOf(xs).padded(); c.Ticks != nil {
		x = named(c.XLabel, c.Ticks)
	} else if x.log && x.high-x.low < 1e-6 {
		// Logarithms near 0 can differ although their values do so by rounding alone.
		x.span = span{x.low - 0.02, x.high + 0.02}
	}
	f := s.axes(x, axis{label: c.YLabel, span: spanOf(ys).padded()}, plotHeight)
	for _, curve := range curves {
		if curve.Name == "" {
			curve.trace(s, f, grey, 0.5)
		}
	}
	for k, curve := range curves {
		if curve.Name != "" {
			curve.trace(s, f, colours[k], 1.5)
		}
	}
	if ringed {
		ring(f.at(place(c.Best[0]), c.Best[1]))
	}
}

func (c Curve) trace(s *sheet, f frame, colour color.NRGBA, width vg.Length) {
	for _, run := range runs(c.X, c.Lower, c.Upper) {
		lower, upper := f.points(c.X, c.Lower, run), f.points(c.X, c.Upper, run)
		slices.Reverse(upper)
		if len(run) == 1 {
			s.stroke(line(lower[0], upper[0]), translucent(colour, 50), 5)
		} else {
			s.fill(polygon(append(lower, upper...)...), translucent(colour, 50))
		}
	}
	var path, dots vg.Path
	for _, run := range runs(c.X, c.Y) {
		points := f.points(c.X, c.Y, run)
		if len(run) > 1 {
			path = append(path, line(points...)...)
		}
		if c.Dots || len(run) == 1 {
			for _, at := range points {
				dots = append(dots, circle(at, width+0.7)...)
			}
		}
	}
	s.stroke(path, colour, width)
	s.fill(dots, colour)
}

// runs are the stretches of indices at which all values are finite.
func runs(x []float64, ys ...[]float64) (all [][]int) {
	broken := true
	for i, v := range x {
		if !finite(v) || slices.ContainsFunc(ys, func(y []float64) bool { return !finite(valueAt(y, i)) }) {
			broken = true
			continue
		}
		if broken {
			all, broken = append(all, nil), false
		}
		all[len(all)-1] = append(all[len(all)-1], i)
	}
	return all
}

func (f frame) points(x, y []float64, run []int) (points []vg.Point) {
	for _, i := range run {
		points = append(points, f.at(x[i], y[i]))
	}
	return points
}
