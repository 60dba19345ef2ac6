package steps

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/results"
)

// shapePoints is the number of points on each feature's curve.
const shapePoints = 51

// shapeGrid spans each feature's training range. It returns the points as the
// user reads them, in a Shapes without values, and as the estimator takes them.
func shapeGrid(original *mat.Dense, learnt learntView) (*results.Shapes, *mat.Dense, error) {
	if !learnt.recipe.Elementwise() {
		grid := spanning(learnt.x)
		return &results.Shapes{X: grid}, grid, nil
	}
	grid := spanning(original)
	inputs, err := learnt.recipe.Apply(grid, nil)
	return &results.Shapes{X: prep.Columns(grid, learnt.recipe.Origins(grid.RawMatrix().Cols)), OriginalUnits: true}, inputs, err
}

// spanning has evenly spaced points in each column, from x's least to its greatest.
func spanning(x *mat.Dense) *mat.Dense {
	n, p := x.Dims()
	grid, column, points := mat.NewDense(shapePoints, p, nil), make([]float64, n), make([]float64, shapePoints)
	for j := range p {
		mat.Col(column, j, x)
		// MinIdx and MaxIdx pass over missing values.
		grid.SetCol(j, floats.Span(points, column[floats.MinIdx(column)], column[floats.MaxIdx(column)]))
	}
	return grid
}
