package infer

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// shrinkages include the study's own.
var shrinkages = []any{0.0, 0.5, 1.0}

func (s study) search(t *testing.T, space tune.Space, halving *tune.Halving) *tune.Plan {
	t.Helper()
	folds, err := resample.Splitter{Folds: 3, Shuffle: true, Repeats: 2, Groups: s.exchange.Blocks, Seed: 2}.Split(s.exchange.Rows)
	check(t, err)
	m := s.model(t)
	plan, err := tune.NewPlan(tune.Settings{Strategy: tune.Strategy{Spaces: []tune.Space{space}, Halving: halving}}, m.Pipeline, m.Session.Data.ViewNames(), folds)
	check(t, err)
	return plan
}

func (s study) shrinkageSearch(t *testing.T) *tune.Plan {
	t.Helper()
	return s.search(t, tune.Space{"c": {Values: shrinkages}}, nil)
}

// regressOnTrain returns the residuals of all rows from a regression on some.
func regressOnTrain(t *testing.T, views []*mat.Dense, confounds *mat.Dense, train []int) []*mat.Dense {
	t.Helper()
	if confounds == nil {
		return views
	}
	design := withIntercept(confounds.RawMatrix().Rows, confounds)
	return lists.Map(views, func(x *mat.Dense) *mat.Dense {
		var coefficients, residuals mat.Dense
		check(t, coefficients.Solve(numeric.Rows(design, train), numeric.Rows(x, train)))
		residuals.Sub(x, numeric.Mul(design, &coefficients))
		return &residuals
	})
}

// naiveFolds takes views that have lost any block means. It also returns each fold's scores of all rows.
func (s study) naiveFolds(t *testing.T, views []*mat.Dense, folds []resample.Fold, d int) (scored []testScores, all [][]*mat.Dense) {
	t.Helper()
	confounds := s.naiveDemean(s.confounds, lists.Range(s.exchange.Rows))
	for _, fold := range folds {
		adjusted := regressOnTrain(t, views, confounds, fold.Train)
		model := s.naiveModel(t, rowsOf(adjusted, fold.Train), d)
		if model == nil {
			scored = append(scored, testScores{rows: fold.Test})
			continue
		}
		scores := transform(t, model, adjusted)
		all = append(all, scores)
		scored = append(scored, testScores{fold.Test, lists.Map(rowsOf(regressOnTrain(t, scores, confounds, fold.Train), fold.Test), func(z *mat.Dense) *mat.Dense {
			return naiveStandardise(s.naiveDemean(z, fold.Test))
		})})
	}
	return scored, all
}

func (s study) demeanedViews() []*mat.Dense {
	return lists.Map(s.views, func(x *mat.Dense) *mat.Dense { return s.naiveDemean(x, lists.Range(s.exchange.Rows)) })
}

// naiveLargest returns each permutation's largest z_1 over the shrinkages, and its largest of any view.
func (s study) naiveLargest(t *testing.T, folds []resample.Fold) (largest, ofViews []float64) {
	t.Helper()
	for b := range permutations {
		// Every fold removes the confounds' part, so the residuals alone will do.
		views := shuffled(s.naiveResiduals(t, s.views...), s.permuter(t, nil), b)
		var all, single []float64
		for _, c := range shrinkages {
			s.params = map[string]any{"c": c}
			scored, _ := s.naiveFolds(t, views, folds, 1)
			z := s.naiveZ(scored, 1)
			all = append(all, z[0])
			single = append(single, z[1:]...)
		}
		largest = append(largest, slices.Max(all))
		ofViews = append(ofViews, slices.Max(single))
	}
	return largest, ofViews
}

// expectPValues checks the statistics and p-values, given the observed z_d of all views and of each.
func expectPValues(t *testing.T, got *results.Permtest, observed [][]float64, largest, ofViews []float64, floor func(float64) float64) {
	t.Helper()
	expectClose(t, "null", got.NullLargest, largest)
	var p []float64
	for d, z := range observed {
		p = append(p, max(naivePValue(largest, z[0]), floor(z[0])))
		p[d] = slices.Max(p)
		expectClose(t, "statistic and p-value", []float64{got.Statistics[d], got.PValues[d]}, []float64{z[0], p[d]})
		for i, view := range got.ByView {
			want := []float64{z[1+i], max(naivePValue(ofViews, z[1+i]), floor(z[1+i]), p[d])}
			expectClose(t, "view "+view.Name, []float64{view.Statistics[d], view.PValues[d]}, want)
		}
	}
}

func naiveFloor(z float64) float64 { return math.Erfc(z/2) / 2 }

// curved is an estimator whose scores are not linear, and so not free of confounds.
type curved struct{ sdk.Estimator }

type curvedModel struct{ sdk.Model }

func (c curved) Spec() sdk.Spec {
	spec := c.Estimator.Spec()
	spec.Linear, spec.Ridge = false, nil
	return spec
}

func (c curved) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	model, err := c.Estimator.Fit(ctx, req)
	return curvedModel{model}, err
}

