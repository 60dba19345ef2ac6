package linear

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// polish continues by L-BFGS on all rows, and leaves d.loss set on them. On
// correlated features, batch noise hides the last slow gains: the mini-batch
// loss stalls while later dimensions are still far from the optimum.
func (d *descent) polish(ctx context.Context, maxPasses int, tolerance float64) (passes int, converged bool, err error) {
	// The variables are the weights in the units of descentView.scale.
	var at []float64
	for i, view := range d.views {
		at = append(at, scaledRows(d.weights[i], numeric.Reciprocals(1, view.scale)).RawMatrix().Data...)
	}
	moveTo := func(point []float64) {
		if slices.Equal(point, at) {
			return
		}
		copy(at, point)
		for i, view := range d.views {
			p, k := d.weights[i].Dims()
			d.weights[i], point = scaledRows(mat.NewDense(p, k, point[:p*k]), view.scale), point[p*k:]
		}
		d.evaluate()
	}
	result, _ := optimize.Minimize(optimize.Problem{ // A line search that fails has reached the rounding floor.
		Func: func(point []float64) float64 {
			moveTo(point)
			return d.loss.Loss()
		},
		Grad: func(gradient, point []float64) {
			moveTo(point)
			for i, view := range d.views {
				d.loss.WeightGradient(&view.gradient, view.x, d.scores[i], d.weights[i])
				gradient = gradient[copy(gradient, scaledRows(&view.gradient, view.scale).RawMatrix().Data):]
			}
		},
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}, slices.Clone(at), &optimize.Settings{
		FuncEvaluations: maxPasses,
		Converger:       &optimize.FunctionConverge{Relative: tolerance, Iterations: 2 * patience},
	}, &optimize.LBFGS{})
	if err := ctx.Err(); err != nil {
		return 0, false, err
	}
	if result.MajorIterations > 0 {
		moveTo(result.X)
	}
	return result.FuncEvaluations, result.Status != optimize.FunctionEvaluationLimit, nil
}

// scaledRows returns a copy of x with row j multiplied by factors[j].
func scaledRows(x *mat.Dense, factors []float64) *mat.Dense {
	scaled := mat.DenseCopyOf(x)
	numeric.ScaleRows(scaled, factors)
	return scaled
}
