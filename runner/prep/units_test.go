package prep

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestExtremeUnitsAreNotConstant(t *testing.T) {
	rng := numeric.NewRand(1, "units", 0)
	x := mat.NewDense(20, 3, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
	for _, units := range []float64{1e-200, 1e-160, 1e160, 1e200} {
		scaled := mat.DenseCopyOf(x)
		numeric.ScaleColumns(scaled, []float64{1, units, 1})
		for _, first := range []Operation{&Standardize{}, &RobustScale{}, &RankNormal{}, &Center{}, &DropConstant{}} {
			recipe := Recipe{first, &Standardize{}}
			_, want := mustLearn(t, recipe, x, nil)
			_, got := mustLearn(t, recipe, scaled, nil)
			if !mat.EqualApprox(got, want, 1e-12) {
				t.Errorf("%s changes in units of %g", recipe, units)
			}
		}
		if _, _, err := (Recipe{&PCA{Components: 3}}).Learn(scaled, nil, nil); err == nil {
			t.Errorf("pca accepts units of %g, whose variance cannot be held", units)
		}
	}
}
