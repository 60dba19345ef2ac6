package tune

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/results"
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

// simplest returns the row with the fewest features among those whose mean is within one standard error of the
// best's (Breiman et al., 1984); of equals, the better. Repeats bring no new rows, so the error is that of one's folds.
func simplest(rows []results.SearchRow, best, folds int) int {
	floor := rows[best].Merit() - stat.StdDev(rows[best].Test, nil)/math.Sqrt(float64(folds))
	for i, row := range rows {
		if !row.Empty && row.Merit() >= floor && cmp.Or(cmp.Compare(row.Features, rows[best].Features), cmp.Compare(rows[best].Merit(), row.Merit())) < 0 {
			best = i
		}
	}
	return best
}
