package table

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/internal/heap"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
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
	// dropped marks the rows that the source leaves out. It is nil if the source chooses no samples.
	dropped []bool
	// fill writes the layout's used columns into values, row by row.
	fill func(g *Grid, l *Layout, values []float64) error
	// hasIDs says that the first column holds names that were given to the rows of an array.
	hasIDs bool
	// allData says that no column of numbers holds ids.
	allData bool
	// labels has the columns that the file states to be text, whatever they look like.
	labels map[int]*textColumn
	// sparse is set if the file is. It lacks that column.
	sparse *matrix.Sparse
}

func (t *typed) grid(file string) (*Grid, error) {
	if t.rows == 0 || t.columns == 0 {
		return nil, fmt.Errorf("%s holds no table: it has %d rows and %d columns", file, t.rows, t.columns)
	}
	i := 0
	if t.names != nil {
		i = -1
	}
	cells := make([][]byte, t.columns)
	next := func() (_ Row, err error) {
		if i == t.rows {
			return Row{}, io.EOF
		}
		for j := range cells {
			if i < 0 {
				cells[j] = trimmed(t.names[j])
			} else if cells[j], err = t.cell(i, j); err != nil {
				return Row{}, err
			}
		}
		i++
		return Row{Cells: cells, Number: i}, nil
	}
	return &Grid{File: file, Next: next, notation: notation{mark: '.'}, typed: t}, nil
}

// collect reads a view's numbers straight into their matrix.
func (t *typed) collect(g *Grid, l *Layout, samples *sampleFilter, table *Table) (text []string, err error) {
	if t.sparse == nil {
		if err := checkMemory(g.File, t.rows, len(l.Used), numberSize); err != nil {
			return nil, err
		}
	}
	ids, err := t.ids(g, l)
	if err != nil {
		return nil, err
	}
	rows := lists.Range(t.rows)
	if samples != nil {
		t.dropped = make([]bool, t.rows)
		for i := range ids {
			id, kept := samples.apply(ids[i])
			ids[i], t.dropped[i] = id, !kept
		}
		rows = slices.DeleteFunc(rows, func(i int) bool { return t.dropped[i] })
		if err := samples.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", g.File, err)
		}
	}
	table.IDs = lists.Pick(ids, rows)
	table.Lines = lists.Map(rows, func(i int) int { return i + 1 })
	if t.sparse != nil {
		err = t.collectSparse(g, l, rows, table)
	} else {
		err = t.collectDense(g, l, rows, table)
	}
	if err != nil {
		return nil, err
	}
	if table.Sparse == nil {
		if err := g.settleValues(l, table); err != nil {
			return nil, err
		}
	}
	if err := t.collectAside(g, l, rows, table); err != nil {
		return nil, err
	}
	text, err = t.text(l.AlsoText)
	return lists.Pick(text, rows), err
}

func (t *typed) collectDense(g *Grid, l *Layout, rows []int, table *Table) error {
	width := len(l.Used)
	values := heap.Make[float64](t.rows * width)
	if err := t.fill(g, l, values); err != nil {
		return err
	}
	for k, i := range rows {
		if k < i {
			copy(values[k*width:], values[i*width:][:width])
		}
	}
	table.Values = values[:len(rows)*width]
	return nil
}

// settleValues blanks the numbers under `missing`, and refuses infinite ones.
func (g *Grid) settleValues(l *Layout, t *Table) error {
	g.notation.gaps.blank(t.Values)
	if g.notation.keepsInfinite || numeric.Finite(mat.NewDense(1, len(t.Values), t.Values)) {
		return nil
	}
	at := slices.IndexFunc(t.Values, func(value float64) bool { return math.IsInf(value, 0) })
	if at < 0 {
		return nil
	}
	j := l.Used[at%len(l.Used)]
	return g.errorAt(t.Lines[at/len(l.Used)], j, l.Names[j], fmt.Errorf("%v is infinite; replace it with a number or NaN", t.Values[at]))
}

// measure reads a view's number from a cell that is not stored as one.
func (t *typed) measure(g *Grid, l *Layout, i, j int) (float64, error) {
	if t.dropped != nil && t.dropped[i] {
		return 0, nil
	}
	cell, err := t.cell(i, j)
	if err != nil {
		return 0, err
	}
	value, err := g.notation.measure(cell)
	if err != nil {
		return 0, g.errorAt(i+1, j, l.Names[j], fmt.Errorf("%w; leave the column out with `exclude`, or name it as `id`; %s", err, adviceOnGaps))
	}
	return value, nil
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
		text[i] = TextOf(cell)
	}
	return text, nil
}

// FormatNumber writes the shortest text that reads back as value. Whole
// numbers, which may be ids, get no exponent.
func FormatNumber(value float64) []byte {
	style := byte('g')
	if size := math.Abs(value); size >= 1 && size < 1e21 {
		style = 'f'
	}
	return strconv.AppendFloat(nil, value, style, -1, 64)
}
