// Package matrix holds a view's numbers: as a *mat.Dense, as a *[Sparse] or, for the features behind loadings, as a *[Wide].
// Its functions take the first two kinds and return the same kind, unless they say otherwise.
package matrix

import (
	"cmp"
	"iter"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/internal/heap"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Matrix is any of the three.
type Matrix = mat.Matrix

// large is the number of cells above which it pays not to hold a matrix densely.
const large = 8 << 20

// IsLarge reports whether x would take over 64 MiB if it were dense.
func IsLarge(x Matrix) bool {
	rows, columns := x.Dims()
	return rows*columns > large
}

// IsSparse reports whether x is a *[Sparse].
func IsSparse(x Matrix) bool {
	_, sparse := x.(*Sparse)
	return sparse
}

// Height counts the rows of any kind.
func Height(x Matrix) int {
	rows, _ := x.Dims()
	return rows
}

// Width counts the columns of any kind.
func Width(x Matrix) int {
	_, columns := x.Dims()
	return columns
}

// Bytes is the memory of the numbers.
func Bytes(x Matrix) int64 {
	if s, sparse := x.(*Sparse); sparse {
		const cell, row = 12, 56
		return cell*int64(s.Stored()) + row*int64(len(s.rows))
	}
	return 8 * int64(Height(x)) * int64(Width(x))
}

// Dense returns x itself if it is dense, and otherwise a copy that is. It takes any kind.
func Dense(x Matrix) *mat.Dense {
	if dense, ok := x.(*mat.Dense); ok {
		return dense
	}
	heap.MakeRoom(8 * Height(x) * Width(x))
	if wide, ok := x.(*Wide); ok {
		return wide.columnsAt(lists.Range(wide.width))
	}
	dense := mat.NewDense(Height(x), Width(x), heap.Make[float64](Height(x)*Width(x)))
	numeric.SpreadRange(Height(x), rowsAtOnce, func(from, to int) {
		for i := from; i < to; i++ {
			RowOf(x, i).Expand(dense.RawRowView(i))
		}
	})
	return dense
}

// Rows returns some rows of x, or x itself for nil. Dense ones are copied.
func Rows(x Matrix, rows []int) Matrix {
	if rows == nil {
		return x
	}
	if s, sparse := x.(*Sparse); sparse {
		return &Sparse{s.columns, lists.Pick(s.rows, rows)}
	}
	heap.MakeRoom(8 * len(rows) * Width(x))
	return numeric.Rows(x.(*mat.Dense), rows)
}

// Columns returns a copy of some distinct columns of x, in that order. Those of a [Wide] are dense.
func Columns(x Matrix, columns []int) Matrix {
	switch x := x.(type) {
	case *Sparse:
		return x.pick(columns)
	case *Wide:
		return x.columnsAt(columns)
	}
	return numeric.Columns(x.(*mat.Dense), columns)
}

// Finite reports whether x is without gaps.
func Finite(x Matrix) bool {
	dense, ok := x.(*mat.Dense)
	return !ok || numeric.Finite(dense)
}

// RowOf returns row i. That of a dense matrix lists every cell, and has no Columns.
func RowOf(x Matrix, i int) Row {
	if s, sparse := x.(*Sparse); sparse {
		return s.rows[i]
	}
	return Row{Values: x.(*mat.Dense).RawRowView(i)}
}

// EachRow yields the rows as [RowOf] gives them.
func EachRow(x Matrix) iter.Seq2[int, Row] {
	return func(yield func(int, Row) bool) {
		for i := range Height(x) {
			if !yield(i, RowOf(x, i)) {
				return
			}
		}
	}
}

// rowsAtOnce is the piece of work that one core takes.
const rowsAtOnce = 512

// RowChange alters row i in place.
type RowChange = func(i int, row *Row) error

// Change returns x after a change to the values and the fill of each row. It works on a copy, unless inPlace is set.
// Pieces of rows may be changed side by side, so each gets its own function from newChange. The error is the first row's.
func Change(x Matrix, inPlace bool, newChange func() RowChange) (Matrix, error) {
	if !inPlace {
		x = clone(x)
	}
	problems := make([]error, 1+Height(x)/rowsAtOnce)
	numeric.SpreadRange(Height(x), rowsAtOnce, func(from, to int) {
		change := newChange()
		for i := from; i < to; i++ {
			row := RowOf(x, i)
			if err := change(i, &row); err != nil {
				problems[from/rowsAtOnce] = err
				return
			}
			if s, sparse := x.(*Sparse); sparse {
				s.rows[i].Fill = row.Fill
			}
		}
	})
	if err := cmp.Or(problems...); err != nil {
		return nil, err
	}
	return x, nil
}

// clone shares a sparse matrix's columns, which nothing changes.
func clone(x Matrix) Matrix {
	s, sparse := x.(*Sparse)
	if !sparse {
		return mat.DenseCopyOf(x)
	}
	heap.MakeRoom(8 * s.Stored())
	rows, values := slices.Clone(s.rows), heap.Make[float64](s.Stored())
	for i, row := range rows {
		count := len(row.Values)
		rows[i].Values, values = values[:count:count], values[count:]
	}
	numeric.SpreadRange(len(rows), rowsAtOnce, func(from, to int) {
		for i := from; i < to; i++ {
			copy(rows[i].Values, s.rows[i].Values)
		}
	})
	return &Sparse{s.columns, rows}
}

// Compact makes a large dense matrix sparse, if it has no gaps and few of its cells are non-zero. Otherwise it returns x.
func Compact(x Matrix) Matrix {
	// Denser data, such as genotypes, would gain little, and be made dense again in every fold.
	const mostNonZero = 0.15
	if IsSparse(x) || !IsLarge(x) {
		return x
	}
	stored, most := 0, int(mostNonZero*float64(Height(x)*Width(x)))
	for _, row := range EachRow(x) {
		for _, v := range row.Values {
			if v != 0 {
				stored++
			}
		}
		if stored > most {
			return x
		}
	}
	if !Finite(x) {
		return x
	}
	rows := make([]Row, Height(x))
	columns, values := make([]int32, 0, stored), make([]float64, 0, stored)
	for i, row := range EachRow(x) {
		first := len(values)
		for j, v := range row.Values {
			if v != 0 {
				columns, values = append(columns, int32(j)), append(values, v)
			}
		}
		rows[i] = Row{Columns: slices.Clip(columns[first:]), Values: slices.Clip(values[first:])}
	}
	return &Sparse{Width(x), rows}
}
