package chart

import (
	"fmt"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

func (c HeatMap) draw(s *sheet) {
	r := spanOf(append([][]float64{c.Cover}, c.Values...)...)
	s.colourBar(c.ColourLabel, r, viridis)
	y, height := rows(c.YLabel, c.Rows, 110, min(plotHeight/vg.Length(max(len(c.Rows), 1)), 36))
	f := s.axes(named(c.XLabel, c.Columns), y, height)
	cell := func(row, column int) vg.Path {
		x, y := float64(column), float64(row)
		return box(f.x(x-0.5), f.y(y-0.5), f.x(x+0.5), f.y(y+0.5))
	}
	var cells [levels]vg.Path
	var numbers []string
	var writes []func()
	for i, row := range c.Values[:min(len(c.Values), len(c.Rows))] {
		for j := range c.Columns {
			v := valueAt(row, j)
			if !finite(v) {
				continue
			}
			level, colour := r.level(v), ink
			cells[level] = append(cells[level], cell(i, j)...)
			if level < levels/2 {
				colour = white
			}
			number := strings.ReplaceAll(strings.TrimSuffix(fmt.Sprintf("%#.3g", v), "."), "-", "−")
			numbers = append(numbers, number)
			writes = append(writes, func() { s.write(number, f.at(float64(j), float64(i)), text.XCenter, colour) })
		}
	}
	for level, path := range cells {
		s.fill(path, viridis.shade(level))
	}
	// The cells show their values if all of them fit.
	if widest, _ := largest(numbers); widest+4 <= f.x(1)-f.x(0) {
		for _, write := range writes {
			write()
		}
	}
	if c.Best != nil {
		s.stroke(cell(c.Best[0], c.Best[1]), white, 3)
		s.stroke(cell(c.Best[0], c.Best[1]), vermillion, 1.5)
	}
}
