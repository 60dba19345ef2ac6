package numeric

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
)

// ErrTooFewComponents means that a fit found fewer independent components
// than it was asked for. Callers add which parameter to change.
var ErrTooFewComponents = errors.New("the fit found fewer components than latent_dimensions")

// EY is the Eckart-Young loss of Chapman, Wells and Lawry Aguila (2024) at one
// set of scores. For M views with centred scores Z_i (n x k) that sum to T,
//
//	C = T'T / (M(n-1)),  V = sum_i Z_i'Z_i / (M(n-1)),  L = -2 tr(C) + tr(VV).
//
// The zero value is ready for [EY.Set], which reuses its buffers.
type EY struct {
	C, V mat.Dense

	views   int
	ridge   float64
	total   mat.Dense
	square  mat.Dense
	byScore mat.Dense
}

// CenterScores subtracts its column means from z, in place, and returns them.
func CenterScores(z *mat.Dense) []float64 {
	n, _ := z.Dims()
	means := Means(z)
	for i := range n {
		row := z.RawRowView(i)
		for d, mean := range means {
			row[d] -= mean
		}
	}
	return means
}

// Set evaluates C and V at the views' centred scores.
func (e *EY) Set(scores []*mat.Dense) {
	n, k := scores[0].Dims()
	e.views, e.ridge = len(scores), 0
	resize(&e.total, n, k)
	resize(&e.square, k, k)
	resize(&e.C, k, k)
	resize(&e.V, k, k)
	for _, z := range scores {
		addScaled(&e.total, 1, z)
		e.square.Mul(z.T(), z)
		addScaled(&e.V, e.perSample(), &e.square)
	}
	e.square.Mul(e.total.T(), &e.total)
	addScaled(&e.C, e.perSample(), &e.square)
}

// SetRidge is [EY.Set] for linear scores Z_i = X_i W_i with shrinkage c. It
// puts C - cV in place of C, and (1-c)V + c sum_i W_i'W_i / M in place of V.
func (e *EY) SetRidge(scores, weights []*mat.Dense, c float64) {
	e.Set(scores)
	e.ridge = c
	addScaled(&e.C, -c, &e.V)
	e.V.Scale(1-c, &e.V)
	for _, w := range weights {
		e.square.Mul(w.T(), w)
		addScaled(&e.V, c/float64(e.views), &e.square)
	}
}

// Loss returns L.
func (e *EY) Loss() float64 {
	v := e.V.RawMatrix().Data
	return -2*e.C.Trace() + Dot(v, v)
}

// Gradient sets dst to G = ZV - T, z being one of the scores last set; with
// shrinkage, G = (1-c)ZV + cZ - T. dst is empty or has the shape of z.
func (e *EY) Gradient(dst, z *mat.Dense) {
	dst.Mul(z, &e.V)
	if e.ridge != 0 {
		dst.Scale(1-e.ridge, dst)
		addScaled(dst, e.ridge, z)
	}
	addScaled(dst, -1, &e.total)
}

// GradientScale returns 4/(M(n-1)), the factor that turns G into dL/dZ.
func (e *EY) GradientScale() float64 { return 4 * e.perSample() }

// WeightGradient sets dst to dL/dW for the view whose scores z are xw, centred.
// dst is empty or has the shape of w.
func (e *EY) WeightGradient(dst, x, z, w *mat.Dense) {
	e.byScore.Reset()
	e.Gradient(&e.byScore, z)
	dst.Mul(x.T(), &e.byScore)
	dst.Scale(e.GradientScale(), dst)
	if e.ridge != 0 {
		e.byScore.Reset()
		e.byScore.Mul(w, &e.V)
		addScaled(dst, 4*e.ridge/float64(e.views), &e.byScore)
	}
}

// Rotation returns the canonical rotation R and its eigenvalues mu, decreasing.
// L is the same for every orthogonal mixture of the components, so an iterative
// fit ends on an arbitrary one. The columns of R solve Cr = mu Vr with r'Vr =
// mu: multiplying every view's scores by R separates the components and lowers
// L to -sum mu². A singular V or a mu <= 0 is [ErrTooFewComponents].
func (e *EY) Rotation() (rotation *mat.Dense, mu []float64, err error) {
	if !Finite(&e.C) || !Finite(&e.V) {
		return nil, nil, errors.New("the scores are not finite")
	}
	k, _ := e.V.Dims()
	variances, whitener, err := TopEigen(mat.NewSymDense(k, e.V.RawMatrix().Data), k)
	if err != nil {
		return nil, nil, err
	}
	if variances[k-1] <= singularRatio*variances[0] {
		return nil, nil, ErrTooFewComponents
	}
	ScaleColumns(whitener, Reciprocals(1, roots(variances)))
	whitened := Mul(whitener.T(), Mul(&e.C, whitener))
	mu, vectors, err := TopEigen(mat.NewSymDense(k, whitened.RawMatrix().Data), k)
	if err != nil {
		return nil, nil, err
	}
	if !allPositive(mu) {
		return nil, nil, ErrTooFewComponents
	}
	ScaleColumns(vectors, roots(mu))
	return Mul(whitener, vectors), mu, nil
}

// EYOptimum returns the loss at the solution whose eigenvalues are mu.
func EYOptimum(mu []float64) float64 { return -Dot(mu, mu) }

// singularRatio is the share of the largest eigenvalue below which another
// cannot be told from the rounding error of a long sum.
const singularRatio = 1e-13

func allPositive(decreasing []float64) bool {
	return decreasing[len(decreasing)-1] > singularRatio*math.Abs(decreasing[0])
}

func (e *EY) perSample() float64 {
	n, _ := e.total.Dims()
	return 1 / float64(e.views*(n-1))
}

// resize makes x a zero matrix of the given shape, keeping its storage if it can.
func resize(x *mat.Dense, rows, cols int) {
	x.Reset()
	x.ReuseAs(rows, cols)
}

func addScaled(dst *mat.Dense, alpha float64, x *mat.Dense) {
	to, from := dst.RawMatrix(), x.RawMatrix()
	if to.Rows != from.Rows || to.Cols != from.Cols {
		panic(mat.ErrShape)
	}
	if size := to.Rows * to.Cols; to.Stride == to.Cols && from.Stride == from.Cols {
		Axpy(to.Data[:size], alpha, from.Data[:size])
		return
	}
	for i := range to.Rows {
		Axpy(dst.RawRowView(i), alpha, x.RawRowView(i))
	}
}

// roots returns the square roots, taking a value that rounded below zero as zero.
func roots(values []float64) []float64 {
	result := make([]float64, len(values))
	for j, v := range values {
		result[j] = math.Sqrt(max(0, v))
	}
	return result
}
