package sparse

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Noise has many optima, so a sweep in the listed order would reach different ones.
func TestListingOfViewsChangesNoWeight(t *testing.T) {
	t.Parallel()
	settings := map[string][]given{
		"ElasticNetCCA":                {{alpha: 0.3}, {alpha: 0.3, positive: true}, {alpha: 0.3, sdk.RandomState: 1}},
		"MultiTaskElasticNetCCA":       {{alpha: 0.3}},
		"OrthogonalMatchingPursuitCCA": {{nonzeroCoefs: 3}, {nonzeroCoefs: 3, sdk.RandomState: 1}},
		"PMDCCA":                       {{tau: 0.4}},
		"SpanCCA":                      {{span: 2}},
		"ParkhomenkoCCA":               {{tau: 0.2}},
		"IPLSCCA":                      {{alpha: 0.1}},
		"WaijenborgCCA":                {{alpha: 0.2}},
		"ADMMCCA":                      {{tau: 0.5}},
		"SAR":                          {{nLambda: 20}},
	}
	for _, e := range slices.Concat(eyEstimators(), alternatingEstimators()) {
		if settings[e.Spec().Name] == nil {
			t.Errorf("%s has no settings here", e.Spec().Name)
		}
		for _, params := range settings[e.Spec().Name] {
			params["latent_dimensions"] = 2
			t.Run(fmt.Sprint(e.Spec().Name, params), func(t *testing.T) {
				for seed := range 10 {
					requireListingIgnored(t, e, params, seed)
				}
			})
		}
	}
}

func requireListingIgnored(t *testing.T, e sdk.Estimator, params given, seed int) {
	t.Helper()
	rng := numeric.NewRand(uint64(seed), "noise", 0)
	n := []int{25, 40, 90}[seed%3]
	views := make([]*mat.Dense, 2+seed%2)
	reversed := make([]*mat.Dense, len(views))
	for i := range views {
		views[i] = mat.NewDense(n, 10+rng.IntN(5), nil)
		views[i].Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, views[i])
		reversed[len(views)-1-i] = views[i]
	}
	listed := fit(t, e, views, params)
	other := fit(t, e, reversed, params)
	for i := range views {
		var gap mat.Dense
		gap.Apply(func(j, d int, w float64) float64 {
			return math.Abs(w) - math.Abs(other.Weights(len(views)-1-i).At(j, d))
		}, listed.Weights(i))
		// The same steps are taken, so only rounding and the start's tolerance remain.
		requireWithin(t, fmt.Sprintf("seed %d: the change in view %d", seed, i), mat.Norm(&gap, 2), 0, 1e-6)
	}
}
