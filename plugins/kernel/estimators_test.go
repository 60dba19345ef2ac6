package kernel

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	linearfamily "github.com/ccaflow/ccaflow/plugins/linear"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestLinearKernelIsMCCA(t *testing.T) {
	estimators := linearfamily.Family().Estimators
	mcca := estimators[slices.IndexFunc(estimators, func(e sdk.Estimator) bool { return e.Spec().Name == "MCCA" })]
	train, fresh := planted(80, 1), planted(20, 2)
	for _, c := range []any{0.0, 1.0, []any{0.1, 0.5, 0.9}} {
		want := scoresOf(fit(t, mcca, train, params{sdk.LatentDimensions: 2, shrinkage: c}), fresh)
		for _, limit := range []int{10, 500} {
			m := fit(t, kcca{}, train, params{sdk.LatentDimensions: 2, shrinkage: c, kernelName: linear, nInducing: limit})
			sameScores(t, scoresOf(m, fresh), want, 1e-8)
		}
	}
}

func TestShiftChangesNothing(t *testing.T) {
	train, fresh := planted(80, 1), planted(20, 2)
	for _, limit := range []int{30, 500} {
		given := params{sdk.LatentDimensions: 2, kernelName: []any{rbf, poly, linear}, nInducing: limit}
		shifted := fit(t, kcca{}, affine(train, 1, 1000), given)
		sameScores(t, scoresOf(shifted, affine(fresh, 1, 1000)), scoresOf(fit(t, kcca{}, train, given), fresh), 1e-7)
	}
}

func TestDefaultScaleFollowsTheUnits(t *testing.T) {
	train, fresh := planted(80, 1), planted(20, 2)
	eachEstimator(t, func(t *testing.T, e sdk.Estimator, given params) {
		scaled := fit(t, e, affine(train, 1000, 0), given)
		sameScores(t, scoresOf(scaled, affine(fresh, 1000, 0)), scoresOf(fit(t, e, train, given), fresh), 1e-7)
	})
}

func TestInteractionIsFoundOnNewRows(t *testing.T) {
	for _, e := range Family().Estimators {
		m := fit(t, e, planted(1200, 1), params{nInducing: 80})
		if r := numeric.Correlations(scoresOf(m, planted(300, 2)))[0]; r < 0.9 {
			t.Errorf("%s: held-out correlation %v", e.Spec().Name, r)
		}
	}
}

func TestObjectiveIsThePenalisedLoss(t *testing.T) {
	train := planted(80, 1)
	m := fit(t, gaussianProcess{}, train, params{sdk.LatentDimensions: 2, alpha: []any{0.001, 0.01, 0.003}}).(*processModel)
	var ey numeric.EY
	ey.Set(scoresOf(m, train))
	loss := ey.Loss()
	for _, e := range m.Views {
		loss += e.Noise / 2 * numeric.Mul(e.Coefficients.T(), numeric.Mul(must(e.gram()), e.Coefficients)).Trace()
	}
	// V is diag(mu) at the optimum.
	for _, want := range []float64{loss, -numeric.Mul(&ey.V, &ey.V).Trace()} {
		if got := *m.Diagnostics().Objective; math.Abs(got-want) > 1e-7 {
			t.Errorf("objective %v, want %v", got, want)
		}
	}
}

func TestDeviation(t *testing.T) {
	train := planted(80, 1)
	m := fit(t, gaussianProcess{}, train, params{alpha: 0.01}).(sdk.Uncertain)
	if near := must(m.Deviation(0, train[0])); slices.Max(near) > 0.1 || slices.Min(near) <= 0 {
		t.Errorf("deviations at landmarks span %v to %v", slices.Min(near), slices.Max(near))
	}
	if far := slices.Min(must(m.Deviation(0, affine(train, 1, 50)[0]))); far != 1 {
		t.Errorf("deviation far away is %v", far)
	}

	// Midway between two landmarks, K(x,U) is an eigenvector of K(U,U).
	pair := mat.NewDense(2, 1, []float64{-1, 1})
	m = fit(t, gaussianProcess{}, []*mat.Dense{pair, pair}, params{alpha: 0.01, lengthScale: 1.0}).(sdk.Uncertain)
	want := math.Sqrt(1 - 2*math.Exp(-1)/(1.01+math.Exp(-2)))
	if got := must(m.Deviation(0, mat.NewDense(1, 1, nil)))[0]; math.Abs(got-want) > 1e-12 {
		t.Errorf("deviation %v, want %v", got, want)
	}
}

func TestLandmarksStopAtTheDistinctRows(t *testing.T) {
	x := mat.NewDense(60, 1, slices.Repeat([]float64{0, 1, 5}, 20))
	got := numeric.Rows(x, must(chooseLandmarks(t.Context(), x, 10, 3))).RawMatrix().Data
	if slices.Sort(got); !slices.Equal(got, []float64{0, 1, 5}) {
		t.Errorf("landmarks %v", got)
	}
}

func TestMemorisingWarns(t *testing.T) {
	for c, want := range map[float64]int{0: 3, 0.001: 0} {
		if got := fit(t, kcca{}, planted(30, 1), params{shrinkage: c}).(sdk.Diagnosed).Diagnostics().Warnings; len(got) != want {
			t.Errorf("c = %v warns %q", c, got)
		}
	}
}
