package fit

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/internal/heap"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Values are one view's numbers before any recipe. Fits read them only through this interface, and only
// the rows that they need, so how they are stored is open. Each is a pointer, by which the store knows it.
type Values interface {
	Dims() (rows, features int)
	// Take returns some rows, or all for nil, with NaN for what is missing. The result must not be changed.
	Take(rows []int) *mat.Dense
}

// dense values are in memory, or will be when they are first read.
type dense struct {
	rows, features int
	matrix         func() *mat.Dense
}

func newDense(x *mat.Dense) Values {
	rows, features := x.Dims()
	return &dense{rows, features, func() *mat.Dense { return x }}
}

// changed has the shape of some values, and is computed only if it is read.
func changed(from Values, compute func() *mat.Dense) Values {
	rows, features := from.Dims()
	return &dense{rows, features, sync.OnceValue(compute)}
}

func (d *dense) Dims() (rows, features int) { return d.rows, d.features }

func (d *dense) Take(rows []int) *mat.Dense {
	heap.MakeRoom(8 * len(rows) * d.features)
	return numeric.Rows(d.matrix(), rows)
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
