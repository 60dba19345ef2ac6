package kernel

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Kinds of kernel.
const (
	linear = "linear"
	poly   = "poly"
	rbf    = "rbf"
)

var kinds = []string{linear, poly, rbf}

// So many rows, and so many of their columns, meet the landmarks at a time.
const (
	blockRows    = 512
	blockColumns = 1024
)

var errOverflow = errors.New("the kernel's values are too large to hold; standardize the views, or lower gamma or degree")

// function is a kernel with its parameters.
type function struct {
	Kind         string
	Gamma, Coef0 float64
	Degree       int
}

// expansion maps a row x to K(x,U), its kernel values at the landmarks U.
type expansion struct {
	Kernel function
	Origin []float64
	// Landmarks are training rows, less Origin.
	Landmarks *mat.Dense
}

// products returns (x-origin)U', centring only some of x's columns at a time.
func (e *expansion) products(x *mat.Dense, origin []float64) *mat.Dense {
	n, p := x.Dims()
	count, _ := e.Landmarks.Dims()
	sum := mat.NewDense(n, count, nil)
	var centered mat.Dense
	for from := 0; from < p; from += blockColumns {
		to := min(p, from+blockColumns)
		centered.Reset()
		centered.ReuseAs(n, to-from)
		for i := range n {
			floats.SubTo(centered.RawRowView(i), x.RawRowView(i)[from:to], origin[from:to])
		}
		landmarks := e.Landmarks.Slice(0, count, from, to).(*mat.Dense)
		// The first block overwrites the sum, since reading new pages before writing them is slow.
		blas64.Gemm(blas.NoTrans, blas.Trans, 1, centered.RawMatrix(), landmarks.RawMatrix(), float64(min(from, 1)), sum.RawMatrix())
	}
	return sum
}

// at returns K(x-origin,U).
func (e *expansion) at(x *mat.Dense, origin []float64) *mat.Dense {
	values := e.products(x, origin)
	switch f := e.Kernel; f.Kind {
	case poly:
		values.Apply(func(_, _ int, product float64) float64 {
			return math.Pow(f.Gamma*product+f.Coef0, float64(f.Degree))
		}, values)
	case rbf:
		landmarkSquares := rowSquares(e.Landmarks)
		centered := make([]float64, len(origin))
		for i := range x.RawMatrix().Rows {
			floats.SubTo(centered, x.RawRowView(i), origin)
			square := numeric.Dot(centered, centered)
			row := values.RawRowView(i)
			for j, product := range row {
				squares := square + landmarkSquares[j]
				distance := squares - 2*product
				if distance < 1e-6*squares { // Cancellation has taken its digits.
					distance = squaredDistance(centered, e.Landmarks.RawRowView(j))
				}
				row[j] = math.Exp(-f.Gamma * distance)
			}
		}
	}
	return values
}

// gram returns K(U,U).
func (e *expansion) gram() (*mat.SymDense, error) {
	values := e.at(e.Landmarks, make([]float64, len(e.Origin)))
	if !numeric.Finite(values) {
		return nil, errOverflow
	}
	count, _ := values.Dims()
	return mat.NewSymDense(count, values.RawMatrix().Data), nil
}

// project hands each row of K(x,U)w to use. A row's bits do not depend on the other rows.
func (e *expansion) project(ctx context.Context, x, w *mat.Dense, use func(i int, row []float64)) error {
	return eachBlock(ctx, x, func(from int, block *mat.Dense) error {
		product := numeric.CenteredMul(e.at(block, e.Origin), nil, w)
		if !numeric.Finite(product) {
			return errOverflow
		}
		for i := range product.RawMatrix().Rows {
			use(from+i, product.RawRowView(i))
		}
		return nil
	})
}

// eachBlock visits x in runs of rows that share its storage.
func eachBlock(ctx context.Context, x *mat.Dense, visit func(from int, block *mat.Dense) error) error {
	n, p := x.Dims()
	for from := 0; from < n; from += blockRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(from, x.Slice(from, min(n, from+blockRows), 0, p).(*mat.Dense)); err != nil {
			return err
		}
	}
	return nil
}

func rowSquares(x *mat.Dense) []float64 {
	squares := make([]float64, x.RawMatrix().Rows)
	for i := range squares {
		squares[i] = numeric.Dot(x.RawRowView(i), x.RawRowView(i))
	}
	return squares
}

func squaredDistance(a, b []float64) float64 {
	var sum float64
	for j, v := range a {
		difference := v - b[j]
		sum += difference * difference
	}
	return sum
}

// isPositive excludes infinity and NaN.
func isPositive(v float64) bool { return v > 0 && v <= math.MaxFloat64 }
