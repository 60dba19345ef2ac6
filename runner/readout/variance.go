package readout

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// VarianceExplained returns |X'q_d|² / |X|² for a centred view X, where the q_d are its centred scores made
// orthonormal in order. So no variance counts twice, and the first d shares add up to what a regression
// on d scores explains. This is the corrected average variance explained of RGCCA.
func VarianceExplained(x, scores *mat.Dense) []float64 {
	const remnant = 1e-8
	q := numeric.UnitColumns(scores)
	_, k := q.Dims()
	var earlier [][]float64
	for d := range k {
		column := mat.Col(nil, d, q)
		for _, other := range earlier {
			numeric.Axpy(column, -numeric.Dot(other, column), other)
		}
		if size := math.Sqrt(numeric.Dot(column, column)); size < remnant {
			clear(column)
		} else {
			floats.Scale(1/size, column)
		}
		q.SetCol(d, column)
		earlier = append(earlier, column)
	}
	means := numeric.Means(x)
	total := floats.Norm(numeric.Norms(x, means), 2)
	products := numeric.CenteredCross(x, means, q)
	shares := make([]float64, k)
	for d := 0; d < k && total > 0; d++ {
		shares[d] = square(floats.Norm(mat.Col(nil, d, products), 2) / total)
	}
	return shares
}
