package tune

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

func (s study) innerPlans(t *testing.T, settings Settings, outer []resample.Fold) (plans []*Plan) {
	t.Helper()
	for _, fold := range outer {
		inner, err := resample.Splitter{Folds: 3, Shuffle: true, Seed: 3}.SplitRows(fold.Train)
		check(t, err)
		plans = append(plans, s.plan(t, settings, inner))
	}
	return plans
}

func TestNestScoresEachFoldsOwnWinnerOnUnseenRows(t *testing.T) {
	s := newStudy()
	outer := split(t, 4, 1)
	values := []any{0.0, 0.2, 0.5, 0.8, 1.0}
	winners := map[any]bool{}
	for _, scoring := range []string{"mean_correlation", "neg_ey_loss"} {
		settings := gridOf(values...)
		settings.Scoring = scoring
		plans := s.innerPlans(t, settings, outer)
		nested, _, err := Nest(t.Context(), s.session(), outer, plans, nil)
		check(t, err)
		for f, fold := range outer {
			var totals []float64
			for _, c := range values {
				totals = append(totals, floats.Sum(s.naiveFoldScores(t, scoring, c, 2, plans[f].Folds)))
			}
			best := values[floats.MaxIdx(totals)]
			winners[best] = true
			got := nested.Winners[f]
			if got.Params["c"] != best {
				t.Errorf("%s: %v won fold %d, want %v", scoring, got.Params, f, best)
			}
			scores := s.naiveScores(t, best, 2, fold.Train, fold.Test)
			expectClose(t, scoring, []float64{got.Score}, []float64{naiveScore(scoring, scores)})
			expectClose(t, "correlations", lists.Map(got.Correlations, func(r results.Nullable) float64 { return float64(r) }), naiveCorrelations(scores))
		}
	}
	if len(winners) <= 2 {
		t.Errorf("with only the winners %v, these data may not tell the folds' searches apart", winners)
	}
}

func TestNestNamesTheFoldThatFails(t *testing.T) {
	outer := split(t, 4, 1)
	for want, failingRows := range map[string]int{
		"outer fold 0: no candidate could be fitted on every fold: no luck (with c = 0.5)": 36,
		"outer fold 0: no luck": 54,
	} {
		s := newStudy().failingIf(func(_ float64, rows int) bool { return rows == failingRows })
		_, _, err := Nest(t.Context(), s.session(), outer, s.innerPlans(t, gridOf(0.5), outer), nil)
		if err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
