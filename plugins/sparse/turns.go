package sparse

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// turnsOf returns the order in which a sweep visits the views. That order can
// decide which optimum a fit reaches, so it comes from the data and never from
// the listing. The first view loses its start, so the least typical start goes first.
func turnsOf(names []string, views []design, start []*mat.Dense) []int {
	// Shares that differ only by rounding tie, and the names settle it.
	const resolution = 1e-9
	turns := make([]int, len(views))
	shares := make([]float64, len(views))
	for i, x := range views {
		turns[i] = i
		shares[i] = math.Round(x.explainedShare(start[i]) / resolution)
	}
	slices.SortStableFunc(turns, func(a, b int) int {
		return cmp.Or(cmp.Compare(shares[a], shares[b]), cmp.Compare(names[a], names[b]))
	})
	return turns
}

// explainedShare is the mean over the varying features of sum_d cor(x_j, X w_d)²,
// for the rows w_d of weights. It depends on no units.
func (x design) explainedShare(weights *mat.Dense) float64 {
	z := make([]float64, x.length())
	var sum float64
	for d := range weights.RawMatrix().Rows {
		x.score(z, weights.RawRowView(d))
		resize(z, 1)
		for j, length := range x.norms {
			if length > 0 {
				loading := numeric.Dot(x.column(j), z) / length
				sum += loading * loading
			}
		}
	}
	return sum / float64(max(1, x.varyingCount()))
}
