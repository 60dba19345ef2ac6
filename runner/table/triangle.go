package table

import (
	"fmt"
	"math"

	"github.com/ccaflow/ccaflow/internal/heap"
)

// square is a matrix among other numbers.
type square struct {
	values              []float64
	size                int
	rowStep, columnStep int
}

func (s square) at(i, j int) float64 { return s.values[i*s.rowStep+j*s.columnStep] }

func pairsOf(size int) int { return size * (size - 1) / 2 }

// pairNames names the cells above the diagonal, row by row.
func pairNames(labels []string) []string {
	names := make([]string, 0, pairsOf(len(labels)))
	for i, row := range labels {
		for _, column := range labels[i+1:] {
			names = append(names, row+":"+column)
		}
	}
	return names
}

// upper writes the cells above the diagonal into dst. Those below must mirror them, or else all be 0 or missing, as MRtrix leaves them.
func (s square) upper(dst []float64) error {
	// This allows for single precision, and for text of four decimals.
	const tolerance = 2.5e-4
	largest, at := 0.0, 0
	for i := range s.size {
		for j := i + 1; j < s.size; j++ {
			value := s.at(i, j)
			if math.IsInf(value, 0) {
				return fmt.Errorf("row %d, column %d is infinite; replace it with a number or NaN", i+1, j+1)
			}
			if size := math.Abs(value); size > largest {
				largest = size
			}
			dst[at] = value
			at++
		}
	}
	var unequal error
	filled := false
	for i := range s.size {
		for j := i + 1; j < s.size; j++ {
			above, below := s.at(i, j), s.at(j, i)
			filled = filled || below != 0 && !math.IsNaN(below)
			if unequal == nil && !(math.Abs(above-below) <= tolerance*largest) && (!math.IsNaN(above) || !math.IsNaN(below)) {
				unequal = fmt.Errorf("the matrix is not symmetric: row %d, column %d is %v, but row %d, column %d is %v; `triangle` would lose one of them",
					i+1, j+1, above, j+1, i+1, below)
			}
		}
	}
	if !filled {
		return nil
	}
	return unequal
}

// takeTriangles turns an array of square matrices into one with a row for each. A single matrix is one sample.
// If all three axes are equally long, the samples lie along the one that leaves the matrices symmetric.
func (b *labelled) takeTriangles(file string) error {
	shape := b.shape
	if len(shape) == 2 {
		shape = []int{shape[0], shape[1], 1}
	}
	problem := fmt.Errorf("%s has the shape %s, and `triangle` needs a square matrix for each sample: in three dimensions, or in files that a * in the path matches", file, showShape(b.shape...))
	a, dense := b.block.(*array)
	if !dense || len(shape) != 3 || cellsIn(shape) == 0 {
		return problem
	}
	if err := checkMemory(file, a.rows, a.columns, 2*numberSize); err != nil {
		return err
	}
	values, err := a.readAll()
	if err != nil {
		return err
	}
	steps := []int{shape[1] * shape[2], shape[2], 1}
	if a.byColumn {
		steps = []int{1, shape[0], shape[0] * shape[1]}
	}
	tried := false
	for _, axes := range [][3]int{{0, 1, 2}, {2, 0, 1}, {1, 0, 2}} {
		count, size := shape[axes[0]], shape[axes[1]]
		if size != shape[axes[2]] || size < 2 {
			continue
		}
		rows, err := triangles(square{values, size, steps[axes[1]], steps[axes[2]]}, count, steps[axes[0]])
		if err == nil {
			b.block, b.shape, b.side = rows, []int{rows.rows, rows.columns}, size
			return nil
		}
		if !tried {
			problem, tried = fmt.Errorf("%s: %w", file, err), true
		}
	}
	return problem
}

// triangles takes so many matrices, of which each starts a step after the last.
func triangles(first square, count, step int) (*heldBlock, error) {
	width := pairsOf(first.size)
	rows := &heldBlock{values: heap.Make[float64](count * width), rows: count, columns: width}
	for k := range count {
		s := first
		s.values = s.values[k*step:]
		if err := s.upper(rows.values[k*width:]); err != nil {
			return nil, fmt.Errorf("sample %d: %w", k+1, err)
		}
	}
	return rows, nil
}

// readAll returns the values in the file's order.
func (a *array) readAll() ([]float64, error) {
	values, err := decodeAll[float64](a.data, a.element, a.rows*a.columns)
	if err != nil {
		return nil, a.in.damaged(a.format, err)
	}
	return values, nil
}
