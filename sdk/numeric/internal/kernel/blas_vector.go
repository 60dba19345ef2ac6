package kernel

import (
	"sync"

	"gonum.org/v1/gonum/blas"
)

// Ddot returns x'y.
func (impl BLAS) Ddot(n int, x []float64, incX int, y []float64, incY int) float64 {
	if !contiguous(n, x, incX) || !contiguous(n, y, incY) {
		return impl.Implementation.Ddot(n, x, incX, y, incY)
	}
	return dot(x[:n], y[:n])
}

// Daxpy adds alpha x to y.
func (impl BLAS) Daxpy(n int, alpha float64, x []float64, incX int, y []float64, incY int) {
	if alpha == 0 || !contiguous(n, x, incX) || !contiguous(n, y, incY) {
		impl.Implementation.Daxpy(n, alpha, x, incX, y, incY)
		return
	}
	axpy(y[:n], alpha, x[:n])
}

// Drot sets x and y to cx + sy and cy - sx.
func (impl BLAS) Drot(n int, x []float64, incX int, y []float64, incY int, c, s float64) {
	if !contiguous(n, x, incX) || !contiguous(n, y, incY) {
		impl.Implementation.Drot(n, x, incX, y, incY, c, s)
		return
	}
	rotate(x[:n], y[:n], c, s)
}

// Dgemv sets y to alpha op(A) x + beta y.
func (impl BLAS) Dgemv(tA blas.Transpose, m, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	lenX, lenY := m, n
	if tA == blas.NoTrans {
		lenX, lenY = n, m
	}
	if alpha == 0 || !isTranspose(tA) || !fits(m, n, a, lda) || !fits(lenX, 1, x, incX) || !fits(lenY, 1, y, incY) {
		impl.Implementation.Dgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
		return
	}
	in, out := gather(lenX, x, incX), gather(lenY, y, incY)
	scale(out.values, beta)
	// Each core takes a range of the result, whose entries do not depend on one another.
	const perCore = 1 << 18
	if parts := 1 + borrow(m*n/perCore-1); parts == 1 {
		addMatrixVector(tA, span{0, lenY}, alpha, a, lda, in.values, out.values)
	} else {
		spread(parts-1, parts, func(_, share int) {
			addMatrixVector(tA, span{share * lenY / parts, (share + 1) * lenY / parts}, alpha, a, lda, in.values, out.values)
		})
	}
	in.release()
	out.scatter(y, incY)
}

// addMatrixVector adds alpha op(A) x to some entries of y.
func addMatrixVector(tA blas.Transpose, own span, alpha float64, a []float64, lda int, x, y []float64) {
	if tA == blas.NoTrans {
		for i := own.from; i < own.to; i++ {
			y[i] += float64(alpha * dot(a[i*lda:][:len(x)], x))
		}
		return
	}
	for i, factor := range x {
		axpy(y[own.from:own.to], alpha*factor, a[i*lda:][own.from:own.to])
	}
}

// Dsymv sets y to alpha A x + beta y, reading one triangle of A.
func (impl BLAS) Dsymv(ul blas.Uplo, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	part := triangle(ul)
	if alpha == 0 || part == Whole || !fits(n, n, a, lda) || !fits(n, 1, x, incX) || !fits(n, 1, y, incY) {
		impl.Implementation.Dsymv(ul, n, alpha, a, lda, x, incX, beta, y, incY)
		return
	}
	in, out := gather(n, x, incX), gather(n, y, incY)
	scale(out.values, beta)
	for i := range n {
		row, from, to := a[i*lda:], 0, i
		if part == Upper {
			from, to = i+1, n
		}
		sum := dot(row[from:to], in.values[from:to]) + float64(row[i]*in.values[i])
		axpy(out.values[from:to], alpha*in.values[i], row[from:to])
		out.values[i] += float64(alpha * sum)
	}
	in.release()
	out.scatter(y, incY)
}

// Dger adds alpha x y' to A.
func (impl BLAS) Dger(m, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	if alpha == 0 || !fits(m, n, a, lda) || !fits(m, 1, x, incX) || !fits(n, 1, y, incY) {
		impl.Implementation.Dger(m, n, alpha, x, incX, y, incY, a, lda)
		return
	}
	right := gather(n, y, incY)
	for i := range m {
		axpy(a[i*lda:][:n], alpha*x[i*incX], right.values)
	}
	right.release()
}

// Dsyr2 adds alpha (x y' + y x') to a triangle of A.
func (impl BLAS) Dsyr2(ul blas.Uplo, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	part := triangle(ul)
	if alpha == 0 || part == Whole || !fits(n, n, a, lda) || !fits(n, 1, x, incX) || !fits(n, 1, y, incY) {
		impl.Implementation.Dsyr2(ul, n, alpha, x, incX, y, incY, a, lda)
		return
	}
	u, v := gather(n, x, incX), gather(n, y, incY)
	for i := range n {
		from, to := part.columns(i, n)
		row := a[i*lda+from : i*lda+to]
		axpy(row, alpha*u.values[i], v.values[from:to])
		axpy(row, alpha*v.values[i], u.values[from:to])
	}
	u.release()
	v.release()
}

func contiguous(n int, x []float64, inc int) bool { return inc == 1 && n > 0 && len(x) >= n }

// gathered is a vector at unit stride. LAPACK's vectors are mostly columns of
// a matrix, and beside a matrix-vector product copying one costs little.
type gathered struct {
	values []float64
	buffer *[]float64 // nil if values is the original
}

var gatherBuffers = sync.Pool{New: func() any { return new([]float64) }}

func gather(n int, x []float64, inc int) gathered {
	if inc == 1 {
		return gathered{values: x[:n]}
	}
	buffer := gatherBuffers.Get().(*[]float64)
	if len(*buffer) < n {
		*buffer = make([]float64, 2*n) // LAPACK's lengths often rise one by one
	}
	values := (*buffer)[:n]
	for i := range values {
		values[i] = x[i*inc]
	}
	return gathered{values, buffer}
}

// scatter writes the values back to where they came from, and releases them.
func (g gathered) scatter(dst []float64, inc int) {
	if g.buffer != nil {
		for i, v := range g.values {
			dst[i*inc] = v
		}
	}
	g.release()
}

func (g gathered) release() {
	if g.buffer != nil {
		gatherBuffers.Put(g.buffer)
	}
}
