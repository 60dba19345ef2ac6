package resample

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Shuffle moves a view's rows. Its zero value moves nothing. It is an orthogonal map that keeps
// column means, unless it repeats rows or is one of [Exchange.Plain]'s changes of sign.
type Shuffle struct {
	// theil is nil without confounds.
	theil *theil
	// At most one of order and signs is set.
	order   []int
	signs   []float64
	repeats bool
}

// Order returns the order of the rows, nil for their own, if that is all the shuffle is.
func (s Shuffle) Order() (order []int, plain bool) { return s.order, s.theil == nil && s.signs == nil }

// Repeats reports whether the shuffle may take a row several times.
func (s Shuffle) Repeats() bool { return s.repeats }

// Among returns the shuffle of some rows, in increasing order, which s only reorders among themselves, or gives signs.
func (s Shuffle) Among(rows []int) Shuffle {
	if s.order == nil {
		return Shuffle{signs: lists.Pick(s.signs, rows)}
	}
	places := make([]int, len(s.order))
	for at, row := range rows {
		places[row] = at
	}
	return Reorder(lists.Pick(places, lists.Pick(s.order, rows)))
}

// Apply returns the shuffled rows, which may be x itself.
func (s Shuffle) Apply(x *mat.Dense) *mat.Dense {
	if s.theil == nil && s.signs != nil {
		return absent.Around(x, func(own *mat.Dense) *mat.Dense { return flipAboutMeans(own, s.signsOf(absent.Present(x))) })
	}
	if s.theil == nil {
		return numeric.Rows(x, s.order)
	}
	movable := s.Movable(x)
	change := numeric.Rows(s.Move(movable))
	numeric.Axpy(change.RawMatrix().Data, -1, movable.RawMatrix().Data)
	return s.theil.restore(x, change)
}

// ApplyWithGaps is [Shuffle.Apply] for rows that may have NaN anywhere. The gaps count as their columns' means, and move with their rows.
func (s Shuffle) ApplyWithGaps(x *mat.Dense) *mat.Dense {
	filled := absent.FillGaps(x, nil)
	shuffled := s.Apply(filled)
	if filled == x {
		return shuffled
	}
	moved := lists.Range(x.RawMatrix().Rows)
	if s.theil != nil {
		moved = s.theil.kept
	}
	sources := lists.Range(x.RawMatrix().Rows)
	for at, from := range s.order {
		sources[moved[at]] = moved[from]
	}
	for row, source := range sources {
		for j, v := range x.RawRowView(source) {
			if math.IsNaN(v) {
				shuffled.Set(row, j, v)
			}
		}
	}
	return shuffled
}

// signsOf takes nil for all rows.
func (s Shuffle) signsOf(rows []int) []float64 {
	if rows == nil {
		return s.signs
	}
	return lists.Pick(s.signs, rows)
}

func flipAboutMeans(x *mat.Dense, signs []float64) *mat.Dense {
	means := numeric.Means(x)
	flipped := numeric.ScaleRows(numeric.Centered(x, means), signs)
	for row := range signs {
		numeric.Axpy(flipped.RawRowView(row), 1, means)
	}
	return flipped
}

// Undo reverses Apply. A shuffle that repeats rows has no reverse, and stands in for it, since a map may as well be spun either way.
func (s Shuffle) Undo(x *mat.Dense) *mat.Dense {
	if s.order == nil || s.repeats {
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

// Coordinates is equal for shuffles whose [Shuffle.Movable] gives the same.
func (s Shuffle) Coordinates() any { return s.theil }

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
