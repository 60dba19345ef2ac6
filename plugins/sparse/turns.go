package sparse

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// turns returns the order in which a sweep visits the views. That order can
// decide which optimum a fit reaches, so it comes from the data and never from
// the listing. The first view loses its start, so the least typical start goes first.
func (s *start) turns(names []string) []int {
	// Shares that differ only by rounding tie, and the names settle it.
	const resolution = 1e-9
	turns := make([]int, len(names))
	shares := make([]float64, len(names))
	for i, share := range s.shares {
		turns[i] = i
		shares[i] = math.Round(share / resolution)
	}
	slices.SortStableFunc(turns, func(a, b int) int {
		return cmp.Or(cmp.Compare(shares[a], shares[b]), cmp.Compare(names[a], names[b]))
	})
	return turns
}

// explainedShare is the mean over the varying features of sum_d cor(x_j, z_d)². It depends on no units.
func (x design) explainedShare(scores [][]float64) float64 {
	loadings, factors := make([]float64, x.features()), numeric.Reciprocals(1, x.norms)
	var sum float64
	for _, z := range scores {
		z = slices.Clone(z)
		resize(z, 1)
		x.project(loadings, z)
		floats.Mul(loadings, factors)
		sum += numeric.Dot(loadings, loadings)
	}
	return sum / float64(max(1, x.varyingCount()))
}
