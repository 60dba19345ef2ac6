package chart

import (
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

func (c Circle) draw(s *sheet) {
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
	var named []int
	var taken []vg.Rectangle
	for i, name := range c.Names {
		if !finite(c.X[i]) || !finite(c.Y[i]) {
			continue
		}
		at := f.at(c.X[i], c.Y[i])
		dots[colourOf(i)] = append(dots[colourOf(i)], circle(at, 2)...)
		s.spot(at, name)
		if len(named) < mostNamed {
			named = append(named, i)
			taken = append(taken, around(at, 4, 4))
		}
	}
	var leaders vg.Path
	for _, i := range named {
		at := f.at(c.X[i], c.Y[i])
		name := wrap(c.Names[i], small, 90, 1)
		room, found := freeRoom(at, pt(textWidth(name, small)+2, small*leading), f.Rectangle, taken)
		if !found {
			continue
		}
		taken = append(taken, room)
		s.write(name, room.Min.Add(room.Size().Scale(0.5)), text.XCenter, colours[colourOf(i)])
		nearest := pt(min(max(at.X, room.Min.X), room.Max.X), min(max(at.Y, room.Min.Y), room.Max.Y))
		leaders = append(leaders, line(at, nearest)...)
	}
	s.stroke(leaders, grey, 0.4)
	for k, path := range dots {
		s.fill(path, translucent(colours[k], 190))
	}
}

const mostNamed = 20

func around(at vg.Point, width, height vg.Length) vg.Rectangle {
	half := pt(width/2, height/2)
	return vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}

// freeRoom looks for a label's place beside a point, and then a few lines above or below.
func freeRoom(at, size vg.Point, inside vg.Rectangle, taken []vg.Rectangle) (vg.Rectangle, bool) {
	for _, lines := range []vg.Length{0, 1, -1, 2, -2, 3, -3} {
		for _, side := range []vg.Length{1, -1} {
			gap := 3 + 3*max(lines, -lines)
			room := around(at.Add(pt(side*(size.X/2+gap), lines*(size.Y+0.1))), size.X, size.Y)
			fits := room.Min.X >= inside.Min.X && room.Max.X <= inside.Max.X && room.Min.Y >= inside.Min.Y && room.Max.Y <= inside.Max.Y
			if fits && !slices.ContainsFunc(taken, func(other vg.Rectangle) bool { return overlap(room, other) }) {
				return room, true
			}
		}
	}
	return vg.Rectangle{}, false
}
