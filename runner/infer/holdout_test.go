package infer

import (
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestHoldoutShufflesTheHeldOutScores(t *testing.T) {
	m := newStudy(1, 40, 1, 4, 3).model(t)
	// The views of these studies stand for two dimensions of held-out scores.
	plain := newStudy(2, 30, 0.4, 2, 2)
	for name, s := range map[string]study{"plain": plain, "confounds": plain.withConfounds(2)} {
		t.Run(name, func(t *testing.T) {
			for v, z := range s.views {
				m.Fit.Views[v].HoldoutScores = z
			}
			test, err := s.newTest(options{method: HeldOut})
			check(t, err)
			got, err := test.Run(t.Context(), m)
			check(t, err)
			scores := regressOut(t, s.views, s.confounds)
			observed := naiveCorrelations(scores)
			permuter := s.permuter(t, nil)
			null := mat.NewDense(permutations, 2, nil)
			for b := range permutations {
				null.SetRow(b, naiveCorrelations(regressOut(t, shuffled(scores, permuter, b), s.confounds)))
			}
			expectClose(t, "correlations", got.Correlations, observed)
			expectClose(t, "null", flat(got.Null), flat(null))
			expectClose(t, "p-values", got.PValues, runningMaximum(naivePValues(null, observed)))
		})
	}
}
