package principal

import (
	"sync"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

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

// byCentring keeps a result for centred views and one for uncentred ones, since a grid may ask for both.
type byCentring[T any] map[bool]func() (T, error)

func onceByCentring[T any](compute func(center bool) (T, error)) byCentring[T] {
	results := byCentring[T]{}
	for _, center := range []bool{false, true} {
		results[center] = once(func() (T, error) { return compute(center) })
	}
	return results
}
