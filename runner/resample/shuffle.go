package resample

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Shuffle is an orthogonal map of a view's rows that keeps column means. Its
// zero value moves nothing.
type Shuffle struct {
	frame
	// At most one of order and signs is set.
	order []int
	signs []float64
}

// frame is the coordinates in which all of a view's shuffles reorder or flip rows.
type frame struct {
	// theil is nil without confounds.
	theil *theil
	// blocks, if not nil, group Theil's rows. A block's first row then stands for
	// its mean, and the others for contrasts that are each tied to their own row.
	blocks [][]int
}

// Order returns the order of the rows, nil for their own, if that is all the shuffle is.
func (s Shuffle) Order() (order []int, plain bool) { return s.order, s.theil == nil }

// Apply returns the shuffled rows, which may be x itself.
func (s Shuffle) Apply(x *mat.Dense) *mat.Dense {
	if s.theil == nil {
		return numeric.Rows(x, s.order)
	}
	movable := s.Movable(x)
	change := numeric.Rows(s.Move(movable))
	numeric.Axpy(change.RawMatrix().Data, -1, movable.RawMatrix().Data)
	s.reflect(change)
	shuffled := mat.DenseCopyOf(x)
	s.theil.restore(shuffled, change)
	return shuffled
}

// Undo reverses Apply.
func (s Shuffle) Undo(x *mat.Dense) *mat.Dense {
	if s.order == nil {
		return s.Apply(x)
	}
	inverse := make([]int, len(s.order))
	for i, row := range s.order {
		inverse[row] = i
	}
	return Shuffle{order: inverse, frame: s.frame}.Apply(x)
}

// Movable returns the part of x that a view's shuffles can move, in orthonormal
// coordinates that are the same for all of them. It may be x itself.
func (f frame) Movable(x *mat.Dense) *mat.Dense {
	if f.theil == nil {
		return x
	}
	reduced := f.theil.reduce(x)
	f.reflect(reduced)
	return reduced
}

// Move shuffles what Movable returned: the result is x with its rows in that order.
func (s Shuffle) Move(movable *mat.Dense) (x *mat.Dense, order []int) {
	if s.signs != nil {
		return numeric.ScaleRows(mat.DenseCopyOf(movable), s.signs), nil
	}
	return movable, s.order
}

// reflect turns blocks into their means and contrasts, or back, in place. It is
// the Householder reflection that swaps a block's constant with its first row.
func (f frame) reflect(x *mat.Dense) {
	along := make([]float64, x.RawMatrix().Cols)
	for _, rows := range f.blocks {
		if len(rows) < 2 {
			continue
		}
		first, share := x.RawRowView(rows[0]), 1/math.Sqrt(float64(len(rows)))
		copy(along, first)
		for _, row := range rows {
			numeric.Axpy(along, share, x.RawRowView(row))
		}
		for _, row := range rows {
			numeric.Axpy(x.RawRowView(row), -share/(1+share), along)
		}
		numeric.Axpy(first, -1/(1+share), along)
	}
}
