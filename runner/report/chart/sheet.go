package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
)

// The width is about a phone's, and a journal column's.
const figureWidth, margin vg.Length = 288, 6

// sheet records a figure, so that its height can follow from its content.
// The origin is the top left corner and y points up, so all of it has y < 0.
type sheet struct {
	recorder.Canvas
	width, height vg.Length
	// labels lie on top of the shapes.
	labels []label
	spots  []Spot
}

// Spot is a place, in the units of the drawing's SVG, about which a page can say more on hover.
type Spot struct {
	X, Y int
	Hint string
}

func (s *sheet) spot(at vg.Point, hint string) {
	s.spots = append(s.spots, Spot{tenths(at.X), tenths(-at.Y), oneLine(hint)})
}

// label is one line of text. A share anchor of its baseline comes before the point at.
type label struct {
	text         string
	at           vg.Point
	size, anchor vg.Length
	angle        float64
	colour       color.Color
}

// shape is a filled path, or one stroked with a width above 0.
type shape struct {
	path   vg.Path
	colour color.NRGBA
	width  vg.Length
}

func (s *sheet) shapes() []shape {
	var all []shape
	var colour color.NRGBA
	var width vg.Length
	for _, action := range s.Actions {
		switch a := action.(type) {
		case *recorder.SetColor:
			colour = nrgba(a.Color)
		case *recorder.SetLineWidth:
			width = a.Width
		case *recorder.Fill:
			all = append(all, shape{a.Path, colour, 0})
		case *recorder.Stroke:
			all = append(all, shape{a.Path, colour, width})
		}
	}
	return all
}

func (s *sheet) fill(p vg.Path, c color.Color) {
	if len(p) > 0 {
		s.SetColor(c)
		s.Fill(p)
	}
}

func (s *sheet) stroke(p vg.Path, c color.Color, width vg.Length) {
	if len(p) > 0 {
		s.SetColor(c)
		s.SetLineWidth(width)
		s.Stroke(p)
	}
}

func pt(x, y vg.Length) vg.Point { return vg.Point{X: x, Y: y} }

func line(points ...vg.Point) (p vg.Path) {
	for i, at := range points {
		if i == 0 {
			p.Move(at)
		} else {
			p.Line(at)
		}
	}
	return p
}

func polygon(points ...vg.Point) vg.Path {
	if len(points) == 0 {
		return nil
	}
	return append(line(points...), vg.PathComp{Type: vg.CloseComp})
}

func box(x0, y0, x1, y1 vg.Length) vg.Path {
	return polygon(pt(x0, y0), pt(x1, y0), pt(x1, y1), pt(x0, y1))
}

// circle is the only arc that SVG and PDF are given. A path with circles has
// nothing else, and they are of one size.
func circle(at vg.Point, r vg.Length) (p vg.Path) {
	p.Move(pt(at.X+r, at.Y))
	p.Arc(at, r, 0, 2*math.Pi)
	p.Close()
	return p
}

func (h shape) circles() (centres []vg.Point, radius vg.Length) {
	for _, part := range h.path {
		if part.Type == vg.ArcComp {
			centres, radius = append(centres, part.Pos), part.Radius
		}
	}
	return centres, radius
}

func triangle(at vg.Point, r vg.Length) vg.Path {
	return polygon(pt(at.X, at.Y+1.3*r), pt(at.X+1.2*r, at.Y-0.8*r), pt(at.X-1.2*r, at.Y-0.8*r))
}
