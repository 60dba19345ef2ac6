package gam

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const (
	// varianceCutoff is the variance, relative to the largest, at which a direction counts as absent.
	varianceCutoff = 1e-12
	// smallBasis is the most entries of a tall basis that is held whole, for quick permutations.
	smallBasis = 1 << 18
	// largestMatrix is the most entries (4 GiB) of the matrix that a view decomposes.
	largestMatrix = 1 << 29
)

// prepared is the thin SVD U diag(s) Q' of a view's centred basis F. It serves
// every alpha and row order.
type prepared struct {
	x         *mat.Dense
	basis     basis
	means     []float64
	variances []float64 // s²/(n-1), decreasing
	// whitening is Q diag(1/s), or nil if F has more columns than rows.
	whitening *mat.Dense
	// u returns U, which is made only for small or wide problems.
	u func() *mat.Dense
	// weights turns coordinates on the directions into spline coefficients.
	weights func(coordinates *mat.Dense) *mat.Dense

	crosses sdk.Crosses
}

func prepare(ctx context.Context, x *mat.Dense, knotsPerFeature int) (*prepared, error) {
	n, features := x.Dims()
	knots, column := make([][]float64, features), make([]float64, n)
	var columns int
	for j := range knots {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if knots[j] = quantileKnots(mat.Col(column, j, x), knotsPerFeature); len(knots[j]) > 1 {
			columns += len(knots[j]) + 1
		}
		if min(n, columns)*columns > largestMatrix {
			return nil, fmt.Errorf("%d features with %d knots on %d rows need a matrix of over 4 GiB; lower n_knots or use fewer features",
				features, knotsPerFeature, n)
		}
	}
	splines, err := newBasis(knots)
	if err != nil {
		return nil, err
	}
	p := &prepared{x: x, basis: splines}
	switch {
	case columns > n:
		err = p.decomposeWide(ctx)
	case columns > 0:
		err = p.decomposeTall(ctx)
	}
	return p, err
}

func (p *prepared) wholeBasis() *mat.Dense {
	n, _ := p.x.Dims()
	return ordered{prepared: p}.expand(mat.NewDense(n, p.basis.columns, nil), 0, n)
}

func (p *prepared) decomposeTall(ctx context.Context) error {
	n, _ := p.x.Dims()
	d := p.basis.columns
	p.means = make([]float64, d)
	for s := range n {
		addSplines(p.means, p.basis.splines, p.x.RawRowView(s))
	}
	floats.Scale(1/float64(n), p.means)
	products, err := gram(ctx, p)
	if err != nil {
		return err
	}
	squares, vectors, err := numeric.TopEigen(products, d)
	if err != nil {
		return err
	}
	squares = significant(squares[:min(d, n-1)])
	directions := vectors.Slice(0, d, 0, len(squares)).(*mat.Dense)
	factors := p.setVariances(squares)
	p.whitening = mat.DenseCopyOf(directions)
	numeric.ScaleColumns(p.whitening, factors)
	p.u = sync.OnceValue(func() *mat.Dense { return numeric.CenteredMul(p.wholeBasis(), p.means, p.whitening) })
	p.weights = func(coordinates *mat.Dense) *mat.Dense { return numeric.Mul(directions, coordinates) }
	return nil
}

// significant cuts decreasing eigenvalues off where rounding takes over.
func significant(values []float64) []float64 {
	if end := slices.IndexFunc(values, func(v float64) bool { return v <= varianceCutoff*values[0] }); end >= 0 {
		return values[:end]
	}
	return values
}

// correlate returns U_a'U_b.
func correlate(ctx context.Context, a, b ordered) (*mat.Dense, error) {
	n, _ := a.x.Dims()
	if a.whitening == nil || b.whitening == nil || n*max(a.basis.columns, b.basis.columns) <= smallBasis {
		return numeric.CrossProduct(a.u(), a.order, b.u(), b.order), nil
	}
	products, err := crossProduct(ctx, a, b)
	if err != nil {
		return nil, err
	}
	return numeric.Mul(numeric.Mul(a.whitening.T(), products), b.whitening), nil
}
