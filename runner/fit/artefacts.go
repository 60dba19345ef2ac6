package fit

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// findArtefacts lists the dimensions whose scores follow how a view was measured: the totals of counts, or the share of gaps.
func findArtefacts(name string, view *PreparedView, scores *mat.Dense) (found []results.Artefact) {
	// A quarter of the scores' variance, and a correlation that chance gives once in a thousand times.
	const strong, rare = 0.5, 3.3
	scores = absent.Own(scores)
	n, _ := scores.Dims()
	least := max(strong, math.Tanh(rare/math.Sqrt(float64(max(n-3, 1)))))
	raw := view.OwnRaw()
	check := func(cause string, values []float64) {
		if values == nil {
			return
		}
		for d, r := range numeric.Loadings(mat.NewDense(n, 1, values), scores).RawRowView(0) {
			if math.Abs(r) >= least {
				found = append(found, results.Artefact{Dimension: d + 1, View: name, Cause: cause, Correlation: r})
			}
		}
	}
	check(results.Totals, countTotals(view.operations, raw))
	check(results.Gaps, prep.GapShares(raw))
	return found
}

// countTotals has the logarithms of the rows' totals. It is nil unless the view looks like counts, or its recipe takes it
// for a composition. The total of other measurements is just their common factor, which a dimension may rightly follow.
func countTotals(recipe prep.Recipe, raw matrix.Matrix) []float64 {
	if !recipe.Compositional() && !looksLikeCounts(raw) {
		return nil
	}
	totals, err := prep.LogTotals(raw)
	if err != nil || floats.Max(totals.Numbers)-floats.Min(totals.Numbers) < 0.01 {
		return nil // Proportions differ only by rounding.
	}
	return totals.Numbers
}

// looksLikeCounts reports whole numbers from zero up, which go beyond any rating scale or genotype.
func looksLikeCounts(x matrix.Matrix) bool {
	const beyondScales = 100
	var zero, large bool
	for _, row := range matrix.EachRow(x) {
		zero = zero || len(row.Values) < matrix.Width(x)
		for _, v := range row.Values {
			if v < 0 || v-math.Trunc(v) > 0 {
				return false
			}
			zero = zero || v == 0
			large = large || v > beyondScales
		}
	}
	return zero && large
}
