package kernel

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
)

// BLAS is gonum's BLAS with its busiest routines replaced. Empty and invalid
// calls go to gonum's, and so return or panic just as they do there.
type BLAS struct{ gonum.Implementation }

// Dgemm sets C to alpha op(A) op(B) + beta C.
func (impl BLAS) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	left := Operand{Data: a, Stride: lda, SumRows: tA != blas.NoTrans}
	right := Operand{Data: b, Stride: ldb, SumRows: tB == blas.NoTrans}
	if alpha == 0 || !isTranspose(tA) || !isTranspose(tB) || !left.holds(m, k) || !right.holds(n, k) || !fits(m, n, c, ldc) {
		impl.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	scalePart(Whole, m, n, beta, c, ldc)
	AddProduct(Whole, m, n, k, alpha, left, right, c, ldc)
}

// Dsyrk sets a triangle of C to alpha op(A) op(A)' + beta C.
func (impl BLAS) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	part, factor := triangle(ul), Operand{Data: a, Stride: lda, SumRows: tA != blas.NoTrans}
	if alpha == 0 || part == Whole || !isTranspose(tA) || !factor.holds(n, k) || !fits(n, n, c, ldc) {
		impl.Implementation.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
		return
	}
	scalePart(part, n, n, beta, c, ldc)
	AddProduct(part, n, n, k, alpha, factor, factor, c, ldc)
}

// Dsyr2k sets a triangle of C to alpha (op(A) op(B)' + op(B) op(A)') + beta C.
func (impl BLAS) Dsyr2k(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	part := triangle(ul)
	left := Operand{Data: a, Stride: lda, SumRows: tA != blas.NoTrans}
	right := Operand{Data: b, Stride: ldb, SumRows: left.SumRows}
	if alpha == 0 || part == Whole || !isTranspose(tA) || !left.holds(n, k) || !right.holds(n, k) || !fits(n, n, c, ldc) {
		impl.Implementation.Dsyr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	scalePart(part, n, n, beta, c, ldc)
	AddProduct(part, n, n, k, alpha, left, right, c, ldc)
	AddProduct(part, n, n, k, alpha, right, left, c, ldc)
}

func isTranspose(t blas.Transpose) bool {
	return t == blas.NoTrans || t == blas.Trans || t == blas.ConjTrans
}

// triangle returns Whole for a value that names no triangle.
func triangle(ul blas.Uplo) Part {
	switch ul {
	case blas.Upper:
		return Upper
	case blas.Lower:
		return Lower
	default:
		return Whole
	}
}

func scalePart(part Part, m, n int, beta float64, c []float64, stride int) {
	if part == Whole && stride == n {
		scale(c[:m*n], beta)
		return
	}
	for i := range m {
		from, to := part.columns(i, n)
		scale(c[i*stride+from:i*stride+to], beta)
	}
}

// scale follows BLAS: a beta of zero discards the values, even NaNs.
func scale(values []float64, beta float64) {
	if beta == 0 {
		clear(values)
	} else if beta != 1 {
		floats.Scale(beta, values)
	}
}
