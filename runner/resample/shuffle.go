package resample

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Shuffle is an orthogonal map of a view's rows that keeps column means. Its
// zero value moves nothing.
type Shuffle struct {
	// theil is nil without confounds.
	theil *theil
	// At most one of order and signs is set.
	order []int
	signs []float64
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
	return s.theil.restore(x, change)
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
	return Shuffle{order: inverse, theil: s.theil}.Apply(x)
}

// Movable returns the part of x that a view's shuffles can move, in orthonormal
// coordinates that are the same for all of them. It may be x itself.
func (s Shuffle) Movable(x *mat.Dense) *mat.Dense {
	if s.theil == nil {
		return x
	}
	return s.theil.reduce(x)
}

// Move shuffles what Movable returned: the result is x with its rows in that order.
func (s Shuffle) Move(movable *mat.Dense) (x *mat.Dense, order []int) {
	if s.signs != nil {
		return numeric.ScaleRows(mat.DenseCopyOf(movable), s.signs), nil
	}
	return movable, s.order
}

// Reorder is the shuffle whose row i is row order[i]. Nil keeps the rows as they are.
func Reorder(order []int) Shuffle { return Shuffle{order: order} }

// Moves reports whether the shuffle can change anything.
func (s Shuffle) Moves() bool { return s.order != nil || s.signs != nil }
