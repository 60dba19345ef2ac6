package kernel

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Eigenvalues at or below these shares of the largest count as absent.
const (
	kernelCutoff   = 1e-10
	varianceCutoff = 1e-12
)

// features are a view's centred kernel features along their principal
// directions: K(x,U) toDirections - means. They serve every penalty and row
// order, so they are the prepared state.
type features struct {
	expansion
	toDirections *mat.Dense
	means        *mat.Dense // one row
	// variances are decreasing, and empty if the kernel tells no rows apart.
	variances []float64
	// unit holds the training rows' features, in columns of length 1.
	unit    *mat.Dense
	crosses sdk.Crosses
}

// newFeatures takes a Gamma of 0 to mean 1 over the view's total variance.
func newFeatures(ctx context.Context, req sdk.PrepareRequest, kernel function, center bool) (*features, error) {
	x := req.View
	n, p := x.Dims()
	origin := numeric.Means(x)
	norms := numeric.Norms(x, origin)
	variance := numeric.Dot(norms, norms) / float64(n-1)
	if slices.Max(norms) == 0 {
		return &features{}, nil
	}
	if err := numeric.CheckScales([]float64{slices.Max(norms)}, numeric.Squarable); err != nil {
		return nil, err
	}
	if kernel.Gamma == 0 {
		kernel.Gamma = 1 / variance
	}
	if !center {
		origin = make([]float64, p)
	}
	rows, err := chooseLandmarks(ctx, x, req.Params.Int(nInducing), req.Seed)
	if err != nil {
		return nil, err
	}
	landmarks := mat.NewDense(len(rows), p, nil)
	for i, row := range rows {
		floats.SubTo(landmarks.RawRowView(i), x.RawRowView(row), origin)
	}
	f := &features{expansion: expansion{kernel, origin, landmarks}}
	if kernel.Kind == linear {
		return f, f.findLinearDirections(x)
	}
	gram, err := f.gram()
	if err != nil {
		return nil, err
	}
	values, toFeatures, err := eigenAbove(gram, kernelCutoff)
	if err != nil || len(values) == 0 {
		return f, err
	}
	numeric.ScaleColumns(toFeatures, inverseRoots(values))
	training := mat.NewDense(n, len(values), nil)
	if err := f.project(ctx, x, toFeatures, training.SetRow); err != nil {
		return nil, err
	}
	return f, f.findDirections(ctx, training, toFeatures)
}

// findDirections turns the training rows' features into f.unit in place, so
// that a view holds one tall matrix.
func (f *features) findDirections(ctx context.Context, training, toFeatures *mat.Dense) error {
	means := numeric.Means(training)
	squares, directions, err := eigenAbove(numeric.Gram(training, means), varianceCutoff)
	if err != nil || len(squares) == 0 {
		return err
	}
	n, count := training.Dims()
	f.toDirections = numeric.Mul(toFeatures, directions)
	f.means = numeric.Mul(mat.NewDense(1, count, means), directions)
	for _, square := range squares {
		f.variances = append(f.variances, square/float64(n-1))
	}
	numeric.ScaleColumns(directions, inverseRoots(squares))
	f.unit = training.Slice(0, n, 0, len(squares)).(*mat.Dense)
	return eachBlock(ctx, training, func(_ int, block *mat.Dense) error {
		block.Copy(numeric.CenteredMul(block, means, directions))
		return nil
	})
}

// eigenAbove returns the eigenvalues above a share of the largest, and their vectors.
func eigenAbove(a *mat.SymDense, share float64) ([]float64, *mat.Dense, error) {
	order := a.SymmetricDim()
	values, vectors, err := numeric.TopEigen(a, order)
	if err != nil || values[0] <= 0 {
		return nil, nil, err
	}
	kept := 1
	for kept < order && values[kept] > share*values[0] {
		kept++
	}
	return values[:kept], vectors.Slice(0, order, 0, kept).(*mat.Dense), nil
}

func inverseRoots(values []float64) []float64 {
	roots := make([]float64, len(values))
	for i, v := range values {
		roots[i] = 1 / math.Sqrt(v)
	}
	return roots
}
