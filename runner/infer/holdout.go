package infer

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// heldOut shuffles the held-out rows' scores, after Monteiro et al. (2016), and so fits nothing.
// Confounds are regressed out of the scores afresh, and again after each shuffle.
func (t Test) heldOut(ctx context.Context, m Model, r *results.Permtest) error {
	confounds := t.Holdout.confounds
	scores := lists.Map(m.Fit.Views, func(v results.FitView) *mat.Dense { return confounds.Remove(v.HoldoutScores) })
	null := mat.NewDense(t.Permutations, m.dimensions(), nil)
	shuffled := make([]*mat.Dense, len(scores))
	for b := 0; b < t.Permutations && ctx.Err() == nil; b++ {
		for i, shuffle := range t.Holdout.Permuter.Draw(b) {
			shuffled[i] = shuffle.Apply(scores[i])
		}
		null.SetRow(b, confounds.Correlations(shuffled))
	}
	compare(r, confounds.Correlations(scores), null)
	return ctx.Err()
}
