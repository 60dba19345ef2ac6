package numeric

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestDavidsonMatchesGonumUnderAStretchedDiagonal(t *testing.T) {
	const half, k = 100, 4
	// Two copies of one block repeat every eigenvalue.
	for _, copies := range []int{1, 2} {
		rng := NewRand(1, "stretched", 0)
		a := mat.NewSymDense(copies*half, nil)
		preconditioner := make([]float64, copies*half)
		for i := range half {
			penalty := math.Pow(10, 7*float64(i)/half-2)
			for j := i; j < half; j++ {
				v := rng.NormFloat64() / 10
				if j == i {
					v = 1 - penalty
				}
				for c := range copies {
					a.SetSym(c*half+i, c*half+j, v)
					preconditioner[c*half+i] = 1 / (1 + penalty)
				}
			}
		}
		var eigen mat.EigenSym
		eigen.Factorize(a, false)
		want := eigen.Values(nil)
		values, rows := davidson(a, k, preconditioner, 200)
		if rows == nil {
			t.Fatal("no convergence")
		}
		for d, value := range values {
			if math.Abs(value-want[len(want)-1-d]) > 1e-9 {
				t.Errorf("eigenvalue %d is %v, want %v", d, value, want[len(want)-1-d])
			}
		}
		if !mat.EqualApprox(Mul(rows, a), ScaleRows(mat.DenseCopyOf(rows), values), 1e-6) ||
			!mat.EqualApprox(Mul(rows, rows.T()), mat.NewDiagDense(k, []float64{1, 1, 1, 1}), 1e-12) {
			t.Error("the rows are not orthonormal eigenvectors")
		}
		if _, rows := davidson(a, k, preconditioner, 2); rows != nil {
			t.Error("two steps gave an answer")
		}
	}
}
