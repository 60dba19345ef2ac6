package kernel

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

type params = map[string]any

// planted returns three views of three columns. The first column of the later
// views is the product of the first view's first two, plus noise.
func planted(n int, seed uint64) []*mat.Dense {
	rng := numeric.NewRand(seed, "planted", 0)
	views := make([]*mat.Dense, 3)
	for v := range views {
		views[v] = mat.NewDense(n, 3, nil)
		views[v].Apply(func(i, j int, _ float64) float64 {
			if v > 0 && j == 0 {
				return views[0].At(i, 0)*views[0].At(i, 1) + 0.1*rng.NormFloat64()
			}
			return rng.NormFloat64()
		}, views[v])
	}
	return views
}

func affine(views []*mat.Dense, scale, shift float64) []*mat.Dense {
	moved := make([]*mat.Dense, len(views))
	for i, x := range views {
		moved[i] = &mat.Dense{}
		moved[i].Apply(func(_, _ int, v float64) float64 { return scale*v + shift }, x)
	}
	return moved
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fit(t *testing.T, e sdk.Estimator, views []*mat.Dense, given params) sdk.Model {
	t.Helper()
	m, err := sdk.Fit(t.Context(), e, views, given)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func scoresOf(m sdk.Model, views []*mat.Dense) []*mat.Dense {
	scores := make([]*mat.Dense, len(views))
	for i, x := range views {
		scores[i] = must(m.Transform(i, x))
	}
	return scores
}

func sameScores(t *testing.T, got, want []*mat.Dense, tolerance float64) {
	t.Helper()
	for i := range want {
		if !mat.EqualApprox(got[i], want[i], tolerance) {
			t.Errorf("view %d: scores begin %v, want %v", i, got[i].RawRowView(0), want[i].RawRowView(0))
		}
	}
}

// eachEstimator runs a test on exact and landmark fits of 80 rows.
func eachEstimator(t *testing.T, test func(*testing.T, sdk.Estimator, params)) {
	for _, e := range Family().Estimators {
		for name, limit := range map[string]int{"exact": 500, "landmarks": 30} {
			t.Run(e.Spec().Name+"/"+name, func(t *testing.T) {
				test(t, e, params{sdk.LatentDimensions: 2, nInducing: limit})
			})
		}
	}
}
