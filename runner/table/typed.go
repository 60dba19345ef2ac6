package table

import (
	"fmt"
	"io"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// typed is a table whose file holds numbers in binary. Its cells can be had as
// text, for the rules that all formats share; a view's numbers skip that step.
type typed struct {
	rows, columns int
	// names is nil if the format has none.
	names []string
	// transposed says that rows and columns have been swapped already.
	transposed bool
	cell       func(i, j int) ([]byte, error)
	// fill writes the layout's used columns into values, row by row.
	fill func(g *grid, l *layout, values []float64) error
}

func (t *typed) grid(file string) (*grid, error) {
	if t.rows == 0 || t.columns == 0 {
		return nil, fmt.Errorf("%s holds no table: it has %d rows and %d columns", file, t.rows, t.columns)
	}
	i := 0
	if t.names != nil {
		i = -1
	}
	cells := make([][]byte, t.columns)
	next := func() (_ row, err error) {
		if i == t.rows {
			return row{}, io.EOF
		}
		for j := range cells {
			if i < 0 {
				cells[j] = trimmed(t.names[j])
			} else if cells[j], err = t.cell(i, j); err != nil {
				return row{}, err
			}
		}
		i++
		return row{cells: cells, number: i}, nil
	}
	return &grid{file: file, next: next, notation: notation{mark: '.'}, typed: t}, nil
}

// collect reads a view's numbers straight into their matrix.
func (t *typed) collect(g *grid, l *layout, table *Table) (candidates []string, err error) {
	if err := checkMemory(g.file, t.rows, len(l.used), numberSize); err != nil {
		return nil, err
	}
	table.Values = newValues(t.rows * len(l.used))
	if err := t.fill(g, l, table.Values); err != nil {
		return nil, err
	}
	finite := numeric.Finite(mat.NewDense(1, len(table.Values), table.Values))
	for at := 0; !finite && at < len(table.Values); at++ {
		if value := table.Values[at]; math.IsInf(value, 0) {
			j := l.used[at%len(l.used)]
			return nil, g.errorAt(at/len(l.used)+1, j, l.names[j], fmt.Errorf("%v is infinite; replace it with a number or NaN", value))
		}
	}
	table.Lines = make([]int, t.rows)
	for i := range table.Lines {
		table.Lines[i] = i + 1
	}
	if table.IDs, err = t.text(l.id); err != nil {
		return nil, err
	}
	return t.text(l.candidate)
}

// text returns column j, or nil if j is -1.
func (t *typed) text(j int) ([]string, error) {
	if j < 0 {
		return nil, nil
	}
	text := make([]string, t.rows)
	for i := range text {
		cell, err := t.cell(i, j)
		if err != nil {
			return nil, err
		}
		text[i] = textOf(cell)
	}
	return text, nil
}

// formatNumber writes the shortest text that reads back as value. Whole
// numbers, which may be ids, get no exponent.
func formatNumber(value float64) []byte {
	style := byte('g')
	if size := math.Abs(value); size >= 1 && size < 1e21 {
		style = 'f'
	}
	return strconv.AppendFloat(nil, value, style, -1, 64)
}
