package infer

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestABootstrapRatioIsAWeightOverItsStandardDeviation(t *testing.T) {
	s := newStudy(1, 40, 0.5, 4, 3).sometimesFailing()
	observed := naiveLoadings(s.views, s.naiveFit(t, s.views, 2))
	fitted := s.model(t).Fit
	want := flat(fitted.Views[0].Weights, fitted.Views[1].Weights)
	draws := make([][]float64, len(want))
	for b := range resamples {
		drawn := rowsOf(s.views, s.sampler().Bootstrap(b))
		model, fits := s.naiveModel(t, drawn, 2).(*sdk.LinearModel)
		if !fits {
			continue
		}
		matching := naiveMatching(observed, naiveLoadings(drawn, transform(t, model, drawn)))
		for i, weight := range flat(numeric.Mul(model.Views[0].Weights, matching), numeric.Mul(model.Views[1].Weights, matching)) {
			draws[i] = append(draws[i], weight)
		}
	}
	for i := range want {
		want[i] /= stat.StdDev(draws[i], nil)
	}
	got := s.bootstrap(t).Views
	expectClose(t, "ratios", flat(got[0].Ratios, got[1].Ratios), want)
}

// ratiosOf takes the weights of one dimension. A filter has taken out the first feature.
func ratiosOf(weights []float64, resampled [][]float64) []float64 {
	features := []string{"a", "b", "c", "d", "e"}[:len(weights)+1]
	r := newRatios(&results.Fit{Views: []results.FitView{{
		Features: features, Inputs: features[1:], Loadings: mat.NewDense(len(features), 1, nil), Weights: mat.NewDense(len(weights), 1, weights),
	}}})
	for _, own := range resampled {
		r.add(own)
	}
	return flat(r.table())
}

func TestAWeightWithoutSpreadHasNoInfiniteRatio(t *testing.T) {
	got := ratiosOf([]float64{0, 1, 0.3, 4}, [][]float64{{0, 0, 1, 0, 1}, {0, 0, 1 + 1e-15, 0, 3}, {0, 0, 1, 0, 5}})
	expectClose(t, "ratios", got, []float64{0, 0, math.NaN(), math.NaN(), 2})
}

func TestRatiosKeepTheirBitsInAnyOrder(t *testing.T) {
	random := numeric.NewRand(1, "weights", 0)
	resampled := lists.Map(lists.Range(500), func(int) []float64 { return []float64{0, random.NormFloat64(), math.Exp(5 * random.NormFloat64())} })
	want := ratiosOf([]float64{0.1, 7}, resampled)
	for range 20 {
		assert.Equal(t, want, ratiosOf([]float64{0.1, 7}, lists.Pick(resampled, random.Perm(len(resampled)))))
	}
}
