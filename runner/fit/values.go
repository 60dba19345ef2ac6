package fit

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
)

// Values are one view's numbers before any recipe. Fits read them only through this interface, and only
// the rows that they need, so how they are stored is open. Each is a pointer, by which the store knows it.
type Values interface {
	Dims() (rows, features int)
	// Take returns some rows, or all for nil, with NaN for what is missing. The result must not be changed.
	Take(rows []int) matrix.Matrix
	// Begun returns all rows after a recipe's row-wise start, if they are sparse and it suits them, and otherwise nil. It must not be changed.
	Begun(recipe prep.Recipe) *prep.Progress
}

// inMemory values are in memory, or will be when they are first read.
type inMemory struct {
	rows, features int
	all            func() matrix.Matrix
	// begun has what Begun gave. It takes less memory than the folds' own copies would.
	begun Memo
}

func newValues(x matrix.Matrix) Values {
	rows, features := x.Dims()
	return &inMemory{rows: rows, features: features, all: func() matrix.Matrix { return x }}
}

// changed has the shape of some values, and is computed only if it is read.
func changed(from Values, compute func() matrix.Matrix) Values {
	rows, features := from.Dims()
	return &inMemory{rows: rows, features: features, all: sync.OnceValue(compute)}
}

func (h *inMemory) Dims() (rows, features int) { return h.rows, h.features }

func (h *inMemory) Take(rows []int) matrix.Matrix { return matrix.Rows(h.all(), rows) }

func (h *inMemory) Begun(recipe prep.Recipe) *prep.Progress {
	start := recipe.RowWise()
	if len(start) == 0 || !matrix.IsSparse(h.all()) {
		return nil
	}
	return Memoize(&h.begun, start.String(), func() *prep.Progress {
		begun, _ := prep.Start(h.all(), nil, prep.ForModel).Learn(start, nil, false) // A caller that meets the bad row reports it.
		return begun
	})
}

// Bytes is the memory of some matrices, of which any may be nil.
func Bytes(matrices ...*mat.Dense) (total int64) {
	for _, x := range matrices {
		if x != nil {
			total += 8 * int64(len(x.RawMatrix().Data))
		}
	}
	return total
}
