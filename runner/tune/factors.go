package tune

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// matchFactors puts each fold's factors in the order of a factor model's, by their scores on the fold's training rows.
// Unrelated factors of like size often trade places, and one may be shared while the other is not.
func matchFactors(final *results.Fit, folds []resample.Fold, scores []foldScore) {
	for i := 0; i < len(scores) && final.Factors != nil; i++ {
		score := &scores[i]
		if score.Train == nil {
			continue
		}
		// A view that lacks a factor has scores near 0 on it, so they are not standardised first.
		sum := mat.DenseCopyOf(absent.Zeroed(score.Train[0]))
		for _, z := range score.Train[1:] {
			sum.Add(sum, absent.Zeroed(z))
		}
		k := sum.RawMatrix().Cols
		if k != final.Factors.RawMatrix().Cols {
			continue
		}
		matching := resample.Match(numeric.UnitColumns(numeric.Rows(final.Factors, folds[i].Train)), numeric.UnitColumns(sum))
		order := lists.Map(lists.Range(k), func(d int) int {
			return slices.IndexFunc(mat.Col(nil, d, matching), func(sign float64) bool { return sign != 0 })
		})
		reorder := func(z *mat.Dense) *mat.Dense { return numeric.Columns(z, order) }
		score.Train, score.Test = lists.Map(score.Train, reorder), lists.Map(score.Test, reorder)
		score.OnTest.Correlations = lists.Pick(score.OnTest.Correlations, order)
		score.OnTest.Pairs = lists.Map(score.OnTest.Pairs, func(pair []float64) []float64 { return lists.Pick(pair, order) })
	}
}
