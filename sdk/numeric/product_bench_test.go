package numeric

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

// benchmarkBest reports the fastest call on one core, which other load on the
// machine disturbs far less than it does the mean.
func benchmarkBest(b *testing.B, name string, flops int, call func()) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		best := time.Hour
		for b.Loop() {
			start := time.Now()
			call()
			best = min(best, time.Since(start))
		}
		b.ReportMetric(float64(best), "best-ns")
		if flops > 0 {
			b.ReportMetric(float64(flops)/float64(best), "GFLOP/s")
		}
	})
}

func BenchmarkBLAS(b *testing.B) {
	const n, p = 4000, 480
	x, y := mat.DenseCopyOf(noiseAround(0, n, p)), mat.DenseCopyOf(noiseAround(1, n, p))
	left, right, c := x.RawMatrix().Data, y.RawMatrix().Data, make([]float64, p*p)
	gram := Gram(x, nil)
	defer blas64.Use(blas64.Implementation())
	for _, impl := range []blas.Float64{gonum.Implementation{}, kernel.BLAS{}} {
		blas64.Use(impl)
		run := func(name string, flops int, call func()) {
			benchmarkBest(b, fmt.Sprintf("%s/%T", name, impl), flops, call)
		}
		run("GEMM", 2*n*p*p, func() { impl.Dgemm(blas.Trans, blas.NoTrans, p, p, n, 1, left, p, right, p, 0, c, p) })
		run("GEMM10", 2000, func() { impl.Dgemm(blas.NoTrans, blas.NoTrans, 10, 10, 10, 1, left, 10, right, 10, 0, c, 10) })
		run("SYRK", n*p*p, func() { impl.Dsyrk(blas.Upper, blas.Trans, p, n, 1, left, p, 0, c, p) })
		run("GEMV", 2*p*p, func() { impl.Dgemv(blas.NoTrans, p, p, 1, left, p, right, 1, 0, c, 1) })
		run("GEMVTransposed", 2*p*p, func() { impl.Dgemv(blas.Trans, p, p, 1, left, p, right, 1, 0, c, 1) })
		run("Cholesky", 0, func() { new(mat.Cholesky).Factorize(gram) })
		run("Eigenvalues", 0, func() { new(mat.EigenSym).Factorize(gram, false) })
		run("Eigenvectors", 0, func() { new(mat.EigenSym).Factorize(gram, true) })
	}
}

func BenchmarkProducts(b *testing.B) {
	const n, p, q = 2000, 240, 76
	x, y := mat.DenseCopyOf(noiseAround(1, n, p)), mat.DenseCopyOf(noiseAround(0, n, q))
	means, order := Means(x), NewRand(0, "order", 0).Perm(n)
	benchmarkBest(b, "CrossProduct", 2*n*p*q, func() { CrossProduct(x, nil, y, order) })
	benchmarkBest(b, "Gram", n*p*p, func() { Gram(x, means) })
	wide := noiseAround(1, p, n)
	wideMeans := Means(wide)
	benchmarkBest(b, "RowGram", n*p*p, func() { RowGram(wide, wideMeans) })
	for _, k := range []int{1, 5, 10} {
		w, z := noiseAround(0, p, k), noiseAround(0, n, k)
		benchmarkBest(b, fmt.Sprint("CenteredMul/k=", k), 2*n*p*k, func() { CenteredMul(x, means, w) })
		benchmarkBest(b, fmt.Sprint("CenteredCross/k=", k), 2*n*p*k, func() { CenteredCross(x, means, z) })
	}
}

func BenchmarkColumnStatistics(b *testing.B) {
	x, u, v := noiseAround(1, 2000, 240), noiseAround(0, 2000, 5), noiseAround(1, 2000, 5)
	means := Means(x)
	benchmarkBest(b, "Means", 0, func() { Means(x) })
	benchmarkBest(b, "Norms", 0, func() { Norms(x, means) })
	benchmarkBest(b, "ColumnCorrelations", 0, func() { ColumnCorrelations(u, v) })
	benchmarkBest(b, "Loadings", 0, func() { Loadings(x, u) })
}
