package infer

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// heldOut takes the held-out rows as the only fold, and shuffles their scores, so it fits nothing
// (after Monteiro et al., 2016). The scores lose the confounds afresh, and again after each shuffle.
func (t Test) heldOut(ctx context.Context, m Model, r *results.Permtest) (scores []*mat.Dense, err error) {
	scheme := t.Holdout
	rows := lists.Range(scheme.Rows)
	adjust := func(z *mat.Dense) *mat.Dense { return standardise(scheme.residuals(z)) }
	scores = lists.Map(m.heldOutScores(), adjust)
	observed := lists.Map(lists.Range(m.dimensions()), func(d int) statistic {
		return studentised([]testScores{{rows, scores}}, d+1, scheme.units)
	})

	r.Null = allNaN(t.Permutations, m.dimensions())
	r.NullLargest = make([]float64, t.Permutations)
	largestOfViews := make([]float64, t.Permutations)
	shuffled := make([]*mat.Dense, len(scores))
	for b := 0; b < t.Permutations && ctx.Err() == nil; b++ {
		for i, shuffle := range scheme.plain.Draw(b) {
			shuffled[i] = adjust(shuffle.Apply(scores[i]))
		}
		null := largestOf(studentised([]testScores{{rows, shuffled}}, 1, scheme.units), numeric.Correlations(shuffled))
		copy(r.Null.RawRowView(b), null.Correlations)
		r.NullLargest[b] = null.Largest
		largestOfViews[b] = null.LargestOfViews
	}

	views := lists.Pick(m.Session.Data.ViewNames(), m.Session.Data.Holdout.Present())
	r.Correlations = numeric.Correlations(scores)
	r.Pairs = results.NamePairs(views, fit.PairwiseCorrelations(scores))
	judgeByLargest(r, views, observed, largestOfViews, float64(scheme.Rows), noFloor)
	return scores, ctx.Err()
}
