package resample

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Wedderburn's formula is C - Cv (u'Cv)^-1 u'C, for any weights u and v.
func TestDeflatingReducesTheCrossProductsRank(t *testing.T) {
	for seed := range uint64(10) {
		k := 1 + int(seed)%3
		x, y, u, v := noise(seed, 30, 5), noise(seed+100, 30, 6), noise(seed+200, 5, k), noise(seed+300, 6, k)
		first, second := must(NewConfounds(numeric.Mul(x, u))), must(NewConfounds(numeric.Mul(y, v)))
		got := numeric.Mul(must(second.Deflate(x, first)).T(), must(first.Deflate(y, second)))

		want := numeric.Mul(numeric.Centered(x, numeric.Means(x)).T(), y)
		left := numeric.Mul(u.T(), want)
		var solved mat.Dense
		if err := solved.Solve(numeric.Mul(left, v), left); err != nil {
			t.Fatal(err)
		}
		want.Sub(want, numeric.Mul(numeric.Mul(want, v), &solved))
		if !mat.EqualApprox(got, want, 1e-9) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestDeflatingByOneFeatureLeavesItExactlyZero(t *testing.T) {
	x := noise(0, 20, 3)
	own, other := must(NewConfounds(mat.DenseCopyOf(x.Slice(0, 20, 1, 2)))), must(NewConfounds(noise(1, 20, 1)))
	if norms := numeric.Norms(must(other.Deflate(x, own)), make([]float64, 3)); norms[1] != 0 || norms[0] < 1 {
		t.Errorf("the residuals' norms are %v", norms)
	}
}