func (m curvedModel) Transform(view int, x *mat.Dense) (*mat.Dense, error) {
	z, err := m.Model.Transform(view, x)
	if err == nil {
		z.Apply(func(_, _ int, v float64) float64 { return math.Sinh(v) }, z)
	}
	return z, err
}

func situations(plain study) map[string]study {
	both := plain.withBlocks(4, true)
	both.exchange.Inside = true
	nonlinear := plain.withConfounds(2)
	nonlinear.estimator = curved{plain.estimator}
	return map[string]study{
		"one by one": plain.withConfounds(2).fittedOneByOne(),
		"plain":      plain, "confounds": plain.withConfounds(2), "nonlinear": nonlinear,
		"within": plain.withBlocks(4, false).withConfounds(2), "whole": plain.withBlocks(4, true), "both": both,
	}
}

func TestCrossValidatedAgreesWithANaiveLoop(t *testing.T) {
	for name, s := range situations(newStudy(1, 48, 0.6, 4, 3, 3)) {
		t.Run(name, func(t *testing.T) {
			search := s.shrinkageSearch(t)
			got := s.run(t, options{method: CrossValidated{}, search: search, tuned: true})
			first, _ := s.naiveFolds(t, s.demeanedViews(), search.Folds, 1)
			second, _ := s.naiveFolds(t, s.demeanedViews(), search.Folds, 2)
			largest, ofViews := s.naiveLargest(t, search.Folds)
			expectPValues(t, got, [][]float64{s.naiveZ(first, 1), s.naiveZ(second, 2)}, largest, ofViews, naiveFloor)
			means := make([]float64, 2)
			for _, fold := range second {
				floats.AddScaled(means, 1/float64(len(second)), naiveCorrelations(fold.views))
			}
			expectClose(t, "correlations", got.Correlations, means)
		})
	}
}

// expectFeatures checks the family-wise p-values, given features and test scores of the same rows.
func (s study) expectFeatures(t *testing.T, got *results.Permtest, features, scores []*mat.Dense) {
	t.Helper()
	if got.SignificantDimensions() != 1 {
		t.Fatalf("the test needs one significant dimension of two, and has %v", got.PValues)
	}
	features = s.naiveResiduals(t, features...)
	var largest []float64
	for b := range permutations {
		// Shuffling the first view's partner is the same as shuffling the first view back.
		order, _ := s.permuter(t, nil).Draw(b)[1].Order()
		back := resample.Reorder(order).Undo(scores[0])
		z := s.naiveFeatureZ(t, features, s.naiveResiduals(t, back, numeric.Rows(scores[1], order)), 1)
		largest = append(largest, slices.Max(z))
	}
	var want []float64
	for _, z := range s.naiveFeatureZ(t, features, s.naiveResiduals(t, scores...), 1) {
		want = append(want, naivePValue(largest, z), 1)
	}
	expectClose(t, "feature p-values", flat(got.Views[0].FeaturePValues, got.Views[1].FeaturePValues), want)
	others := s.naiveResiduals(t, scores[1], scores[0])
	cross := lists.Map(flat(got.Views[0].CrossLoadings, got.Views[1].CrossLoadings), math.Abs)
	expectClose(t, "cross-loadings", cross, lists.Map(flat(naiveLoadings(features, others)), math.Abs))
	if own, cross := got.Views[0].Loadings.At(0, 0), got.Views[0].CrossLoadings.At(0, 0); own*cross <= 0 {
		t.Errorf("a real feature has the loading %v and the cross-loading %v", own, cross)
	}
}

func TestFeaturesAreTestedOnOutOfFoldScores(t *testing.T) {
	for name, s := range situations(newStudy(3, 60, 0.9, 5, 4)) {
		t.Run(name, func(t *testing.T) {
			search := s.search(t, tune.Space{}, nil)
			got := s.run(t, options{method: CrossValidated{}, search: search, features: true})
			folds, all := s.naiveFolds(t, s.demeanedViews(), search.Folds, 2)
			scores := []*mat.Dense{mat.NewDense(60, 2, nil), mat.NewDense(60, 2, nil)}
			sum := func(f, d int) []float64 {
				return floats.AddTo(make([]float64, 60), mat.Col(nil, d, naiveStandardise(all[f][0])), mat.Col(nil, d, naiveStandardise(all[f][1])))
			}
			for f, fold := range folds {
				for d := range 2 {
					sign := math.Copysign(1, stat.Correlation(sum(f, d), sum(0, d), nil))
					for at, row := range fold.rows {
						for i, z := range scores {
							z.Set(row, d, z.At(row, d)+sign*fold.views[i].At(at, d))
						}
					}
				}
			}
			s.expectFeatures(t, got, s.views, scores)
		})
	}
}

func TestANonlinearStartIsAppliedOnceBeforeResidualsAreShuffled(t *testing.T) {
	logs := newStudy(1, 48, 0.6, 4, 3).withConfounds(2)
	counts := logs
	counts.recipe = prep.Recipe{&prep.Log1p{}}
	counts.views = lists.Map(logs.views, func(x *mat.Dense) *mat.Dense {
		out := &mat.Dense{}
		out.Apply(func(_, _ int, v float64) float64 { return math.Expm1(v) }, x)
		return out
	})
	got := counts.run(t, options{method: CrossValidated{}, search: counts.shrinkageSearch(t)})
	want := logs.run(t, options{method: CrossValidated{}, search: logs.shrinkageSearch(t)})
	expectClose(t, "null", got.NullLargest, want.NullLargest)
}

