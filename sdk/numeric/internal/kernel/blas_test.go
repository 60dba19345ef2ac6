package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// draws makes seeded arguments. They are misaligned, and end where their data
// does; gaps hold NaN, which shows if they are read.
type draws struct{ *rand.Rand }

func newDraws(seed int) draws { return draws{rand.New(rand.NewPCG(uint64(seed), 0))} }

func pick[T any](d draws, options ...T) T { return options[d.IntN(len(options))] }

func (d draws) size() int { return 1 + d.IntN(pick(d, 4, 14, 14, 40, 40, 300)) }

func (d draws) scalar() float64 { return pick(d, 0, 1, 1, -1, 0.7, -0.3) }

func (d draws) matrix(rows, cols int) (data []float64, stride int) {
	stride = cols + pick(d, 0, 0, 1, 3)
	shift := d.IntN(4)
	data = make([]float64, shift+(rows-1)*stride+cols)[shift:]
	for i := range data {
		data[i] = math.NaN()
		if i%stride < cols {
			data[i] = 2*d.Float64() - 1
		}
	}
	return data, stride
}

func (d draws) factor(t blas.Transpose, rows, cols int) (data []float64, stride int) {
	if t == blas.NoTrans {
		return d.matrix(rows, cols)
	}
	return d.matrix(cols, rows)
}

func (d draws) transpose() blas.Transpose { return pick(d, blas.NoTrans, blas.Trans) }

func (d draws) uplo() blas.Uplo { return pick(d, blas.Upper, blas.Lower) }

// routines call each replaced routine on drawn arguments, and return its output.
var routines = map[string]func(blas.Float64, draws) []float64{
	"Dgemm": func(impl blas.Float64, d draws) []float64 {
		m, n, k, tA, tB := d.size(), d.size(), d.size(), d.transpose(), d.transpose()
		a, lda := d.factor(tA, m, k)
		b, ldb := d.factor(tB, k, n)
		c, ldc := d.matrix(m, n)
		c[0] = pick(d, c[0], math.NaN()) // a beta of zero must discard it
		impl.Dgemm(tA, tB, m, n, k, d.scalar(), a, lda, b, ldb, d.scalar(), c, ldc)
		return c
	},
	"Dsyrk": func(impl blas.Float64, d draws) []float64 {
		n, k, t := d.size(), d.size(), d.transpose()
		a, lda := d.factor(t, n, k)
		c, ldc := d.matrix(n, n)
		impl.Dsyrk(d.uplo(), t, n, k, d.scalar(), a, lda, d.scalar(), c, ldc)
		return c
	},
	"Dsyr2k": func(impl blas.Float64, d draws) []float64 {
		n, k, t := d.size(), d.size(), d.transpose()
		a, lda := d.factor(t, n, k)
		b, ldb := d.factor(t, n, k)
		c, ldc := d.matrix(n, n)
		impl.Dsyr2k(d.uplo(), t, n, k, d.scalar(), a, lda, b, ldb, d.scalar(), c, ldc)
		return c
	},
	"Ddot, Daxpy, Drot": func(impl blas.Float64, d draws) []float64 {
		n := d.size()
		x, incX := d.matrix(n, 1)
		y, incY := d.matrix(n, 1)
		product := impl.Ddot(n, x, incX, y, incY)
		impl.Daxpy(n, d.scalar(), x, incX, y, incY)
		impl.Drot(n, x, incX, y, incY, 0.6, -0.8)
		return slices.Concat(x, y, []float64{product})
	},
	"Dgemv, Dger": func(impl blas.Float64, d draws) []float64 {
		m, n, t := d.size(), d.size(), d.transpose()
		a, lda := d.factor(t, m, n)
		x, incX := d.matrix(n, 1)
		y, incY := d.matrix(m, 1)
		u, incU, v, incV := y, incY, x, incX
		if t == blas.Trans {
			m, n, u, incU, v, incV = n, m, x, incX, y, incY
		}
		impl.Dger(m, n, d.scalar(), u, incU, v, incV, a, lda)
		impl.Dgemv(t, m, n, pick(d, 1, -0.3), a, lda, x, incX, d.scalar(), y, incY)
		return slices.Concat(a, x, y)
	},
	"Dsymv, Dsyr2": func(impl blas.Float64, d draws) []float64 {
		n, ul := d.size(), d.uplo()
		a, lda := d.matrix(n, n)
		x, incX := d.matrix(n, 1)
		y, incY := d.matrix(n, 1)
		impl.Dsyr2(ul, n, d.scalar(), x, incX, y, incY, a, lda)
		impl.Dsymv(ul, n, d.scalar(), a, lda, x, incX, d.scalar(), y, incY)
		return slices.Concat(a, x, y)
	},
}

const trials = 150

// agree compares to a tolerance; a tolerance of zero compares bits.
func agree(t *testing.T, label string, got, want []float64, tolerance float64) {
	t.Helper()
	for i, w := range want {
		g := got[i]
		near := tolerance > 0 && math.Abs(g-w) <= tolerance
		if !near && math.Float64bits(g) != math.Float64bits(w) && (!math.IsNaN(g) || !math.IsNaN(w)) {
			t.Fatalf("%s: entry %d is %v, want %v", label, i, g, w)
		}
	}
}

func TestRoutinesMatchGonum(t *testing.T) {
	for name, call := range routines {
		for seed := range trials {
			// Up to 600 additions, each rounding a sum of about 100 at most.
			agree(t, fmt.Sprint(name, " seed ", seed), call(BLAS{}, newDraws(seed)), call(gonum.Implementation{}, newDraws(seed)), 1e-11)
		}
	}
}

func TestInvalidCallsPanicAsInGonum(t *testing.T) {
	v := make([]float64, 4)
	for i, call := range []func(blas.Float64){
		func(b blas.Float64) { b.Dgemm(blas.NoTrans, blas.Trans, 2, 2, 2, 1, v[:3], 2, v, 2, 0, v, 2) },
		func(b blas.Float64) { b.Dgemm('?', blas.Trans, 2, 2, 2, 1, v, 2, v, 2, 0, v, 2) },
		func(b blas.Float64) { b.Dsyrk(blas.All, blas.Trans, 2, 2, 1, v, 2, 0, v, 2) },
		func(b blas.Float64) { b.Dgemv(blas.Trans, 2, 2, 1, v, 2, v, 0, 0, v, 1) },
		func(b blas.Float64) { b.Ddot(4, v[:3], 1, v, 1) },
	} {
		message := func(b blas.Float64) (message any) {
			defer func() { message = recover() }()
			call(b)
			return nil
		}
		if got, want := message(BLAS{}), message(gonum.Implementation{}); got == nil || got != want {
			t.Errorf("call %d: panic %v, want %v", i, got, want)
		}
	}
}
