package moments

import (
	"sync"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// byCentring gives a result for centred views or for uncentred ones, since a grid may ask for both.
type byCentring[T any] func(center bool) (T, error)

// onceEach computes each of the two results when it is first needed.
func onceEach[T any](compute byCentring[T]) byCentring[T] {
	centred := once(func() (T, error) { return compute(true) })
	uncentred := once(func() (T, error) { return compute(false) })
	return func(center bool) (T, error) {
		if center {
			return centred()
		}
		return uncentred()
	}
}

// once is [sync.OnceValues], except that callers who have to wait lend their cores to the work.
func once[T any](compute func() (T, error)) func() (T, error) {
	result := sync.OnceValues(func() (T, error) {
		numeric.Lend(-1)
		defer numeric.Lend(1)
		return compute()
	})
	return func() (T, error) {
		numeric.Lend(1)
		defer numeric.Lend(-1)
		return result()
	}
}
