package absent

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// A recipe leaves gaps in the rows that are there only for an estimator that takes them. This file closes those for all other arithmetic.

// FillGaps puts its column's mean into each NaN. It returns x itself if there is none.
// Nil means stand for those of the observed cells, or for 0 in a column without any.
func FillGaps(x *mat.Dense, means func() []float64) *mat.Dense {
	if numeric.Finite(x) {
		return x
	}
	var values []float64
	if means != nil {
		values = means()
	} else {
		values = observedMeans(x)
	}
	filled := mat.DenseCopyOf(x)
	for i := range filled.RawMatrix().Rows {
		row := filled.RawRowView(i)
		for j, v := range row {
			if math.IsNaN(v) {
				row[j] = values[j]
			}
		}
	}
	return filled
}

// observedMeans are running means, so that a constant column's is exact.
func observedMeans(x *mat.Dense) []float64 {
	n, p := x.Dims()
	means, counts := make([]float64, p), make([]float64, p)
	for i := range n {
		for j, v := range x.RawRowView(i) {
			if !math.IsNaN(v) {
				counts[j]++
				means[j] += (v - means[j]) / counts[j]
			}
		}
	}
	return means
}
