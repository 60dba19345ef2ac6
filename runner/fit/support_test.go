package fit_test

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/plugins/gam"
	"github.com/ccaflow/ccaflow/plugins/linear"
	"github.com/ccaflow/ccaflow/plugins/sparse"
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/fit/fittest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const rows = 48

func estimator(name string) sdk.Estimator {
	all := slices.Concat(linear.Family().Estimators, sparse.Family().Estimators, gam.Family().Estimators)
	return all[slices.IndexFunc(all, func(e sdk.Estimator) bool { return e.Spec().Name == name })]
}

// linked has positive views of these widths, which share one factor.
func linked(seed uint64, widths ...int) []*mat.Dense {
	random := numeric.NewRand(seed, "views", 0)
	views := lists.Map(widths, func(width int) *mat.Dense { return mat.NewDense(rows, width, nil) })
	for row := range rows {
		factor := random.NormFloat64()
		for _, x := range views {
			for j := range x.RawMatrix().Cols {
				x.Set(row, j, 20+factor+random.NormFloat64())
			}
		}
	}
	return views
}

// sites has a column with four of them, which take turns.
func sites() *table.Frame {
	site := &table.Column{Name: "site", Text: lists.Map(lists.Range(rows), func(row int) string { return "s" + strconv.Itoa(row%4) })}
	return &table.Frame{Columns: []*table.Column{site}}
}

func splits(t *testing.T, splitter resample.Splitter) []*fit.Split {
	t.Helper()
	folds, err := splitter.Split(rows)
	require.NoError(t, err)
	return fit.NewSplits(folds)
}

// counting is the oracle, but counts the views that it loads and that are still loaded.
type counting struct {
	fittest.Oracle
	loads, loaded int
}

type countedView struct {
	fit.Loaded
	engine *counting
}

func (v countedView) Release() { v.engine.loaded-- }

func (c *counting) Load(view *fit.PreparedView, use fit.Use) (fit.Loaded, error) {
	c.loads++
	c.loaded++
	loaded, err := c.Oracle.Load(view, use)
	return countedView{loaded, c}, err
}

func (c *counting) Fit(ctx context.Context, batch fit.Batch, each func(int, *fit.Result) error) error {
	for i, task := range batch.Tasks {
		batch.Tasks[i].Views = lists.Map(task.Views, func(v fit.Loaded) fit.Loaded { return v.(countedView).Loaded })
	}
	return c.Oracle.Fit(ctx, batch, each)
}

func countingSession(e sdk.Estimator, data *fit.Data) (fit.Session, *counting) {
	engine := &counting{Oracle: fittest.Oracle{Estimator: e}}
	s := fittest.Session(e, data)
	s.Engines = func(*catalog.Estimator) fit.Engine { return engine }
	return s, engine
}

// naiveScores learns a pipeline on some rows, with nothing shared, and scores others.
func naiveScores(t *testing.T, e sdk.Estimator, p fit.Pipeline, views []*mat.Dense, samples *table.Frame, fold resample.Fold) (scores []*mat.Dense) {
	t.Helper()
	request := sdk.FitRequest{Params: p.Params, Names: lists.Map(lists.Range(len(views)), strconv.Itoa)}
	var learnt []prep.Fitted
	for i, x := range views {
		recipe, train, err := p.Recipes[i].Learn(numeric.Rows(x, fold.Train), nil, samples.Take(fold.Train))
		require.NoError(t, err)
		learnt = append(learnt, recipe)
		request.Views = append(request.Views, matrix.Dense(train))
	}
	model, err := e.Fit(t.Context(), request)
	require.NoError(t, err)
	for i, x := range views {
		test, err := learnt[i].Apply(numeric.Rows(x, fold.Test), samples.Take(fold.Test))
		require.NoError(t, err)
		z, err := model.Transform(i, matrix.Dense(test))
		require.NoError(t, err)
		scores = append(scores, z)
	}
	return scores
}

func requireClose(t *testing.T, want, got []*mat.Dense) {
	t.Helper()
	require.True(t, slices.EqualFunc(want, got, func(a, b *mat.Dense) bool { return mat.EqualApprox(a, b, 1e-9) }), "the scores differ")
}
