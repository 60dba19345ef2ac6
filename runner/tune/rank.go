package tune

import (
	"cmp"
	"slices"
)

// Rank gives each mean 1 plus the number of larger ones, so ties read 1, 1, 3.
// NaNs tie for last place.
func Rank(means []float64) []int {
	// cmp.Compare holds NaN equal to itself and below every number.
	descending := func(a, b float64) int { return cmp.Compare(b, a) }
	sorted := slices.SortedFunc(slices.Values(means), descending)
	ranks := make([]int, len(means))
	for i, mean := range means {
		larger, _ := slices.BinarySearchFunc(sorted, mean, descending)
		ranks[i] = 1 + larger
	}
	return ranks
}
