package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// shapePoints is the number of points on each feature's curve.
const shapePoints = 51

// shapeGrid spans each feature's training range. It returns the points as the
// user reads them, in a Shapes without values, and as the estimator takes them.
func shapeGrid(view *PreparedView) (*results.Shapes, *mat.Dense, error) {
	if !view.Recipe.Elementwise() {
		grid := spanning(view.Train)
		return &results.Shapes{X: grid}, grid, nil
	}
	grid := spanning(view.Raw.Take(nil))
	inputs, err := view.Recipe.Apply(grid, nil)
	if err != nil {
		return nil, nil, err
	}
	return &results.Shapes{X: numeric.Columns(grid, view.Recipe.Origins(grid.RawMatrix().Cols)), OriginalUnits: true}, matrix.Dense(inputs), nil
}

// spanning has evenly spaced points in each column, from x's least to its greatest. It passes over missing values.
func spanning(x matrix.Matrix) *mat.Dense {
	p := matrix.Width(x)
	least, greatest := slices.Repeat([]float64{math.NaN()}, p), slices.Repeat([]float64{math.NaN()}, p)
	cells := make([]float64, p)
	for _, row := range matrix.EachRow(x) {
		row.Expand(cells)
		for j, v := range cells {
			if v < least[j] || math.IsNaN(least[j]) {
				least[j] = v
			}
			if v > greatest[j] || math.IsNaN(greatest[j]) {
				greatest[j] = v
			}
		}
	}
	grid := mat.NewDense(shapePoints, p, nil)
	points := make([]float64, shapePoints)
	for j := range p {
		grid.SetCol(j, floats.Span(points, least[j], greatest[j]))
	}
	return grid
}
