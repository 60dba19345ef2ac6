package numeric

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func TestMeansAndNormsMatchGonum(t *testing.T) {
	for _, p := range []int{1, 5, 8, 13, 150} {
		const n = 451
		x := noiseAround(7, n, p)
		means := Means(x)
		norms := Norms(x, means)
		for j := range p {
			mean, deviation := stat.MeanStdDev(mat.Col(nil, j, x), nil)
			// n roundings, in another order.
			if !scalar.EqualWithinRel(means[j], mean, 1e-13) || !scalar.EqualWithinRel(norms[j], deviation*math.Sqrt(n-1), 1e-13) {
				t.Errorf("column %d of %d: mean %v, norm %v", j, p, means[j], norms[j])
			}
		}
	}
}

func TestUnitColumnsLeavesAConstantAtZero(t *testing.T) {
	x := mat.NewDense(4, 2, []float64{0.1, 1, 0.1, 3, 0.1, 1, 0.1, 3})
	if got := UnitColumns(x).RawMatrix().Data; !slices.Equal(got, []float64{0, -0.5, 0, 0.5, 0, -0.5, 0, 0.5}) {
		t.Errorf("got %v", got)
	}
}

func TestRowsTakesTheGivenOrder(t *testing.T) {
	x := mat.NewDense(3, 1, []float64{10, 11, 12})
	if got := Rows(x, []int{2, 0, 2}).RawMatrix().Data; !slices.Equal(got, []float64{12, 10, 12}) || Rows(x, nil) != x {
		t.Errorf("got %v", got)
	}
}

func TestFiniteSpotsNaNAndInfinity(t *testing.T) {
	for i, v := range []float64{math.MaxFloat64, math.NaN(), math.Inf(-1)} {
		if got := Finite(mat.NewDense(2, 1, []float64{0, v})); got != (i == 0) {
			t.Errorf("Finite is %v for %v", got, v)
		}
	}
}
