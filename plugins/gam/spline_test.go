package gam

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestBasisOnFiveEvenValues(t *testing.T) {
	b := must(newBasis([][]float64{quantileKnots([]float64{3, 0, 4, 1, 2}, 5)}))
	atStart, atEnd := []float64{1. / 6, 2. / 3, 1. / 6, 0, 0, 0}, []float64{0, 0, 0, 0, 1. / 6, 2. / 3}
	for x, want := range map[float64][]float64{
		-3: atStart, 0: atStart, 0.5: {1. / 48, 23. / 48, 23. / 48, 1. / 48, 0, 0}, 4: atEnd, math.Inf(1): atEnd,
	} {
		got := make([]float64, b.columns)
		if addSplines(got, b.splines, []float64{x}); !floats.EqualApprox(got, want, 1e-15) {
			t.Errorf("basis at %v = %v, want %v", x, got, want)
		}
	}
}

func TestKnotsAreDistinctQuantiles(t *testing.T) {
	rng := numeric.NewRand(1, "knots", 0)
	for trial := range 200 {
		values, count := make([]float64, 2+rng.IntN(500)), 2+rng.IntN(12)
		for i := range values {
			if values[i] = rng.NormFloat64(); trial%2 == 0 {
				values[i] = math.Round(values[i])
			}
		}
		sorted := slices.Sorted(slices.Values(values))
		var want []float64
		for q := range count {
			whole, fraction := math.Modf(float64(q*(len(sorted)-1)) / float64(count-1))
			below, above := sorted[int(whole)], sorted[min(int(whole)+1, len(sorted)-1)]
			want = append(want, below+fraction*(above-below))
		}
		if got := quantileKnots(values, count); !floats.EqualApprox(got, slices.Compact(want), 1e-12) {
			t.Fatalf("trial %d: knots %v, want %v", trial, got, want)
		}
	}
}

func TestBlockProductsMatchWholeBases(t *testing.T) {
	const n = 2*blockRows + 7
	views, order := smooth(n, 3), numeric.NewRand(1, "order", 0).Perm(n)
	views[0].SetCol(1, make([]float64, n))
	views[1].SetCol(2, make([]float64, n))
	for _, knots := range []int{2, 5, 2 * sparseFrom} {
		a, b := must(prepare(t.Context(), views[0], knots)), must(prepare(t.Context(), views[1], knots))
		fa, fb := centred(a.wholeBasis()), centred(b.wholeBasis())
		near(t, "Gram", must(gram(t.Context(), a)), numeric.Mul(fa.T(), fa), 1e-10)
		got := must(crossProduct(t.Context(), ordered{a, nil}, ordered{b, order}))
		near(t, "cross-product", got, numeric.CrossProduct(fa, nil, fb, order), 1e-10)
	}
}

func centred(x *mat.Dense) *mat.Dense { return numeric.Centered(x, numeric.Means(x)) }
