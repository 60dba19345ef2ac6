package prep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// moments returns each column's mean and standard deviation (n-1), passing over
// missing values. A constant column has a deviation of exactly 0.
func moments(x matrix.Matrix) (means, deviations []float64) {
	n, _ := x.Dims()
	means, deviations = matrix.Moments(x)
	for j := range deviations {
		count := n
		if math.IsNaN(means[j]) {
			values := present(x, j)
			count = len(values)
			means[j] = 0
			if count > 0 {
				column := mat.NewDense(count, 1, values)
				means[j] = numeric.Means(column)[0]
				deviations[j] = numeric.Norms(column, means[j:j+1])[0]
			}
		}
		deviations[j] /= math.Sqrt(float64(count - 1))
		if count < 2 || deviations[j] <= numeric.RoundingSpread*math.Abs(means[j]) {
			deviations[j] = 0
		}
	}
	return means, deviations
}

// present returns a column without its missing values.
func present(x matrix.Matrix, j int) []float64 {
	return slices.DeleteFunc(mat.Col(nil, j, x), math.IsNaN)
}

func sortedColumn(x *mat.Dense, j int) []float64 {
	values := present(x, j)
	slices.Sort(values)
	return values
}

// quantile interpolates linearly at the position q(n-1), counted from 0, as R
// and NumPy do by default. That of no values is 0.
func quantile(sorted []float64, q float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	index, fraction := math.Modf(q * float64(len(sorted)-1))
	below := sorted[int(index)]
	above := sorted[min(int(index)+1, len(sorted)-1)]
	return below + fraction*(above-below)
}
