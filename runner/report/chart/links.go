package chart

import (
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// draw sets the groups in two columns. Links inside one column bend towards the middle.
func (c Links) draw(s *sheet) {
	const pitch, namesWidth vg.Length = 11, 88
	positive, negative := translucent(blueRed.shade(levels-3), 170), translucent(blueRed.shade(2), 170)
	colourOf := c.Colours.lookUp(s, 0)
	s.legend("", []key{s.swatch("positive", positive), s.swatch("negative", negative)})

	split := c.split()
	height := pitch * vg.Length(max(split, len(c.Names)-split))
	places := make([]vg.Point, len(c.Names))
	for i, name := range wrapAll(c.Names, namesWidth, 1) {
		row, rows, x := i, split, margin+namesWidth+6
		align, gap := text.XRight, vg.Length(-6)
		if i >= split {
			row, rows, x = i-split, len(c.Names)-split, s.width-x
			align, gap = text.XLeft, 6
		}
		places[i] = pt(x, -s.height-height*(vg.Length(row)+0.5)/vg.Length(rows))
		s.write(name, places[i].Add(pt(gap, 0)), align, ink)
	}
	for _, edge := range c.Edges {
		from, to := places[edge.From], places[edge.To]
		var curve vg.Path
		curve.Move(from)
		curve.CubeTo(pt(s.width/2, from.Y), pt(s.width/2, to.Y), to)
		colour := positive
		if edge.Correlation < 0 {
			colour = negative
		}
		s.stroke(curve, colour, vg.Length(0.3+1.7*edge.Correlation*edge.Correlation))
	}
	for i, at := range places {
		s.fill(circle(at, 3), colourOf(i))
	}
	s.height += height
}

// split is the start of the group that lies nearest to the middle of the list.
func (c Links) split() (best int) {
	offCentre := func(i int) float64 { return math.Abs(float64(2*i - len(c.Names))) }
	for i := 1; i < len(c.Names); i++ {
		if c.Colours.Groups[i] != c.Colours.Groups[i-1] && offCentre(i) < offCentre(best) {
			best = i
		}
	}
	return best
}
