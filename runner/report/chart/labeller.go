package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// labeller finds room for the names of points. No name touches a mark, another name, or the line from another point to its name.
type labeller struct {
	inside       vg.Rectangle
	marks, names []vg.Rectangle
	leaders      []segment
}

type segment struct{ from, to vg.Point }

// place takes the nearest free room around a point.
func (l *labeller) place(at, size vg.Point) (vg.Rectangle, bool) {
	const directions, furthest = 24, 64
	for gap := vg.Length(3); gap <= furthest; gap += 3 {
		for turn := range directions {
			sin, cos := math.Sincos(2 * math.Pi * float64(turn) / directions)
			towards := pt(vg.Length(cos)*(size.X/2+gap), vg.Length(sin)*(size.Y/2+gap))
			room := around(at.Add(towards), size.X, size.Y)
			if leader := (segment{at, nearest(room, at)}); l.free(room, leader) {
				l.names = append(l.names, room)
				l.leaders = append(l.leaders, leader)
				return room, true
			}
		}
	}
	return vg.Rectangle{}, false
}

func (l *labeller) free(room vg.Rectangle, leader segment) bool {
	if nearest(l.inside, room.Min) != room.Min || nearest(l.inside, room.Max) != room.Max {
		return false
	}
	touches := func(other vg.Rectangle) bool { return overlap(room, other) }
	return !slices.ContainsFunc(l.marks, touches) && !slices.ContainsFunc(l.names, touches) &&
		!slices.ContainsFunc(l.names, leader.crosses) && !slices.ContainsFunc(l.leaders, func(other segment) bool { return other.crosses(room) })
}

// crosses holds if the bounds overlap, and the rectangle has corners on both sides of the line.
func (s segment) crosses(r vg.Rectangle) bool {
	bounds := vg.Rectangle{Min: pt(min(s.from.X, s.to.X), min(s.from.Y, s.to.Y)), Max: pt(max(s.from.X, s.to.X), max(s.from.Y, s.to.Y))}
	along := s.to.Sub(s.from)
	side := func(x, y vg.Length) vg.Length { return along.X*(y-s.from.Y) - along.Y*(x-s.from.X) }
	sides := []vg.Length{side(r.Min.X, r.Min.Y), side(r.Min.X, r.Max.Y), side(r.Max.X, r.Min.Y), side(r.Max.X, r.Max.Y)}
	return overlap(bounds, r) && slices.Min(sides) < 0 && slices.Max(sides) > 0
}

func around(at vg.Point, width, height vg.Length) vg.Rectangle {
	half := pt(width/2, height/2)
	return vg.Rectangle{Min: at.Sub(half), Max: at.Add(half)}
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}

func nearest(r vg.Rectangle, to vg.Point) vg.Point {
	return pt(min(max(to.X, r.Min.X), r.Max.X), min(max(to.Y, r.Min.Y), r.Max.Y))
}
