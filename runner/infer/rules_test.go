package infer

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit/fittest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk"
)

// stated is all that a new method takes, besides its place in [Methods]. Its statistics are given, and its null is 1, 2, 3 and so on.
type stated struct{ dimensions, view []float64 }

func (stated) Traits() Traits { return Traits{Name: "stated"} }

func (stated) Fits(Test, int) int { return 0 }

func (s stated) Measure(_ context.Context, in Input) (*Evidence, error) {
	null := lists.Map(lists.Range(in.Permutations), func(b int) float64 { return float64(b + 1) })
	claim := func(observed float64) Claim { return Claim{Observed: observed, Null: null} }
	return &Evidence{Dimensions: lists.Map(s.dimensions, claim), Views: []ViewClaims{{"a", lists.Map(s.view, claim)}}}, nil
}

func (stated) Describe(Test, *results.Permtest) results.TestWords {
	return results.TestWords{Title: "stated test"}
}

func TestNoPValueIsBelowThatOfAnEarlierDimension(t *testing.T) {
	s := newStudy(1, 30, 1, 4, 4)
	test, err := s.newTest(options{method: stated{dimensions: []float64{7.5, 100, 3.5}, view: []float64{100, 5.5, 100}}})
	require.NoError(t, err)
	test.Permutations = 9
	got, err := test.Run(t.Context(), s.model(t))
	require.NoError(t, err)
	assert.Equal(t, []float64{0.3, 0.3, 0.7}, got.PValues)
	assert.Equal(t, []float64{0.3, 0.5, 0.7}, got.ByView[0].PValues)
	assert.Equal(t, "stated test", got.Words.Title)
}

func TestEveryMethodCanBeNamed(t *testing.T) {
	for _, name := range Auto.Choices()[1:] {
		assert.Equal(t, name, MethodName(name).Method().Traits().Name)
	}
	assert.Nil(t, Auto.Method())
}

// The model's own settings are not among the candidates, as if the search had eliminated them.
func TestASearchThatEliminatesCapsTheOutcomesStatistic(t *testing.T) {
	const rows = 60
	s := newStudy(3, rows, 0, 8, 8)
	s.estimator, s.params = estimator("DIABLO"), map[string]any{"keep": 8, sdk.LatentDimensions: 1}
	y := lists.Map(lists.Range(rows), func(row int) float64 { return mat.Sum(s.views[0].RowView(row)) + mat.Sum(s.views[1].RowView(row)) })
	m := Model{Session: fittest.Session(s.estimator, fittest.Data(s.views...)), Pipeline: fittest.Pipeline(s.estimator, 2, s.params)}
	m.Session.Data.Target = &readout.Target{Values: y}
	folds, err := resample.Splitter{Folds: 3}.Split(rows)
	require.NoError(t, err)
	values := []any{1, 2}
	strategy := tune.Strategy{Spaces: []tune.Space{{"keep": {Values: values}}}, Halving: &tune.Halving{Factor: 3}}
	search, err := tune.NewPlan(tune.Settings{Strategy: strategy}, m.Pipeline, []string{"0", "1"}, folds)
	require.NoError(t, err)
	scheme, err := NewScheme(s.exchange, 2, nil, nil)
	require.NoError(t, err)
	observed, _, err := Test{Permutations: 2, Search: search, Outcome: scheme}.crossValidatedOutcome(t.Context(), m)
	require.NoError(t, err)

	found := slices.Max(lists.Map(values, func(keep any) float64 {
		return s.naiveOutcomeStatistic(t, map[string]any{"keep": keep, sdk.LatentDimensions: 1}, y, folds)
	}))
	require.Greater(t, s.naiveOutcomeStatistic(t, s.params, y, folds), found+0.1, "the cap does not bind")
	assert.InDelta(t, found, observed, 1e-9)
}

// The scores' z² is about 6: beyond the 5% point of 3.84, but not once it is halved.
func TestASupervisedModelsAssociationIsHalved(t *testing.T) {
	const rows = 200
	column, scores := make([]float64, rows), mat.NewDense(rows, 1, nil)
	for row := range rows {
		column[row] = float64(1 - 2*(row%2))
		scores.Set(row, 0, column[row])
		if row >= 118 {
			scores.Set(row, 0, -column[row])
		}
	}
	pValue := func(supervised bool) float64 {
		test := Associations{Exchange: resample.Exchange{Rows: rows}, Columns: []*readout.Target{{Values: column}}, Supervised: supervised}
		found, err := test.Test(t.Context(), []*mat.Dense{scores, scores})
		require.NoError(t, err)
		return found[0].PValue
	}
	assert.Less(t, pValue(false), 0.03)
	assert.Greater(t, pValue(true), 0.05)
}

// A search that eliminates also runs on the unshuffled rows. With a single round, it must find the grid's null.
func TestARunOnUnshuffledRowsLeavesThemAsTheyWere(t *testing.T) {
	s := newStudy(4, 36, 0.5, 4, 3).withConfounds(2)
	space := tune.Space{"c": {Values: []any{0.0, 1.0}}}
	grid := s.run(t, options{method: CrossValidated{}, search: s.search(t, space, nil)})
	halving := s.run(t, options{method: CrossValidated{}, search: s.search(t, space, &tune.Halving{Factor: 3})})
	assert.InDeltaSlice(t, grid.NullLargest, halving.NullLargest, 1e-12)
}
