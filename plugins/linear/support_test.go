package linear

import (
	"maps"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// rounding allows for the digits lost in decomposing small, well-conditioned views.
const rounding = 1e-8

type given = map[string]any

func normal(seed uint64, index, rows, cols int) *mat.Dense {
	rng := numeric.NewRand(seed, "test", index)
	x := mat.NewDense(rows, cols, nil)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	return x
}

// planted returns views that share two signals, with means of 3.
func planted(seed uint64, n int, widths ...int) []*mat.Dense {
	shared := normal(seed, 0, n, 2)
	numeric.ScaleColumns(shared, []float64{1, 0.6})
	views := make([]*mat.Dense, len(widths))
	for i, p := range widths {
		x := normal(seed, 2*i+1, n, p)
		x.Add(x, numeric.Mul(shared, normal(seed, 2*i+2, 2, p)))
		x.Apply(func(_, _ int, v float64) float64 { return v + 3 }, x)
		views[i] = x
	}
	return views
}

// usual asks for two dimensions, with some shrinkage where the estimator takes it.
func usual(e sdk.Estimator, changes given) given {
	params := given{sdk.LatentDimensions: 2}
	for name, value := range (given{shrinkage: 0.3, partials: "age"}) {
		if _, ok := e.Spec().Param(name); ok {
			params[name] = value
		}
	}
	maps.Copy(params, changes)
	return params
}

func eachEstimator(t *testing.T, test func(*testing.T, sdk.Estimator)) {
	t.Helper()
	for _, e := range Family().Estimators {
		if e.Spec().Name == "GFA" {
			continue // It has another kind of model, and its own package.
		}
		t.Run(e.Spec().Name, func(t *testing.T) { test(t, e) })
	}
}

func fit(t *testing.T, e sdk.Estimator, views []*mat.Dense, changes given) *sdk.LinearModel {
	t.Helper()
	model, err := sdk.Fit(t.Context(), e, views, usual(e, changes))
	if err != nil {
		t.Fatal(err)
	}
	return model.(*sdk.LinearModel)
}

func scores(t *testing.T, model sdk.Model, views []*mat.Dense) []*mat.Dense {
	t.Helper()
	all := make([]*mat.Dense, len(views))
	for i, x := range views {
		var err error
		if all[i], err = model.Transform(i, x); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func correlations(t *testing.T, e sdk.Estimator, views []*mat.Dense, changes given) []float64 {
	t.Helper()
	return numeric.Correlations(scores(t, fit(t, e, views, changes), views))
}

func sameWeights(a, b *sdk.LinearModel, tolerance float64) bool {
	for i := range a.Views {
		if !mat.EqualApprox(a.Weights(i), b.Weights(i), tolerance) {
			return false
		}
	}
	return true
}
