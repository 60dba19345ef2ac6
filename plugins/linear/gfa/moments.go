package gfa

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// moments are the expected products E[bb'] of the k-vectors b of some rows or features. A sum over the observed
// cells is the sum over all, less the terms of the gaps, so complete data cost no more than two matrix products.
type moments struct {
	k int
	// terms has a flattened k x k matrix for each vector.
	terms *mat.Dense
	// sum is over the vectors that were last added up.
	sum []float64

	ones, minusOnes, partial []float64
}

func newMoments(vectors, k int) *moments {
	return &moments{
		k: k, terms: mat.NewDense(vectors, k*k, nil), sum: make([]float64, k*k), partial: make([]float64, k*k),
		ones: slices.Repeat([]float64{1}, vectors), minusOnes: slices.Repeat([]float64{-1}, vectors),
	}
}

// set gives vector i the term weight (mm' + diag(variances)), m being its means.
func (m *moments) set(i int, weight float64, means, variances []float64) {
	term := m.terms.RawRowView(i)
	for d, mean := range means {
		row, factor := term[d*m.k:][:len(means)], weight*mean
		for e, other := range means {
			row[e] = factor * other
		}
		row[d] += weight * variances[d]
	}
}

func (m *moments) addUp(vectors []int) {
	clear(m.sum)
	numeric.AddRows(m.sum, m.terms, vectors, m.ones[:len(vectors)])
}

// without returns the sum less some vectors' terms. It is valid until the next call.
func (m *moments) without(gaps []int) []float64 {
	if len(gaps) == 0 {
		return m.sum
	}
	copy(m.partial, m.sum)
	numeric.AddRows(m.partial, m.terms, gaps, m.minusOnes[:len(gaps)])
	return m.partial
}

// relax is one Gauss-Seidel pass over (diag(prior) + weight G) b = weight target, for the flattened G. It
// updates each mean in turn, and gives it the reciprocal of its diagonal entry as its variance.
func relax(means, variances, prior []float64, weight float64, g, target []float64) {
	k := len(means)
	for d := range means {
		row := g[d*k:][:k]
		means[d] = 0
		rest := target[d]
		for e, mean := range means {
			rest -= row[e] * mean
		}
		variances[d] = 1 / (prior[d] + weight*row[d])
		means[d] = variances[d] * weight * rest
	}
}
