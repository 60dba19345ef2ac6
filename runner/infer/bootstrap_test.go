package infer

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const resamples = 100

func (s study) sampler() resample.Sampler {
	return resample.NewSampler(s.exchange.Rows, s.exchange.Blocks, 5)
}

func (s study) bootstrap(t *testing.T) *results.Bootstrap {
	t.Helper()
	result, err := Bootstrap(t.Context(), s.model(t), s.sampler(), resamples)
	check(t, err)
	return result
}

func sparseStudy() study {
	s := newStudy(1, 60, 1, 6, 5)
	s.estimator = estimator("PMDCCA")
	s.params = map[string]any{"tau": 0.6, sdk.LatentDimensions: 2}
	return s
}

// naiveMatching tries all orders and signs of two dimensions, and returns those that come closest to the observed loadings.
func naiveMatching(observed, loadings *mat.Dense) *mat.Dense {
	var matchings []*mat.Dense
	for _, a := range []float64{1, -1} {
		for _, b := range []float64{1, -1} {
			matchings = append(matchings, mat.NewDense(2, 2, []float64{a, 0, 0, b}), mat.NewDense(2, 2, []float64{0, a, b, 0}))
		}
	}
	var distances []float64
	for _, matching := range matchings {
		distances = append(distances, floats.Distance(flat(observed), flat(numeric.Mul(loadings, matching)), 2))
	}
	return matchings[floats.MinIdx(distances)]
}

// naiveQuantile is type 7 of Hyndman and Fan (1996).
func naiveQuantile(values []float64, share float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	position := share * float64(len(sorted)-1)
	below := int(position)
	return sorted[below] + (position-float64(below))*(sorted[below+1]-sorted[below])
}

func TestBootstrapGivesThe95PercentIntervalsOfMatchedLoadings(t *testing.T) {
	two := newStudy(1, 40, 0.5, 4, 3)
	for name, s := range map[string]study{
		"two views":        two,
		"three views":      newStudy(1, 40, 0.5, 4, 3, 5),
		"blocks":           two.withBlocks(2, true),
		"confounds":        two.withConfounds(2),
		"failed resamples": two.sometimesFailing(),
	} {
		t.Run(name, func(t *testing.T) {
			got := s.bootstrap(t)
			views := regressOut(t, s.views, s.confounds)
			observed := naiveLoadings(views, s.naiveFit(t, views, 2))
			draws := make([][]float64, len(flat(observed)))
			for b := range resamples {
				rows := s.sampler().Bootstrap(b)
				drawn := rowsOf(s.views, rows)
				if s.confounds != nil {
					drawn = regressOut(t, drawn, numeric.Rows(s.confounds, rows))
				}
				scores := s.naiveFit(t, drawn, 2)
				if scores == nil {
					continue
				}
				loadings := naiveLoadings(drawn, scores)
				for i, loading := range flat(numeric.Mul(loadings, naiveMatching(observed, loadings))) {
					draws[i] = append(draws[i], loading)
				}
			}
			var lower, upper, gotLower, gotUpper []float64
			for _, values := range draws {
				lower = append(lower, naiveQuantile(values, 0.025))
				upper = append(upper, naiveQuantile(values, 0.975))
			}
			for _, view := range got.Views {
				gotLower = append(gotLower, flat(view.Lower)...)
				gotUpper = append(gotUpper, flat(view.Upper)...)
			}
			expectClose(t, "lower ends", gotLower, lower)
			expectClose(t, "upper ends", gotUpper, upper)
			expectClose(t, "level", []float64{got.Level}, []float64{0.95})
			if got.Views[0].Frequency != nil {
				t.Error("a model that is not sparse has selection frequencies")
			}
			if name == "failed resamples" {
				expectWarnings(t, got.Warnings, fmt.Sprint(resamples-len(draws[0]), " of 100 resamples failed and are left out: no luck"), "of 100 splits failed")
			} else {
				expectWarnings(t, got.Warnings)
			}
		})
	}
}

func TestBootstrapCountsSelectionsInHalfSamples(t *testing.T) {
	for name, s := range map[string]study{"all fitted": sparseStudy(), "failed half-samples": sparseStudy().sometimesFailing()} {
		t.Run(name, func(t *testing.T) {
			got := s.bootstrap(t).Views
			observed := naiveLoadings(s.views, s.naiveFit(t, s.views, 2))
			want := make([]float64, len(flat(observed)))
			fitted := 0
			for b := range resamples {
				half := rowsOf(s.views, s.sampler().Half(b))
				model := s.naiveModel(t, half, 2)
				if model == nil {
					continue
				}
				fitted++
				matching := naiveMatching(observed, naiveLoadings(half, transform(t, model, half)))
				directed := model.(sdk.Directed)
				for i, weight := range flat(numeric.Mul(directed.Directions(0), matching), numeric.Mul(directed.Directions(1), matching)) {
					if weight != 0 {
						want[i]++
					}
				}
			}
			if (fitted == resamples) != (name == "all fitted") {
				t.Fatalf("%d half-samples were fitted", fitted)
			}
			floats.Scale(1/float64(fitted), want)
			expectClose(t, "frequencies", flat(got[0].Frequency, got[1].Frequency), want)
		})
	}
}

