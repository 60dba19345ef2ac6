package infer

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit/fittest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// naiveOutcomeStatistic fits, predicts and adds up the terms of a number, fold by fold.
func (s study) naiveOutcomeStatistic(t *testing.T, params map[string]any, y []float64, folds []resample.Fold) float64 {
	t.Helper()
	e := make([]float64, len(y))
	for _, fold := range folds {
		train := &readout.Target{Values: lists.Pick(y, fold.Train)}
		model, err := sdk.FitOutcome(t.Context(), s.estimator, rowsOf(s.views, fold.Train), train.Standardised(), params)
		check(t, err)
		learnt := readout.Learn(transform(t, model, rowsOf(s.views, fold.Train)), train)
		predictions := mat.Col(nil, 0, learnt.Predict(transform(t, model, rowsOf(s.views, fold.Test))))
		truth := lists.Pick(y, fold.Test)
		for at, row := range fold.Test {
			e[row] += (truth[at] - stat.Mean(truth, nil)) * (predictions[at] - stat.Mean(predictions, nil))
		}
	}
	return floats.Sum(e) / floats.Norm(e, 2)
}

func TestOutcomeIsComparedWithTheLargestOfAllCandidates(t *testing.T) {
	for name, searched := range map[string]string{"DIABLO": "keep", "SpanCCA": "span"} {
		s := newStudy(3, 40, 1, 6, 5)
		s.estimator, s.params = estimator(name), map[string]any{searched: 2, sdk.LatentDimensions: 2}
		y := mat.Col(nil, 0, noise(9, 0, 40, 1))
		m := Model{Session: fittest.Session(s.estimator, fittest.Data(s.views...)), Pipeline: fittest.Pipeline(s.estimator, 2, s.params)}
		m.Session.Data.Target = &readout.Target{Values: y}
		folds, err := resample.Splitter{Folds: 3, Shuffle: true, Repeats: 2}.Split(40)
		check(t, err)
		values := []any{1, 2, 5}
		search, err := tune.NewPlan(tune.Settings{Strategy: tune.Strategy{Spaces: []tune.Space{{searched: {Values: values}}}}}, m.Pipeline, []string{"0", "1"}, folds)
		check(t, err)
		scheme, err := NewScheme(s.exchange, 2, nil, nil)
		check(t, err)
		observed, null, err := Test{Permutations: 8, Search: search, Outcome: scheme}.crossValidatedOutcome(t.Context(), m)
		check(t, err)

		expectClose(t, name, []float64{observed}, []float64{s.naiveOutcomeStatistic(t, s.params, y, folds)})
		expectClose(t, name+"'s null", null, lists.Map(lists.Range(8), func(b int) float64 {
			shuffled := mat.Col(nil, 0, scheme.plain.Draw(b)[1].Apply(mat.NewDense(40, 1, y)))
			return slices.Max(lists.Map(values, func(value any) float64 {
				return s.naiveOutcomeStatistic(t, map[string]any{searched: value, sdk.LatentDimensions: 2}, shuffled, folds)
			}))
		}))
	}
}

func TestWhatConfoundsExplainOfAnOutcomeIsNoEvidence(t *testing.T) {
	s := newStudy(3, 40, 1, 6, 5).withConfounds(1)
	samples, ops := s.samples()
	scheme, err := NewScheme(s.exchange, 2, []prep.Recipe{ops}, new(dataset.Rows).With(s.views, samples))
	check(t, err)
	confound := samples.Columns[0].Numbers
	y := floats.AddScaledTo(make([]float64, 40), mat.Col(nil, 0, noise(9, 0, 40, 1)), 5, confound)
	fold := predicted{lists.Range(40), numeric.UnitColumns(mat.NewDense(40, 1, confound))}
	if z := scheme.outcomeStatistic(&readout.Target{Values: y}, []predicted{fold}); math.Abs(z) > 1e-9 {
		t.Errorf("predicting the confound gives z = %v", z)
	}
}
