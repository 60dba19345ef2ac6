package linear

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestCCAAgreesWithGonumInAnyCoordinates(t *testing.T) {
	for seed := range uint64(5) {
		views := planted(seed, 60, 5, 4)
		var independent stat.CC
		if err := independent.CanonicalCorrelations(views[0], views[1], nil); err != nil {
			t.Fatal(err)
		}
		want := independent.CorrsTo(nil)
		mixed := numeric.Mul(views[0], normal(seed, 9, 5, 5))
		numeric.ScaleColumns(mixed, []float64{1e3, 1, 1e-3, 10, 1})
		for _, first := range []*mat.Dense{views[0], mixed} {
			for _, e := range []sdk.Estimator{cca, rcca, mcca, gcca, partialCCA, ccaEY} {
				changes := given{sdk.LatentDimensions: 4}
				if _, ok := e.Spec().Param(shrinkage); ok {
					changes[shrinkage] = 0
				}
				if got := correlations(t, e, []*mat.Dense{first, views[1]}, changes); !floats.EqualApprox(got, want, rounding) {
					t.Errorf("seed %d, %s: got %v, want %v", seed, e.Spec().Name, got, want)
				}
			}
		}
	}
}

func TestTwoViewConstraintsHoldInEachView(t *testing.T) {
	for _, c := range []struct {
		e       sdk.Estimator
		changes given
		c       []float64
	}{
		{cca, nil, []float64{0, 0}},
		{rcca, given{shrinkage: []any{0.7, 0.2}}, []float64{0.7, 0.2}},
		{rcca, given{sdk.Center: false}, []float64{0.3, 0.3}},
		{pls, nil, []float64{1, 1}},
	} {
		for _, p := range []int{5, 80} {
			views := planted(1, 30, p, 4)
			model := fit(t, c.e, views, c.changes)
			for i, z := range scores(t, model, views) {
				moments, lengths := numeric.Mul(z.T(), z), numeric.Mul(model.Weights(i).T(), model.Weights(i))
				moments.Apply(func(r, s int, v float64) float64 { return (1-c.c[i])*v/29 + c.c[i]*lengths.At(r, s) }, moments)
				if !mat.EqualApprox(moments, mat.NewDiagDense(2, []float64{1, 1}), rounding) {
					t.Errorf("%s, %d features, view %d: W'BW = %v", c.e.Spec().Name, p, i, moments.RawMatrix().Data)
				}
			}
		}
	}
}

func TestPLSTakesTheSingularVectorsOfTheCrossCovariance(t *testing.T) {
	views := planted(2, 30, 50, 4)
	var svd mat.SVD
	svd.Factorize(numeric.Mul(views[0].T(), numeric.Centered(views[1], numeric.Means(views[1]))), mat.SVDNone)
	z := scores(t, fit(t, pls, views, nil), views)
	if got := numeric.Mul(z[0].T(), z[1]); !mat.EqualApprox(got, mat.NewDiagDense(2, svd.Values(nil)[:2]), rounding) {
		t.Errorf("cross-products %v, singular values %v", got.RawMatrix().Data, svd.Values(nil))
	}
}

func TestEYMatchesMCCAOnlyAtTheEnds(t *testing.T) {
	views := planted(3, 50, 5, 4, 6)
	for c, same := range map[float64]bool{0: true, 0.5: false, 1: true} {
		got, want := correlations(t, ccaEY, views, given{shrinkage: c}), correlations(t, mcca, views, given{shrinkage: c})
		if floats.EqualApprox(got, want, rounding) != same {
			t.Errorf("c %v: CCAEY %v, MCCA %v", c, got, want)
		}
	}
	if !sameWeights(fit(t, plsEY, views, nil), fit(t, ccaEY, views, given{shrinkage: 1}), 0) {
		t.Error("PLSEY is not CCAEY at c = 1")
	}
}

func TestTwoViewEYObjectiveFollowsFromTheCorrelations(t *testing.T) {
	views := planted(4, 50, 5, 4)
	r := correlations(t, cca, views, nil)
	want := -(1+r[0])*(1+r[0]) - (1+r[1])*(1+r[1])
	if got := *fit(t, ccaEY, views, given{shrinkage: 0}).Outcome.Objective; math.Abs(got-want) > rounding {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGCCAViewWeightsAreRelative(t *testing.T) {
	views := planted(5, 50, 5, 4, 6)
	base := fit(t, gcca, views, given{viewWeights: []any{1, 2, 4}})
	if !sameWeights(base, fit(t, gcca, views, given{viewWeights: []any{10, 20, 40}}), rounding) {
		t.Error("a common factor changed the fit")
	}
	if sameWeights(base, fit(t, gcca, views, nil), rounding) {
		t.Error("view_weights had no effect")
	}
}
