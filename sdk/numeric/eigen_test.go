package numeric

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func normalDraws(r *rand.Rand, n, p int) *mat.Dense {
	x := mat.NewDense(n, p, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return r.NormFloat64() }, x)
	return x
}

func orthonormalDraws(r *rand.Rand, n, k int) *mat.Dense {
	var svd mat.SVD
	svd.Factorize(normalDraws(r, n, k), mat.SVDThin)
	var u mat.Dense
	svd.UTo(&u)
	return &u
}

func timesDiagonal(x *mat.Dense, values []float64) *mat.Dense {
	scaled := mat.DenseCopyOf(x)
	ScaleColumns(scaled, values)
	return scaled
}

// expectWithin fails unless every entry of got is within tolerance of want's.
func expectWithin(t *testing.T, what string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	var difference mat.Dense
	difference.Sub(got, want)
	if worst := largestMagnitude(difference.RawMatrix().Data); math.IsNaN(worst) || worst > tolerance {
		t.Errorf("%s: off by %g, want at most %g", what, worst, tolerance)
	}
}

func expectOrthonormal(t *testing.T, what string, x *mat.Dense, tolerance float64) {
	t.Helper()
	_, k := x.Dims()
	expectWithin(t, what+" orthonormal", Mul(x.T(), x), mat.NewDiagDense(k, slices.Repeat([]float64{1}, k)), tolerance)
}

func asColumn(values []float64) mat.Matrix { return mat.NewVecDense(len(values), values) }

// hardSymmetric returns matrices of order n that trouble eigensolvers.
func hardSymmetric(n int) map[string]*mat.SymDense {
	r := NewRand(1, "symmetric", n)
	rotation, matrices := orthonormalDraws(r, n, n), map[string]*mat.SymDense{}
	for name, value := range map[string]func(i float64) float64{
		"zero":      func(float64) float64 { return 0 },
		"identity":  func(float64) float64 { return 1 },
		"negative":  func(i float64) float64 { return -1 - i },
		"triples":   func(i float64) float64 { return -math.Floor(i / 3) },
		"clustered": func(i float64) float64 { return 1/(1+math.Floor(i/4)) + 1e-14*i },
		"rank two":  func(i float64) float64 { return max(0, 2-i) },
		"graded":    func(i float64) float64 { return math.Pow(0.1, i) },
		"huge":      func(i float64) float64 { return 1e200 * math.Sin(i) },
		"tiny":      func(i float64) float64 { return 1e-200 * math.Cos(i) },
	} {
		values := make([]float64, n)
		for i := range values {
			values[i] = value(float64(i))
		}
		matrices[name] = mat.NewSymDense(n, Mul(timesDiagonal(rotation, values), rotation.T()).RawMatrix().Data)
	}
	diagonal, glued := mat.NewSymDense(n, nil), mat.NewSymDense(n, nil)
	for i := range n {
		diagonal.SetSym(i, i, float64(i%4))
		glued.SetSym(i, i, math.Abs(float64(i%21-10)))
		if i%21 > 0 {
			glued.SetSym(i-1, i, 1)
		} else if i > 0 {
			glued.SetSym(i-1, i, 1e-12)
		}
	}
	matrices["diagonal"], matrices["glued Wilkinson"] = diagonal, glued
	matrices["random"] = mat.NewSymDense(n, normalDraws(r, n, n).RawMatrix().Data) // the lower triangle is junk
	return matrices
}

func productWith(a mat.Matrix) func(dst, x []float64) {
	return func(dst, x []float64) { mat.NewVecDense(len(dst), dst).MulVec(a, mat.NewVecDense(len(x), x)) }
}

func TestTopEigenMatchesGonum(t *testing.T) {
	for _, n := range []int{1, 2, 3, 10, 33, 130} {
		for name, a := range hardSymmetric(n) {
			var reference mat.EigenSym
			if !reference.Factorize(a, true) { // without vectors, gonum panics at extreme scales
				t.Fatal("gonum failed on", name)
			}
			want := reference.Values(nil)
			slices.Reverse(want)
			norm := largestMagnitude(want)
			check := func(solver string, tolerance float64, values []float64, vectors *mat.Dense, err error) {
				what := fmt.Sprintf("%s, %s, order %d, k %d", solver, name, n, len(values))
				if err != nil {
					t.Fatal(what, err)
				}
				expectWithin(t, what+": values", asColumn(values), asColumn(want[:len(values)]), tolerance*norm)
				expectWithin(t, what+": residual", Mul(a, vectors), timesDiagonal(vectors, values), tolerance*norm)
				expectOrthonormal(t, what, vectors, tolerance)
			}
			for _, k := range []int{1, min(n, 5), (n + 1) / 2, n} {
				// The direct method is good to a few n roundoffs; Lanczos stops at 1e-12.
				values, vectors, err := TopEigen(a, k)
				check("TopEigen", 1e-13, values, vectors, err)
				values, vectors, err = TopEigenOf(t.Context(), productWith(a), n, k)
				check("TopEigenOf", 3e-12, values, vectors, err)
			}
		}
	}
}

