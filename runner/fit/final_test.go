package fit_test

import (
	"cmp"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/fit/fittest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// leftOutSite holds out the last of the sites, where every feature is far higher. Some rows lack features in both views.
func leftOutSite(t *testing.T) (data *fit.Data, views []*mat.Dense, fold resample.Fold) {
	t.Helper()
	views = linked(9, 5, 4)
	fold = splits(t, resample.Splitter{Given: lists.Map(lists.Range(rows), func(row int) int { return row % 4 })})[3].Fold
	samples := sites()
	samples.Columns = append(samples.Columns, table.NumberColumn("y", mat.Col(nil, 0, views[0])))
	for _, x := range views {
		for _, row := range fold.Test {
			x.SetRow(row, lists.Map(x.RawRowView(row), func(v float64) float64 { return v + 30 }))
		}
		for row := 0; row < rows; row += 5 {
			copy(x.RawRowView(row)[2:], []float64{math.NaN(), math.NaN()})
		}
	}
	all := fittest.Data(views...)
	all.Train.Samples = samples
	set := *all.Dataset
	set.Train, set.Holdout = all.Train.Take(fold.Train), all.Train.Take(fold.Test)
	target, err := readout.NewTarget(set.Train.Samples, set.Train.IDs, "y", nil)
	require.NoError(t, err)
	data, err = fit.NewData(&set).WithTarget(target, &set)
	require.NoError(t, err)
	return data, views, fold
}

func TestAHoldoutAndTheSavedModelScoreRowsAlike(t *testing.T) {
	data, views, fold := leftOutSite(t)
	e := estimator("PLS")
	s, p := fittest.Session(e, data), fittest.Pipeline(e, 2, nil, &prep.Impute{}, &prep.RegressOut{Columns: []string{"site"}}, &prep.PCA{Components: 3})
	final, err := s.Final(t.Context(), p)
	require.NoError(t, err)
	want := naiveScores(t, e, p, views, sites(), fold)
	requireClose(t, want, lists.Map(final.Views, func(v results.FitView) *mat.Dense { return v.HoldoutScores }))
	assert.NotNil(t, final.Views[0].Reduction)

	// The site's offset is missing from the gaps of both views, which alone would make them agree.
	assert.Greater(t, numeric.Correlations(want)[0], 0.99)
	assert.Less(t, final.HoldoutCorrelations[0], 0.95)
	warnings := strings.Join(final.Warnings, "\n")
	assert.Contains(t, warnings, `no site "s3"`)
	assert.Contains(t, warnings, "standard deviations from the training samples' mean")

	saved, err := model.Decode(final.Model)
	require.NoError(t, err)
	scored, err := fit.Score(t.Context(), s.Engines, p.Estimator, saved, data.Dataset, data.Holdout)
	require.NoError(t, err)
	requireClose(t, want, scored.Scores)
	predictions, _ := fit.PredictNew(saved.Outcome.Readout, scored.Scores, data.HoldoutTarget, nil, data.Holdout.IDs, data.ViewNames())
	requireClose(t, []*mat.Dense{final.HoldoutPredictions.Values}, []*mat.Dense{predictions.Values})
	assert.Len(t, scored.PredictView(1).Q2, 3)
}

func TestADimensionThatFollowsTheDepthOfCountsIsNamed(t *testing.T) {
	views := linked(10, 4, 4)
	for _, x := range views {
		x.Apply(func(row, _ int, v float64) float64 { return math.Round(v * float64(row%8)) }, x)
		x.Apply(func(_, j int, v float64) float64 { return v + float64(j) }, x)
	}
	e := estimator("PLS")
	final, err := fittest.Session(e, fittest.Data(views...)).Final(t.Context(), fittest.Pipeline(e, 2, nil, &prep.Log1p{}))
	require.NoError(t, err)
	require.Len(t, final.Artefacts, 2)
	assert.Equal(t, results.Totals, final.Artefacts[0].Cause)
}

func TestAnnotationsFollowTheFeaturesThatAFilterKeeps(t *testing.T) {
	views := linked(11, 3, 3)
	numeric.ScaleColumns(views[0], []float64{9, 1, 9})
	data := fittest.Data(views...)
	data.Views[0].Annotations = &table.Frame{Columns: []*table.Column{table.NumberColumn("group", []float64{7, 8, 9})}}
	prepared, err := data.Annotated().Preprocess([]prep.Recipe{{&prep.TopVariance{Count: 2}}, nil})
	require.NoError(t, err)
	assert.Equal(t, []string{"0", "2"}, prepared[0].Annotations.Features)
	assert.Equal(t, []float64{7, 9}, prepared[0].Annotations.Columns[0].Numbers)
}

// gridded notes the grid of the first view that it loads.
type gridded struct {
	fittest.Oracle
	grid *mat.Dense
}

func (g *gridded) Load(view *fit.PreparedView, use fit.Use) (fit.Loaded, error) {
	g.grid = cmp.Or(g.grid, view.Grid)
	return g.Oracle.Load(view, use)
}

func TestCurvesSpanEachFeaturesRange(t *testing.T) {
	e, views := estimator("GAMCCA"), linked(12, 2, 2)
	s, engine := fittest.Session(e, fittest.Data(views...)), &gridded{Oracle: fittest.Oracle{Estimator: e}}
	s.Engines = func(*catalog.Estimator) fit.Engine { return engine }
	_, err := s.Final(t.Context(), fittest.Pipeline(e, 2, nil, &prep.Log1p{}))
	require.NoError(t, err)
	assert.InDelta(t, math.Log1p(mat.Min(views[0].ColView(1))), mat.Min(engine.grid.ColView(1)), 1e-12)
	assert.InDelta(t, math.Log1p(mat.Max(views[0].ColView(1))), mat.Max(engine.grid.ColView(1)), 1e-12)
}
