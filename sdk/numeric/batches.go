package numeric

import "math/rand/v2"

// Batches shuffles the rows 0..n-1 and cuts them into floor(n/size) nearly
// equal batches, or into one if size exceeds n. The rows left over are spread
// among the batches, so that none is too small to have a covariance. Batches
// have at most two sizes, the larger first.
func Batches(rng *rand.Rand, n, size int) [][]int {
	rows := rng.Perm(n)
	batches := make([][]int, max(1, n/size))
	for b := range batches {
		left := len(batches) - b
		length := (len(rows) + left - 1) / left
		batches[b], rows = rows[:length:length], rows[length:]
	}
	return batches
}
