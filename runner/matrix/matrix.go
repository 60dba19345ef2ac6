// Package matrix holds a view's numbers, densely or sparsely. Its functions take a *mat.Dense or a *[Sparse], and return the same kind unless they say otherwise.
package matrix

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/internal/heap"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Matrix is either of the two.
type Matrix = mat.Matrix

// Dense returns x itself if it is dense, and otherwise a copy that is.
func Dense(x Matrix) *mat.Dense {
	s, sparse := x.(*Sparse)
	if !sparse {
		return x.(*mat.Dense)
	}
	heap.MakeRoom(8 * len(s.rows) * s.columns)
	dense := mat.NewDense(len(s.rows), s.columns, nil)
	for i, row := range s.rows {
		row.Expand(dense.RawRowView(i))
	}
	return dense
}

// Rows returns some rows of x, or x itself for nil. Dense ones are copied.
func Rows(x Matrix, rows []int) Matrix {
	if s, sparse := x.(*Sparse); sparse && rows != nil {
		return &Sparse{s.columns, lists.Pick(s.rows, rows)}
	} else if sparse {
		return s
	}
	return numeric.Rows(x.(*mat.Dense), rows)
}

// Columns returns a copy of some distinct columns of x, in that order.
func Columns(x Matrix, columns []int) Matrix {
	if s, sparse := x.(*Sparse); sparse {
		return s.pick(columns)
	}
	return numeric.Columns(x.(*mat.Dense), columns)
}

// Finite reports whether x is without gaps.
func Finite(x Matrix) bool {
	dense, ok := x.(*mat.Dense)
	return !ok || numeric.Finite(dense)
}
