package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// viewsInUnits returns two views that share a signal in their first columns, of which one is in the given
// units. A later column is the sum of two others.
func viewsInUnits(seed uint64, units float64) []*mat.Dense {
	rng := numeric.NewRand(seed, "units", 0)
	x := mat.NewDense(60, 5, nil)
	y := mat.NewDense(60, 3, nil)
	for i := range 60 {
		a, b, signal := rng.NormFloat64(), rng.NormFloat64(), 2*rng.NormFloat64()
		x.SetRow(i, []float64{units * (signal + rng.NormFloat64()), a, b, a + b, rng.NormFloat64()})
		y.SetRow(i, []float64{signal + rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()})
	}
	return []*mat.Dense{x, y}
}

func trainingCorrelations(t *testing.T, e sdk.Estimator, views []*mat.Dense, params map[string]any) ([]float64, error) {
	t.Helper()
	model, err := sdk.Fit(t.Context(), e, views, params)
	if err != nil {
		return nil, err
	}
	scores := make([]*mat.Dense, len(views))
	for i, x := range views {
		scores[i], err = model.Transform(i, x)
		require.NoError(t, err)
	}
	return numeric.Correlations(scores), nil
}

func TestUnitsChangeNoFitOrAreRefused(t *testing.T) {
	t.Parallel()
	// These depend on units by definition, so they have only to refuse the extremes.
	needUnits := map[string]bool{"PLS": true, "PLSEY": true, "PMDCCA": true, "SpanCCA": true, "SAR": true, "RGCCA": true}
	unpenalised := map[string]map[string]any{
		"KCCA":                   {"kernel": "linear", "c": 0.0},
		"ElasticNetCCA":          {"alpha": 0.0},
		"MultiTaskElasticNetCCA": {"alpha": 0.0},
		"ADMMCCA":                {"tau": 0.0},
	}
	for _, family := range builtinFamilies() {
		for _, e := range family.Estimators {
			name := e.Spec().Name
			// The first is MCCA after regress_out, and the second's distances rightly ignore a tiny column. The third depends on units, and needs an outcome.
			if name == "PartialCCA" || name == "GaussianProcessCCA" || name == "DIABLO" {
				continue
			}
			t.Run(name, func(t *testing.T) {
				for seed, units := range []float64{1e-12, 1e12, 1e-24, 1e-160, 1e160, 1e-200} {
					extreme := units < 1e-100 || units > 1e100
					if needUnits[name] && !extreme {
						continue
					}
					got, err := trainingCorrelations(t, e, viewsInUnits(uint64(seed), units), unpenalised[name])
					if extreme && err != nil {
						assert.Regexp(t, "too (large|small)", err.Error())
						continue
					}
					require.NoError(t, err, units)
					want, err := trainingCorrelations(t, e, viewsInUnits(uint64(seed), 1), unpenalised[name])
					require.NoError(t, err)
					// Iterative fits stop at their tolerance; a lost column costs about 0.5.
					assert.InDeltaSlice(t, want, got, 1e-4, fmt.Sprint(units))
				}
			})
		}
	}
}
