package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

func (c Clustered) draw(s *sheet) {
	const tree, strip, pitch, namesWidth vg.Length = 16, 5, 10, 84
	values := span{-2.5, 2.5}
	s.colourBar("Standard deviations from the mean", values, blueRed)
	rowColour := c.RowColours.lookUp(s, 0)
	var annotations []func(int) color.NRGBA
	first := 0
	for _, annotation := range c.Annotations {
		annotations = append(annotations, annotation.lookUp(s, first))
		first += len(annotation.Labels)
	}

	samples := make([][]float64, len(c.Values[0]))
	for _, row := range c.Values {
		for j, v := range row {
			samples[j] = append(samples[j], v)
		}
	}
	rows, columns := cluster(c.Values), cluster(samples)
	left := margin + tree + strip + 2
	// Whole tenths of a point, so that SVG's rounding leaves no seams.
	width := vg.Length(math.Floor(float64(10*(s.width-margin-namesWidth-3-left))/float64(len(samples))) / 10)
	right := left + width*vg.Length(len(samples))
	x := func(position float64) vg.Length { return left + width*vg.Length(position+0.5) }

	s.height += tree
	s.stroke(columns.dendrogram(func(position, height float64) vg.Point { return pt(x(position), -s.height+tree*vg.Length(height)) }), ink, 0.3)
	s.height++
	var cells patches
	addRow := func(name string, colourOf func(sample int) color.NRGBA) {
		for position, j := range columns.leaves {
			cells.add(colourOf(j), line(pt(x(float64(position)), -s.height), pt(x(float64(position)), -s.height-pitch)))
		}
		s.write(name, pt(right+3, -s.height-pitch/2), text.XLeft, ink)
		s.height += pitch
	}
	for position, j := range columns.leaves[:len(c.Hints)] {
		s.spot(pt(x(float64(position)), -s.height-pitch/2), c.Hints[j])
	}
	for i, colourOf := range annotations {
		addRow(wrap(c.Annotations[i].Name, small, namesWidth, 1), colourOf)
		s.height += 2
	}
	top := -s.height
	names := wrapAll(c.Rows, namesWidth, 1)
	for _, i := range rows.leaves {
		s.fill(box(left-strip-1, -s.height, left-1, -s.height-pitch), rowColour(i))
		addRow(names[i], func(j int) color.NRGBA { return blueRed.shade(values.level(c.Values[i][j])) })
	}
	for _, colour := range cells.colours {
		s.stroke(cells.paths[colour], colour, width+0.2)
	}
	s.stroke(rows.dendrogram(func(position, height float64) vg.Point {
		return pt(margin+tree*vg.Length(1-height), top-pitch*vg.Length(position+0.5))
	}), ink, 0.3)
}

// patches gathers the marks of each colour into one path, which keeps the file small.
type patches struct {
	colours []color.NRGBA
	paths   map[color.NRGBA]vg.Path
}

func (p *patches) add(colour color.NRGBA, mark vg.Path) {
	if p.paths == nil {
		p.paths = map[color.NRGBA]vg.Path{}
	}
	if p.paths[colour] == nil {
		p.colours = append(p.colours, colour)
	}
	p.paths[colour] = append(p.paths[colour], mark...)
}
