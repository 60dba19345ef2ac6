package readout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Explain returns the share of a view's variance that each of its own scores explains, and its [Regress]ion on the other views' scores.
// x has any absent rows filled, and spread is its own.
//
// The share is |X'q_d|² / |X|² for the centred view X, where the q_d are its centred scores made orthonormal in order.
// So no variance counts twice, and the first d shares add up to what a regression on d scores explains.
// This is the corrected average variance explained of RGCCA.
func Explain(x *mat.Dense, spread Spread, scores []*mat.Dense, view int) (shares []float64, fromOthers *Readout) {
	means := spread.Means
	q := orthonormal(scores[view])
	_, k := q.Dims()
	others := slices.Clone(scores)
	others[view] = nil
	var products *mat.Dense
	fromOthers = regress(others, means, func(z *mat.Dense) *mat.Dense {
		// Both go side by side into one product, which reads the view once.
		var both mat.Dense
		both.Augment(q, z)
		products = numeric.CenteredCross(x, means, &both)
		return products.Slice(0, len(means), k, both.RawMatrix().Cols).(*mat.Dense)
	})
	if products == nil {
		products = numeric.CenteredCross(x, means, q)
	}
	total := floats.Norm(spread.Deviations, 2) * math.Sqrt(float64(x.RawMatrix().Rows-1))
	shares = make([]float64, k)
	for d := 0; d < k && total > 0; d++ {
		shares[d] = square(floats.Norm(mat.Col(nil, d, products), 2) / total)
	}
	return shares, fromOthers
}

// orthonormal centres the columns and applies Gram-Schmidt. One that the earlier ones span becomes 0.
func orthonormal(scores *mat.Dense) *mat.Dense {
	const remnant = 1e-8
	q := absent.Units(scores)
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
	return q
}
