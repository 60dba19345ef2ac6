package infer

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

var shrinkages = []any{0.0, 0.3, 1.0}

func (s study) shrinkageSearch(t *testing.T) *tune.Plan {
	t.Helper()
	folds, err := resample.Splitter{Folds: 3, Shuffle: true, Seed: 2}.Split(s.exchange.Rows)
	check(t, err)
	settings := tune.Settings{Strategy: tune.Strategy{Spaces: []tune.Space{{"c": {Values: shrinkages}}}}, ErrorScore: math.NaN()}
	plan, err := tune.NewPlan(settings, s.model(t).Pipeline, []string{"0", "1"}, folds, 1)
	check(t, err)
	return plan
}

// naiveWinner returns the best candidate's test correlations, averaged over the folds.
func (s study) naiveWinner(t *testing.T, views []*mat.Dense, folds []resample.Fold) (best []float64) {
	t.Helper()
	for _, c := range shrinkages {
		s.params = map[string]any{"c": c}
		means := make([]float64, 2)
		for _, fold := range folds {
			adjusted := slices.Clone(views)
			if s.confounds != nil {
				design := withIntercept(s.exchange.Rows, s.confounds)
				for v, x := range views {
					var coefficients mat.Dense
					check(t, coefficients.Solve(numeric.Rows(design, fold.Train), numeric.Rows(x, fold.Train)))
					adjusted[v] = &mat.Dense{}
					adjusted[v].Sub(x, numeric.Mul(design, &coefficients))
				}
			}
			model := s.naiveModel(t, rowsOf(adjusted, fold.Train), 2)
			floats.AddScaled(means, 1/float64(len(folds)), naiveCorrelations(transform(t, model, rowsOf(adjusted, fold.Test))))
		}
		if best == nil || floats.Sum(means) > floats.Sum(best) {
			best = means
		}
	}
	return best
}

func TestCrossValidatedRepeatsTheSearchAndTakesItsLargestCorrelation(t *testing.T) {
	plain := newStudy(1, 45, 0.7, 4, 3)
	for name, s := range map[string]study{"plain": plain, "confounds": plain.withConfounds(2)} {
		t.Run(name, func(t *testing.T) {
			search := s.shrinkageSearch(t)
			got := s.run(t, options{method: CrossValidated, search: search, tuned: true})
			observed := s.naiveWinner(t, s.views, search.Folds)
			permuter := s.permuter(t, s.confounds)
			var null, largest []float64
			for b := range permutations {
				winner := s.naiveWinner(t, shuffled(s.views, permuter, b), search.Folds)
				null = append(null, winner...)
				largest = append(largest, slices.Max(winner))
			}
			expectClose(t, "correlations", got.Correlations, observed)
			expectClose(t, "null", flat(got.Null), null)
			expectClose(t, "largest", got.NullLargest, largest)
			expectClose(t, "p-values", got.PValues, runningMaximum([]float64{naivePValue(largest, observed[0]), naivePValue(largest, observed[1])}))
		})
	}
}