func TestBootstrapTracesSelectionsThroughAFilter(t *testing.T) {
	plain := sparseStudy()
	filtered := sparseStudy()
	filtered.recipe = prep.Recipe{&prep.DropConstant{}}
	filtered.views[0] = withIntercept(plain.exchange.Rows, plain.views[0])
	got := filtered.bootstrap(t).Views
	want := plain.bootstrap(t).Views
	neverSelected := mat.NewDense(1, 2, nil)
	expectClose(t, "frequencies", flat(got[0].Frequency, got[1].Frequency), flat(neverSelected, want[0].Frequency, want[1].Frequency))
}

func TestBootstrapGivesNoFrequenciesAfterPCA(t *testing.T) {
	s := sparseStudy()
	s.recipe = prep.Recipe{&prep.PCA{Components: 4}}
	got := s.bootstrap(t).Views[0]
	if got.Frequency != nil || got.Lower.RawMatrix().Rows != 6 || slices.ContainsFunc(flat(got.Lower), math.IsNaN) {
		t.Errorf("got the frequencies %v and the lower ends %v", got.Frequency, got.Lower)
	}
}

func TestBootstrapFailsIfNoResampleCanBeFitted(t *testing.T) {
	s := newStudy(1, 40, 1, 4, 3)
	m := s.failingIf(func(req sdk.FitRequest) bool { return !mat.Equal(req.Views[0], s.views[0]) }).model(t)
	_, err := Bootstrap(t.Context(), m, s.sampler(), resamples)
	if err == nil || err.Error() != "no resample could be fitted: no luck" {
		t.Errorf("got %v", err)
	}
}

func TestBootstrapGivesIntervalsOfWeightsOnOwnFeatures(t *testing.T) {
	plain := newStudy(1, 40, 0.5, 4, 3)
	observed := naiveLoadings(plain.views, plain.naiveFit(t, plain.views, 2))
	draws := make([][]float64, len(flat(observed)))
	for b := range resamples {
		drawn := rowsOf(plain.views, plain.sampler().Bootstrap(b))
		model := plain.naiveModel(t, drawn, 2)
		matching := naiveMatching(observed, naiveLoadings(drawn, transform(t, model, drawn)))
		linear := model.(*sdk.LinearModel)
		for i, weight := range flat(numeric.Mul(linear.Views[0].Weights, matching), numeric.Mul(linear.Views[1].Weights, matching)) {
			draws[i] = append(draws[i], weight)
		}
	}
	// A constant feature comes first. Keeping all components only rotates the features, so their weights stay.
	lower := []float64{0, 0}
	upper := []float64{0, 0}
	for _, values := range draws {
		lower = append(lower, naiveQuantile(values, 0.025))
		upper = append(upper, naiveQuantile(values, 0.975))
	}
	reduced := newStudy(1, 40, 0.5, 4, 3)
	reduced.views[0] = withIntercept(40, plain.views[0])
	reduced.recipe = prep.Recipe{&prep.DropConstant{}, &prep.PCA{Components: 4}}
	m := reduced.model(t)
	m.Fit.Views[0].Loadings.Slice(1, 5, 0, 2).(*mat.Dense).Copy(observed)
	m.Fit.Views[1].Loadings.Copy(observed.Slice(4, 7, 0, 2)) // The signs of the plain fit.
	got, err := Bootstrap(t.Context(), m, reduced.sampler(), resamples)
	check(t, err)
	expectClose(t, "lower ends", flat(got.Views[0].WeightsLower, got.Views[1].WeightsLower), lower)
	expectClose(t, "upper ends", flat(got.Views[0].WeightsUpper, got.Views[1].WeightsUpper), upper)
}

func TestSplitHalfIsTheMedianCorrelationOfMatchedLoadings(t *testing.T) {
	s := newStudy(1, 40, 0.5, 4, 3).withBlocks(2, true)
	observed := naiveLoadings(s.views, s.naiveFit(t, s.views, 2))
	correlations := make([][]float64, 4)
	for split := range resamples {
		halves := s.sampler().Halves(split)
		if all := slices.Concat(halves[:]...); len(all) != 40 || len(slices.Compact(slices.Sorted(slices.Values(all)))) != 40 {
			t.Fatalf("the halves are %v", halves)
		}
		reference := observed
		var matched []*mat.Dense
		for _, rows := range halves {
			half := rowsOf(s.views, rows)
			loadings := naiveLoadings(half, s.naiveFit(t, half, 2))
			reference = numeric.Mul(loadings, naiveMatching(reference, loadings))
			matched = append(matched, reference)
		}
		for d := range 2 {
			a, b := mat.Col(nil, d, matched[0]), mat.Col(nil, d, matched[1])
			correlations[d] = append(correlations[d], stat.Correlation(a[:4], b[:4], nil))
			correlations[2+d] = append(correlations[2+d], stat.Correlation(a[4:], b[4:], nil))
		}
	}
	var want []float64
	for _, values := range correlations {
		want = append(want, naiveQuantile(values, 0.5))
	}
	got := s.bootstrap(t).Views
	expectClose(t, "medians", slices.Concat(got[0].SplitHalf, got[1].SplitHalf), want)
}
