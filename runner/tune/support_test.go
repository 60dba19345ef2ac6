package tune

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/plugins/linear"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/fit/fittest"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const sampleSize = 72

// study is an estimator with three views of two factors. Its pipelines standardize,
// which matters because the features differ in scale and MCCA shrinks.
type study struct {
	estimator sdk.Estimator
	views     []*mat.Dense
}

func newStudy() study {
	estimators := linear.Family().Estimators
	s := study{estimator: estimators[slices.IndexFunc(estimators, func(e sdk.Estimator) bool { return e.Spec().Name == "MCCA" })]}
	random := numeric.NewRand(1, "study", 0)
	factors := mat.NewDense(sampleSize, 2, nil)
	factors.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, factors)
	for _, features := range []int{8, 6, 5} {
		x := mat.NewDense(sampleSize, features, nil)
		x.Apply(func(i, j int, _ float64) float64 {
			return float64(1+j) * (3 + factors.At(i, j%2)/float64(1+j%2) + random.NormFloat64())
		}, x)
		s.views = append(s.views, x)
	}
	return s
}

// hooked is an estimator whose fits a test can watch or change.
type hooked struct {
	sdk.Estimator
	after func(sdk.FitRequest, *sdk.LinearModel) error
}

func (h hooked) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	model, err := h.Estimator.Fit(ctx, req)
	if err != nil {
		return nil, err
	}
	return model, h.after(req, model.(*sdk.LinearModel))
}

func (s study) afterEachFit(after func(sdk.FitRequest, *sdk.LinearModel) error) study {
	s.estimator = hooked{s.estimator, after}
	return s
}

func (s study) failingIf(fails func(c float64, rows int) bool) study {
	return s.afterEachFit(func(req sdk.FitRequest, _ *sdk.LinearModel) error {
		if fails(req.Params.View(0).Float("c"), req.Views[0].RawMatrix().Rows) {
			return errors.New("no luck")
		}
		return nil
	})
}

func (s study) session() fit.Session { return fittest.Session(s.estimator, fittest.Data(s.views...)) }

// pipeline has two dimensions.
func (s study) pipeline(c float64) fit.Pipeline {
	return fittest.Pipeline(s.estimator, len(s.views), map[string]any{"c": c, sdk.LatentDimensions: 2}, &prep.Standardize{})
}

func (s study) newPlan(settings Settings, folds []resample.Fold) (*Plan, error) {
	return NewPlan(settings, s.pipeline(0.5), []string{"0", "1", "2"}, folds)
}

func (s study) plan(t *testing.T, settings Settings, folds []resample.Fold) *Plan {
	t.Helper()
	plan, err := s.newPlan(settings, folds)
	check(t, err)
	return plan
}

func (s study) search(t *testing.T, settings Settings, folds []resample.Fold) (*Plan, *Result) {
	t.Helper()
	plan := s.plan(t, settings, folds)
	found, err := plan.Run(t.Context(), s.session(), false)
	check(t, err)
	return plan, found
}

// gridOf searches c by the mean correlation.
func gridOf(values ...any) Settings {
	return Settings{Strategy: Strategy{Spaces: []Space{{"c": {Values: values}}}}, Scoring: "mean_correlation", ErrorScore: math.NaN(), Seed: 4}
}

func split(t *testing.T, folds, repeats int) []resample.Fold {
	t.Helper()
	all, err := resample.Splitter{Folds: folds, Repeats: repeats, Shuffle: true, Seed: 2}.Split(sampleSize)
	check(t, err)
	return all
}

// standardized returns some rows of x, on the scale of the training rows.
func standardized(x *mat.Dense, rows, train []int) *mat.Dense {
	out := mat.DenseCopyOf(numeric.Rows(x, rows))
	for j := range x.RawMatrix().Cols {
		mean, deviation := stat.MeanStdDev(mat.Col(nil, j, numeric.Rows(x, train)), nil)
		for i := range rows {
			out.Set(i, j, (out.At(i, j)-mean)/deviation)
		}
	}
	return out
}

// naiveScores fits to the training rows, and returns each view's scores of some rows.
func (s study) naiveScores(t *testing.T, c any, dimensions int, train, rows []int) (scores []*mat.Dense) {
	t.Helper()
	var views []*mat.Dense
	for _, x := range s.views {
		views = append(views, standardized(x, train, train))
	}
	model, err := sdk.Fit(t.Context(), s.estimator, views, map[string]any{"c": c, sdk.LatentDimensions: dimensions})
	check(t, err)
	for i, x := range s.views {
		z, err := model.Transform(i, standardized(x, rows, train))
		check(t, err)
		scores = append(scores, z)
	}
	return scores
}

// naiveFoldScores has the score of each fold's test rows.
func (s study) naiveFoldScores(t *testing.T, scoring string, c any, dimensions int, folds []resample.Fold) (scores []float64) {
	t.Helper()
	for _, fold := range folds {
		scores = append(scores, naiveScore(scoring, s.naiveScores(t, c, dimensions, fold.Train, fold.Test)))
	}
	return scores
}

// naiveMeanCorrelations averages two dimensions' test correlations over the folds.
func (s study) naiveMeanCorrelations(t *testing.T, c any, folds []resample.Fold) []float64 {
	t.Helper()
	means := make([]float64, 2)
	for _, fold := range folds {
		floats.AddScaled(means, 1/float64(len(folds)), naiveCorrelations(s.naiveScores(t, c, 2, fold.Train, fold.Test)))
	}
	return means
}

func naiveCorrelations(scores []*mat.Dense) (means []float64) {
	for d := range scores[0].RawMatrix().Cols {
		var pairs []float64
		for i, a := range scores {
			for _, b := range scores[:i] {
				pairs = append(pairs, stat.Correlation(mat.Col(nil, d, a), mat.Col(nil, d, b), nil))
			}
		}
		means = append(means, stat.Mean(pairs, nil))
	}
	return means
}

// naiveLoss is -2 tr(C) + tr(VV). C sums the covariances of all ordered pairs of views' scores,
// and V those of each view with itself. Both are divided by the number of views.
func naiveLoss(scores []*mat.Dense) (loss float64) {
	views := float64(len(scores))
	k := scores[0].RawMatrix().Cols
	for d := range k {
		for _, a := range scores {
			for _, b := range scores {
				loss -= 2 * stat.Covariance(mat.Col(nil, d, a), mat.Col(nil, d, b), nil) / views
			}
		}
		for e := range k {
			within := 0.0
			for _, z := range scores {
				within += stat.Covariance(mat.Col(nil, d, z), mat.Col(nil, e, z), nil) / views
			}
			loss += within * within
		}
	}
	return loss
}

func naiveScore(scoring string, scores []*mat.Dense) float64 {
	correlations := naiveCorrelations(scores)
	return map[string]float64{
		"mean_correlation":  stat.Mean(correlations, nil),
		"first_correlation": correlations[0],
		"sum_correlation":   floats.Sum(correlations),
		"neg_ey_loss":       -naiveLoss(scores),
	}[scoring]
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectClose holds NaN equal to itself.
func expectClose(t *testing.T, what string, got, want []float64) {
	t.Helper()
	same := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 || math.IsNaN(a) && math.IsNaN(b) }
	if !slices.EqualFunc(got, want, same) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
