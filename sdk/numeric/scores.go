package numeric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

// ColumnCorrelations returns the Pearson correlation of each column of a with
// the same column of b. A constant column correlates 0.
func ColumnCorrelations(a, b *mat.Dense) []float64 {
	meansA, meansB := Means(a), Means(b)
	products := kernel.ColumnProducts(a.RawMatrix(), meansA, b.RawMatrix(), meansB)
	normsA, normsB := Norms(a, meansA), Norms(b, meansB)
	for d := range products {
		if normsA[d] == 0 || normsB[d] == 0 {
			products[d] = 0
			continue
		}
		r := products[d] / normsA[d] / normsB[d]
		if size := normsA[d] * normsB[d]; size < 1/(Squarable*Squarable) || size > Squarable*Squarable {
			r = mat.Dot(UnitColumns(a).ColView(d), UnitColumns(b).ColView(d))
		}
		products[d] = max(-1, min(1, r))
	}
	return products
}

// Correlations returns each dimension's correlation between the views'
// scores, averaged over all pairs of views.
func Correlations(scores []*mat.Dense) []float64 {
	_, k := scores[0].Dims()
	pairs := float64(len(scores) * (len(scores) - 1) / 2)
	mean := make([]float64, k)
	for i := range scores {
		for j := range i {
			for d, r := range ColumnCorrelations(scores[j], scores[i]) {
				mean[d] += r / pairs
			}
		}
	}
	return mean
}

// Loadings returns the correlation of each column of x (a row of the result)
// with each column of scores. A constant column correlates 0.
func Loadings(x, scores *mat.Dense) *mat.Dense {
	means := Means(x)
	loadings := CenteredCross(x, means, UnitColumns(scores))
	for j, factor := range Reciprocals(1, Norms(x, means)) {
		row := loadings.RawRowView(j)
		for d := range row {
			row[d] = max(-1, min(1, row[d]*factor))
		}
	}
	return loadings
}

// Signs returns, for each column of loadings, the factor 1 or -1 that makes
// its entry of largest magnitude positive. Of entries that tie to rounding,
// the first decides.
func Signs(loadings *mat.Dense) []float64 {
	p, k := loadings.Dims()
	signs := slices.Repeat([]float64{1}, k)
	bars := make([]float64, k)
	for j := range p {
		for d, v := range loadings.RawRowView(j) {
			if math.Abs(v) > bars[d] {
				bars[d] = math.Abs(v) * (1 + 1e-9)
				signs[d] = math.Copysign(1, v)
			}
		}
	}
	return signs
}
