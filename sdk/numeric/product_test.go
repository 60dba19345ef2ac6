package numeric

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

// noiseAround returns seeded normal entries in a view of a wider matrix.
func noiseAround(centre float64, rows, cols int) *mat.Dense {
	random, data := NewRand(uint64(rows), "noise", cols), make([]float64, rows*(cols+1))
	for i := range data {
		data[i] = centre + random.NormFloat64()
	}
	return mat.NewDense(rows, cols+1, data).Slice(0, rows, 1, cols+1).(*mat.Dense)
}

func schoolProduct(a, b mat.Matrix) *mat.Dense {
	m, k := a.Dims()
	_, n := b.Dims()
	product := mat.NewDense(m, n, nil)
	product.Apply(func(i, j int, sum float64) float64 {
		for l := range k {
			sum += a.At(i, l) * b.At(l, j)
		}
		return sum
	}, product)
	return product
}

func TestProductsMatchTheirDefinitions(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {10, 10, 10}, {270, 29, 5}, {17, 300, 14}} {
		n, p, k := shape[0], shape[1], shape[2]
		// Subtracting products of means this large would leave no correct digit.
		x, w, z := noiseAround(1e8, n, p), noiseAround(0, p, k), noiseAround(0, n, k)
		means := Means(x)
		c := Centered(x, means)
		order := NewRand(0, "order", n).Perm(n)
		resample := []int{n - 1, 0, n - 1}
		stored := func(s *mat.SymDense) mat.Matrix {
			return mat.NewDense(s.SymmetricDim(), s.SymmetricDim(), s.RawSymmetric().Data)
		}
		for name, pair := range map[string][2]mat.Matrix{
			"Mul":             {Mul(c.T(), z), schoolProduct(c.T(), z)},
			"symmetric Mul":   {Mul(Gram(c, nil), w), schoolProduct(Gram(c, nil), w)},
			"CrossProduct":    {CrossProduct(c, nil, z, order), schoolProduct(c.T(), Rows(z, order))},
			"resampled cross": {CrossProduct(c, resample, z, resample), schoolProduct(Rows(c, resample).T(), Rows(z, resample))},
			"Gram":            {stored(Gram(x, means)), schoolProduct(c.T(), c)},
			"RowGram":         {stored(RowGram(x, means)), schoolProduct(c, c.T())},
			"CenteredMul":     {CenteredMul(x, means, w), schoolProduct(c, w)},
			"CenteredCross":   {CenteredCross(x, means, z), schoolProduct(c.T(), z)},
		} {
			// Up to 300 roundings of sums in the hundreds.
			if !mat.EqualApprox(pair[0], pair[1], 1e-11) {
				t.Errorf("%s is wrong for shape %v", name, shape)
			}
		}
	}
}

func TestARowScoresTheSameAloneAndInABatch(t *testing.T) {
	for _, k := range []int{1, 5, 19} {
		x, w := noiseAround(3, 23, 300), noiseAround(0, 300, k)
		means := Means(x)
		batch := CenteredMul(x, means, w)
		for i := range 23 {
			if alone := CenteredMul(Rows(x, []int{i}), means, w); !slices.Equal(alone.RawRowView(0), batch.RawRowView(i)) {
				t.Errorf("row %d differs with %d dimensions", i, k)
			}
		}
	}
}

func TestDotAndAxpy(t *testing.T) {
	x, y := []float64{1, 2, 3, 4, 5}, []float64{2, 0, -1, 1, 3}
	if got := Dot(x, y); got != 18 {
		t.Errorf("Dot = %v, want 18", got)
	}
	if Axpy(y, 2, x); !slices.Equal(y, []float64{4, 4, 5, 9, 13}) {
		t.Errorf("Axpy gave %v", y)
	}
}

func TestProductsRefuseWrongShapes(t *testing.T) {
	// A view's data runs on into rows that are not its own.
	x := noiseAround(0, 6, 3).Slice(0, 4, 0, 3).(*mat.Dense)
	for name, call := range map[string]func(){
		"lengths": func() { Dot(make([]float64, 2), make([]float64, 3)) },
		"inner":   func() { CenteredMul(x, nil, x) },
		"means":   func() { Gram(x, make([]float64, 2)) },
		"orders":  func() { CrossProduct(x, []int{0}, x, nil) },
		"row":     func() { CrossProduct(x, []int{4}, x, []int{0}) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if _, ok := recover().(mat.Error); !ok {
					t.Error("no panic with a mat.Error")
				}
			}()
			call()
		})
	}
}

type countingBLAS struct {
	kernel.BLAS
	calls *int
}

func (c countingBLAS) Dsyrk(ul blas.Uplo, t blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, dst []float64, ldc int) {
	*c.calls++
	c.BLAS.Dsyrk(ul, t, n, k, alpha, a, lda, beta, dst, ldc)
}

func TestLAPACKRunsOnTheKernels(t *testing.T) {
	registered, ok := blas64.Implementation().(kernel.BLAS)
	if !ok {
		t.Fatalf("gonum uses %T", blas64.Implementation())
	}
	var calls int
	blas64.Use(countingBLAS{registered, &calls})
	defer blas64.Use(registered)

	// Large enough for LAPACK's blocked algorithms.
	x := noiseAround(0, 300, 150)
	gram := Gram(x, nil)
	var (
		cholesky mat.Cholesky
		eigen    mat.EigenSym
		qr       mat.QR
		q, r     mat.Dense
	)
	if !cholesky.Factorize(gram) || !eigen.Factorize(gram, true) {
		t.Fatal("a factorisation failed")
	}
	if calls == 0 {
		t.Error("Cholesky bypassed the registered BLAS")
	}
	qr.Factorize(x)
	qr.QTo(&q)
	qr.RTo(&r)
	// Backward errors are about n roundings of the norm, which is under 1000.
	if !mat.EqualApprox(&cholesky, gram, 1e-10) || !mat.EqualApprox(&eigen, gram, 1e-10) || !mat.EqualApprox(Mul(&q, &r), x, 1e-10) {
		t.Error("the factors do not multiply back")
	}
}
