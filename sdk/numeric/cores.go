package numeric

import "github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"

// Lend lets [Spread] and large products in this process use so many further
// cores, or as many fewer if the number is negative. A product stays the same,
// bit for bit.
func Lend(cores int) { kernel.Lend(cores) }

// Spread calls do for each item below count, on any idle cores that the runner
// has lent, and waits. A worker, numbered below count, takes one item at a
// time and so may own buffers. Results must not depend on which worker it is.
func Spread(count int, do func(worker, item int)) { kernel.Spread(count, do) }

// SpreadRange is Spread over consecutive pieces of 0..count, each of at most size.
func SpreadRange(count, size int, do func(from, to int)) {
	Spread((count+size-1)/size, func(_, piece int) { do(piece*size, min(count, (piece+1)*size)) })
}
