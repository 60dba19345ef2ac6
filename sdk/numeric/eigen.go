package numeric

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

// roundoff is the spacing of float64 values at 1.
const roundoff = 0x1p-52

var (
	errNotFinite     = errors.New("the matrix holds a NaN or an infinity")
	errNoConvergence = errors.New("the matrix decomposition did not converge")
)

// TopEigen returns the k algebraically largest eigenvalues of a, decreasing,
// and their unit eigenvectors in columns. It reads the upper triangle.
func TopEigen(a *mat.SymDense, k int) (values []float64, vectors *mat.Dense, err error) {
	values, rows, err := eigenRows(a, k)
	if err != nil {
		return nil, nil, err
	}
	return values, mat.DenseCopyOf(rows.T()), nil
}

// eigenRows is TopEigen with the vectors in rows, where they are contiguous.
func eigenRows(a *mat.SymDense, k int) (values []float64, rows *mat.Dense, err error) {
	order := a.SymmetricDim()
	if err := checkWanted(k, order); err != nil {
		return nil, nil, err
	}
	work, scale, err := scaledUpper(a.RawSymmetric())
	if err != nil {
		return nil, nil, err
	}
	// Lanczos may spend about what the direct method costs, which then takes over.
	if order >= 800 && k <= order/50 {
		apply := func(dst, x []float64) { blas64.Symv(1, work, unitStride(x), 0, unitStride(dst)) }
		values, rows, err = newLanczos(apply, order, order).top(context.Background(), k)
	} else if order >= 200 && k == 1 {
		values, rows = firstEigen(work)
	}
	if rows == nil {
		values, rows, err = tridiagonalize(work).top(k)
	}
	floats.Scale(scale, values)
	return values, rows, err
}

// firstEigen returns nil if it takes too long. It fills the lower triangle of a's storage.
func firstEigen(a blas64.Symmetric) ([]float64, *mat.Dense) {
	whole := mirrored(a)
	rows := make([]int, a.N)
	for i := range rows {
		rows[i] = i
	}
	found := TopEigenOfMany(func(x *mat.Dense, _ []int) *mat.Dense {
		product := mat.NewDense(1, a.N, nil)
		DotRows(product.RawRowView(0), whole, rows, x.RawRowView(0))
		return product
	}, 1, a.N, 1, a.N)[0]
	if found == nil {
		return nil, nil
	}
	return found.Values, found.Rows
}

func checkWanted(k, available int) error {
	if k < 1 || k > available {
		return fmt.Errorf("cannot take %d components from a matrix that has %d", k, available)
	}
	return nil
}

// scaledUpper copies the upper triangle of a, divided by a scale that keeps
// squares from overflowing or vanishing. The copy is padded and filled as [kernel.Sweep] needs.
func scaledUpper(a blas64.Symmetric) (scaled blas64.Symmetric, scale float64, err error) {
	n := a.N
	var largest float64
	for i := range n {
		largest = max(largest, largestMagnitude(a.Data[i*a.Stride+i:i*a.Stride+n]))
	}
	if scale, err = binaryScale(largest); err != nil {
		return scaled, 0, err
	}
	padded := (n + kernel.Lanes - 1) / kernel.Lanes * kernel.Lanes
	scaled = blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: padded, Data: make([]float64, padded*padded)}
	for i := range n {
		floats.ScaleTo(scaled.Data[i*padded+i:i*padded+n], 1/scale, a.Data[i*a.Stride+i:i*a.Stride+n])
		for j := i - i%kernel.Lanes; j < i; j++ {
			scaled.Data[i*padded+j] = scaled.Data[j*padded+i]
		}
	}
	return scaled, scale, nil
}

// largestMagnitude returns max |x|, or NaN if x holds one.
func largestMagnitude(x []float64) float64 {
	// Without their sign, floats order as their bits do, with NaN on top.
	var largest uint64
	for _, v := range x {
		largest = max(largest, math.Float64bits(v)&^(1<<63))
	}
	return math.Float64frombits(largest)
}

// binaryScale returns a power of two near magnitude: dividing by it is exact.
func binaryScale(magnitude float64) (float64, error) {
	if math.IsNaN(magnitude) || math.IsInf(magnitude, 0) {
		return 0, errNotFinite
	}
	_, exponent := math.Frexp(magnitude)
	return math.Ldexp(1, max(exponent-1, -1022)), nil
}

func unitStride(x []float64) blas64.Vector { return blas64.Vector{N: len(x), Inc: 1, Data: x} }

// rowRange returns a view of the rows of x from from up to, but without, to.
func rowRange(x *mat.Dense, from, to int) *mat.Dense {
	_, p := x.Dims()
	return x.Slice(from, to, 0, p).(*mat.Dense)
}