// Spectra with random clusters, gaps and scales reach every kind of deflation.
func TestWholeSpectraAreAccurate(t *testing.T) {
	for seed := range 150 {
		r := NewRand(2, "spectra", seed)
		n := 25 + r.IntN(120)
		want := make([]float64, n)
		for i := 1; i < n; i++ {
			want[i] = want[i-1] - math.Pow(10, -float64(r.IntN(1+seed%18)))*float64(r.IntN(1+seed%5))*r.Float64()
		}
		floats.AddConst(1-want[seed%n], want)
		rotation := orthonormalDraws(r, n, n)
		a := mat.NewSymDense(n, Mul(timesDiagonal(rotation, want), rotation.T()).RawMatrix().Data)
		values, vectors, err := TopEigen(a, n)
		if err != nil {
			t.Fatal(seed, err)
		}
		what, tolerance := fmt.Sprint("seed ", seed), 2e-14*largestMagnitude(want)
		expectWithin(t, what+": values", asColumn(values), asColumn(want), tolerance)
		expectWithin(t, what+": residual", Mul(a, vectors), timesDiagonal(vectors, values), tolerance)
		expectOrthonormal(t, what, vectors, 2e-14)
	}
}

func TestLargeEigenproblemKeepsRepeatedValues(t *testing.T) {
	const n = 800
	planted, want := orthonormalDraws(NewRand(1, "large", 0), n, 6), []float64{3, 3, 3, 2, 2, 1}
	a := mat.NewSymDense(n, Mul(timesDiagonal(planted, want), planted.T()).RawMatrix().Data)
	values, vectors, err := TopEigen(a, 5)
	if err != nil {
		t.Fatal(err)
	}
	expectWithin(t, "values", asColumn(values), asColumn(want[:5]), 1e-11)
	expectWithin(t, "residual", Mul(a, vectors), timesDiagonal(vectors, values), 1e-11)
	expectOrthonormal(t, "vectors", vectors, 1e-11)
}

// A diagonal operator keeps copies of an eigenvalue from surfacing through rounding.
func TestLanczosFindsEveryCopyAndRepeatsItself(t *testing.T) {
	spectrum := floats.Span(make([]float64, 2000), -5, 1)
	want := []float64{2, 2, 2, 2, 1.5}
	copy(spectrum, append(want, 1.4, 1.3, 1.2))
	apply := func(dst, x []float64) { floats.MulTo(dst, spectrum, x) }
	values, vectors, err := TopEigenOf(t.Context(), apply, len(spectrum), 5)
	if err != nil {
		t.Fatal(err)
	}
	expectWithin(t, "values", asColumn(values), asColumn(want), 1e-11)
	expectOrthonormal(t, "vectors", vectors, 1e-11)
	if _, again, err := TopEigenOf(t.Context(), apply, len(spectrum), 5); err != nil || !mat.Equal(vectors, again) {
		t.Error("a second run differs", err)
	}
}

func TestSolversRefuseBadInput(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, n := range []int{3, 120} {
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			x := mat.NewDense(n, n, nil)
			x.Set(1, 2, bad)
			_, _, eigen := TopEigen(mat.NewSymDense(n, x.RawMatrix().Data), 1)
			_, _, operator := TopEigenOf(t.Context(), productWith(x), n, 1)
			_, _, _, svd := TopSVD(x, 1)
			_, tall := NewBasis(x, true)
			_, wide := NewBasis(rowRange(x, 0, 2), false)
			for i, err := range []error{eigen, operator, svd, tall, wide} {
				if !errors.Is(err, errNotFinite) {
					t.Errorf("solver %d on %g, order %d: got %v", i, bad, n, err)
				}
			}
		}
		zero := mat.NewSymDense(n, nil)
		if _, _, err := TopEigen(zero, n+1); err == nil {
			t.Error("accepted k above the order")
		}
		if _, _, err := TopEigenOf(cancelled, productWith(zero), n, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: got %v", err)
		}
	}
}

func BenchmarkTopEigen(b *testing.B) {
	for _, size := range [][2]int{{76, 5}, {76, 76}, {240, 240}, {480, 5}, {480, 480}, {1500, 1500}, {1500, 5}} {
		n, k := size[0], size[1]
		a := Gram(normalDraws(NewRand(1, "benchmark", n), 2*n, n), nil)
		b.Run(fmt.Sprintf("%d/k=%d", n, k), func(b *testing.B) {
			for b.Loop() {
				if _, _, err := TopEigen(a, k); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprintf("%d/k=%d/operator", n, k), func(b *testing.B) {
			for b.Loop() {
				if _, _, err := TopEigenOf(b.Context(), productWith(a), n, k); err != nil {
					b.Fatal(err)
				}
			}
		})
		if n > 500 || k == n {
			continue
		}
		b.Run(fmt.Sprintf("%d/gonum", n), func(b *testing.B) {
			for b.Loop() {
				new(mat.EigenSym).Factorize(a, true)
			}
		})
	}
}
