package chart

import (
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

func (c Circle) draw(s *sheet) {
	const radius, mostNamed = 2, 24
	colours, colourOf := c.Colours.key(s, 0)
	x := axis{label: c.XLabel, span: span{-1, 1}.padded()}
	y := axis{label: c.YLabel, span: x.span}
	// A trial finds the width, which the height must equal.
	side := (&sheet{width: s.width}).axes(x, y, s.width).Size().X
	f := s.axes(x, y, side)
	centre := f.at(0, 0)
	s.stroke(slices.Concat(line(f.at(-1, 0), f.at(1, 0)), line(f.at(0, -1), f.at(0, 1))), faint, 0.75)
	s.stroke(circle(centre, f.y(0.5)-centre.Y), faint, 0.75)
	s.stroke(circle(centre, f.y(1)-centre.Y), grey, 0.75)

	dots := make([]vg.Path, len(colours))
	names := labeller{inside: f.Rectangle}
	var drawn []int
	for i := range c.Names {
		if !finite(c.X[i]) || !finite(c.Y[i]) {
			continue
		}
		at := f.at(c.X[i], c.Y[i])
		dots[colourOf(i)] = append(dots[colourOf(i)], circle(at, radius)...)
		names.marks = append(names.marks, around(at, 2*radius+1, 2*radius+1))
		drawn = append(drawn, i)
		if c.Hints != nil {
			s.spot(at, c.Hints[i])
		}
	}
	var backings, leaders vg.Path
	shortened := wrapAll(c.Names, 90, 1)
	for _, i := range drawn[:min(len(drawn), mostNamed)] {
		at := f.at(c.X[i], c.Y[i])
		room, found := names.place(at, pt(textWidth(shortened[i], small)+2, small*leading))
		if !found {
			continue
		}
		s.write(shortened[i], room.Min.Add(room.Size().Scale(0.5)), text.XCenter, colours[colourOf(i)])
		backings = append(backings, box(room.Min.X, room.Min.Y, room.Max.X, room.Max.Y)...)
		leaders = append(leaders, line(at, nearest(room, at))...)
	}
	s.fill(backings, white) // The rings and axes stop at a name.
	s.stroke(leaders, grey, 0.4)
	for k, path := range dots {
		s.fill(path, translucent(colours[k], 190))
	}
}
