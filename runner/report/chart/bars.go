package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

func (s *sheet) swatch(name string, c color.Color) key {
	return key{name, func(at vg.Point) { s.fill(box(at.X-5, at.Y-3, at.X+5, at.Y+3), c) }}
}

// namesRoom is the width for the names of rows, beside their axis label.
func namesRoom(label string) vg.Length {
	if label == "" {
		return namesWidth
	}
	return namesWidth - large
}

func (c Bars) draw(s *sheet) {
	plain, marked := sky, okabeIto[4]
	if slices.Contains(c.Marked, true) {
		plain = rgb(0xc4c4c4)
		s.legend("", []key{s.swatch(c.MarkLabel, marked)})
	}
	y, height := rows(c.YLabel, c.Names, namesRoom(c.YLabel), 13)
	cover := slices.Clone(c.Cover)
	if !c.Dots {
		cover = append(cover, 0)
	}
	f := s.axes(axis{label: c.XLabel, span: spanOf(c.Values, c.Lower, c.Upper, cover).padded()}, y, height)
	var plainBars, markedBars, intervals vg.Path
	for i := range c.Names {
		y := f.y(float64(i))
		if v := valueAt(c.Values, i); finite(v) {
			bar := box(f.x(0), y-4.5, f.x(v), y+4.5)
			if c.Dots {
				bar = circle(pt(f.x(v), y), 3.5)
			}
			if i < len(c.Marked) && c.Marked[i] {
				markedBars = append(markedBars, bar...)
			} else {
				plainBars = append(plainBars, bar...)
			}
		}
		if low, high := valueAt(c.Lower, i), valueAt(c.Upper, i); finite(low) && finite(high) {
			intervals = append(intervals, line(pt(f.x(low), y), pt(f.x(high), y))...)
			for _, x := range []vg.Length{f.x(low), f.x(high)} {
				intervals = append(intervals, line(pt(x, y-2), pt(x, y+2))...)
			}
		}
	}
	s.fill(plainBars, plain)
	s.fill(markedBars, marked)
	if f.xs.low < 0 && f.xs.high > 0 {
		s.stroke(line(pt(f.x(0), f.Min.Y), pt(f.x(0), f.Max.Y)), ink, 0.5)
	}
	s.stroke(intervals, ink, 0.8)
}

func (c Histogram) draw(s *sheet) {
	r, counts := binned(c.Values)
	keys := []key{s.swatch("null", sky)}
	if finite(c.Observed) {
		name := "observed " + digits(c.Observed, 3)
		keys = append(keys, key{name, func(at vg.Point) { s.stroke(line(pt(at.X, at.Y-4), pt(at.X, at.Y+4)), vermillion, 1.5) }})
	}
	s.legend("", keys)
	f := s.axes(axis{label: c.XLabel, span: spanOf([]float64{r.low, r.high, c.Observed}).padded()},
		axis{label: c.YLabel, span: span{0, 1.05 * max(slices.Max(counts), 1)}, whole: true}, 130)
	var bars vg.Path
	width := (r.high - r.low) / float64(len(counts))
	for i, n := range counts {
		if from := r.low + float64(i)*width; n > 0 {
			// A bar stays visible, however far off the observed value is.
			bars = append(bars, box(f.x(from), f.y(0)+0.25, max(f.x(from+width), f.x(from)+1), max(f.y(n), f.y(0)+1))...)
		}
	}
	s.fill(bars, sky)
	if finite(c.Observed) {
		s.stroke(line(pt(f.x(c.Observed), f.Min.Y), pt(f.x(c.Observed), f.Max.Y)), vermillion, 1.5)
	}
}

// binned counts in an odd number of bins, so that values that differ by
// rounding alone, as a saturated model's do, share the middle one.
func binned(values []float64) (span, []float64) {
	r := spanOf(values)
	counts := make([]float64, min(max(int(math.Sqrt(float64(len(values)))), 9), 31)|1)
	for _, v := range values {
		if finite(v) {
			counts[min(int(r.share(v)*float64(len(counts))), len(counts)-1)]++
		}
	}
	return r, counts
}