func TestOnlyAPermutationWithoutAnyFitCountsAgainstTheModel(t *testing.T) {
	s := newStudy(1, 48, 1, 4, 3)
	search := s.fittedOneByOne().shrinkageSearch(t)
	some := s.failingIf(func(req sdk.FitRequest) bool {
		return len(req.Views[0].RawMatrix().Data) < 48*4 && req.Views[1].At(2, 0) > 0.8
	})
	got := some.run(t, options{method: CrossValidated{}, search: search})
	largest, _ := some.naiveLargest(t, search.Folds)
	for b, z := range got.NullLargest {
		if math.IsNaN(z) && largest[b] == 0 {
			largest[b] = z
		}
	}
	expectClose(t, "null", got.NullLargest, largest)

	observed := map[float64]bool{}
	for _, fold := range append(search.Folds, resample.Fold{}) {
		observed[mat.Sum(numeric.Rows(s.views[1], fold.Train))] = true
	}
	got = s.failingIf(func(req sdk.FitRequest) bool { return !observed[mat.Sum(req.Views[1])] }).run(t, options{method: CrossValidated{}, search: search})
	expectClose(t, "p-values", got.PValues, []float64{1, 1})
	expectWarnings(t, got.Warnings, "39 of 39 permutations failed")
}

func TestHalvingCapsTheObservedStatistic(t *testing.T) {
	s := newStudy(1, 72, 1, 6, 6)
	space := tune.Space{"c": {Values: []any{0.0, 0.001, 0.002, 0.003}}}
	// The model's own shrinkage is better than any that this search can find.
	free := s.run(t, options{method: CrossValidated{}, search: s.search(t, space, nil)})
	capped := s.run(t, options{method: CrossValidated{}, search: s.search(t, space, &tune.Halving{Factor: 2})})
	if !(capped.Statistics[0] < free.Statistics[0]) || capped.Statistics[1] != free.Statistics[1] {
		t.Errorf("the statistics are %v with halving and %v without", capped.Statistics, free.Statistics)
	}
	for b, z := range capped.NullLargest {
		if z > free.NullLargest[b]+1e-12 {
			t.Errorf("in permutation %d halving finds %v, and the whole grid %v", b, z, free.NullLargest[b])
		}
	}
	byDimensions := s.search(t, space, &tune.Halving{Factor: 2, Resource: sdk.LatentDimensions, Max: 2})
	expectClose(t, "null", s.run(t, options{method: CrossValidated{}, search: byDimensions}).NullLargest, free.NullLargest)
}

func TestADimensionNeedsThreeSpareTestRows(t *testing.T) {
	s := newStudy(1, 12, 10, 2, 2)
	got := s.run(t, options{method: CrossValidated{}, search: s.search(t, tune.Space{}, nil)})
	if got.PValues[0] > 0.05 || got.PValues[1] != 1 {
		t.Errorf("the p-values are %v", got.PValues)
	}
	expectWarnings(t, got.Warnings, "dimension 2 and any later one cannot be tested on 4 test rows, since that takes 5; use fewer folds")
}

func TestDimensionsThatNoFoldAllowsSpoilNoEarlierOne(t *testing.T) {
	s := newStudy(3, 60, 0.9, 5, 4)
	narrow := s.failingIf(func(req sdk.FitRequest) bool {
		return req.Views[0].RawMatrix().Rows < 60 && req.Params.Dimensions() > 1
	})
	got := narrow.run(t, options{method: CrossValidated{}, search: s.search(t, tune.Space{}, nil), features: true})
	if !(got.Correlations[0] > 0.3) || !math.IsNaN(got.Correlations[1]) || got.SignificantFeatures(0) == 0 {
		t.Errorf("the correlations are %v, with %d features", got.Correlations, got.SignificantFeatures(0))
	}
	expectWarnings(t, got.Warnings, "6 of 12 fits in folds failed")
}

func TestWhatLimitsATestOfBlocksIsPointedOut(t *testing.T) {
	s := newStudy(1, 48, 1, 4, 3).withBlocks(4, false)
	levels := noise(1, 9, 12, 1)
	for _, x := range s.views {
		x.SetCol(2, lists.Map(s.exchange.Blocks, func(block int) float64 { return 10 * levels.At(block, 0) }))
	}
	got := s.run(t, options{method: CrossValidated{}, search: s.search(t, tune.Space{}, nil)})
	expectWarnings(t, got.Warnings, "dimension 1 lies mostly between blocks")

	s = newStudy(1, 48, 1, 4, 3).withBlocks(8, true)
	got = s.run(t, options{method: CrossValidated{}, search: s.search(t, tune.Space{}, nil)})
	expectWarnings(t, got.Warnings, "only 6 blocks are exchanged whole")
}
