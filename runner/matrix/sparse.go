package matrix

import (
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Sparse is a matrix in which most cells of a row have one value. It has no gaps, but a sample that lacks the view has the fill NaN.
// Its rows are shared between matrices, so only [Change] may write to them.
type Sparse struct {
	columns int
	rows    []Row
}

// Row lists the cells that differ from Fill, by increasing column. Fill is 0 in counts, and something else in their logarithms.
type Row struct {
	Columns []int32
	Values  []float64
	Fill    float64
}

// NewSparse keeps the rows, whose columns must increase and lie in range.
func NewSparse(columns int, rows []Row) *Sparse { return &Sparse{columns, rows} }

// Dims implements [mat.Matrix].
func (s *Sparse) Dims() (rows, columns int) { return len(s.rows), s.columns }

// At implements [mat.Matrix].
func (s *Sparse) At(i, j int) float64 {
	row := s.rows[i]
	if at, stored := slices.BinarySearch(row.Columns, int32(j)); stored {
		return row.Values[at]
	}
	return row.Fill
}

// T implements [mat.Matrix].
func (s *Sparse) T() mat.Matrix { return mat.Transpose{Matrix: s} }

// Rows returns all rows, which must not be changed.
func (s *Sparse) Rows() []Row { return s.rows }

// Stored counts the cells that the rows list.
func (s *Sparse) Stored() (cells int) {
	for _, row := range s.rows {
		cells += len(row.Values)
	}
	return cells
}

// Column returns that of the listed cell at some place.
func (r Row) Column(at int) int {
	if r.Columns == nil {
		return at
	}
	return int(r.Columns[at])
}

// Find returns the first of so many cells whose value is as sought, or the column -1.
func (r Row) Find(width int, sought func(float64) bool) (column int, value float64) {
	fills := len(r.Values) < width && sought(r.Fill)
	for at, v := range r.Values {
		if fills && r.Column(at) > at {
			return at, r.Fill
		}
		if sought(v) {
			return r.Column(at), v
		}
	}
	if fills {
		return len(r.Values), r.Fill
	}
	return -1, 0
}

// Expand writes all of the row's cells into dst.
func (r Row) Expand(dst []float64) {
	if len(r.Values) == len(dst) {
		copy(dst, r.Values)
		return
	}
	if r.Fill == 0 {
		clear(dst)
	} else {
		for j := range dst {
			dst[j] = r.Fill
		}
	}
	for at, j := range r.Columns {
		dst[j] = r.Values[at]
	}
}

// pick returns the given columns, in that order.
func (s *Sparse) pick(columns []int) *Sparse {
	places := slices.Repeat([]int32{-1}, s.columns)
	for at, j := range columns {
		places[j] = int32(at)
	}
	rows, increasing := make([]Row, len(s.rows)), slices.IsSorted(columns)
	numeric.SpreadRange(len(rows), rowsAtOnce, func(from, to int) {
		// Each cell is written, and kept by moving on. A branch would be mispredicted.
		indices, values := make([]int32, len(columns)+1), make([]float64, len(columns)+1)
		for i := from; i < to; i++ {
			row, end := s.rows[i], 0
			for at, j := range row.Columns {
				indices[end], values[end] = places[j], row.Values[at]
				end += int(^places[j] >> 31 & 1)
			}
			rows[i] = Row{slices.Clone(indices[:end]), slices.Clone(values[:end]), row.Fill}
			if !increasing {
				rows[i].Sort()
			}
		}
	})
	return &Sparse{len(columns), rows}
}

// Sort puts a new row's cells in the order of their columns.
func (r Row) Sort() { sort.Sort(byColumn(r)) }

type byColumn Row

func (r byColumn) Len() int           { return len(r.Columns) }
func (r byColumn) Less(a, b int) bool { return r.Columns[a] < r.Columns[b] }
func (r byColumn) Swap(a, b int) {
	r.Columns[a], r.Columns[b] = r.Columns[b], r.Columns[a]
	r.Values[a], r.Values[b] = r.Values[b], r.Values[a]
}
