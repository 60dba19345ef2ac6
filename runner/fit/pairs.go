package fit

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// PairwiseCorrelations returns each dimension's for the pairs of views (0, 1), (0, 2), ... (1, 2) and so on.
func PairwiseCorrelations(scores []*mat.Dense) (pairs [][]float64) {
	for i, z := range scores {
		for _, later := range scores[i+1:] {
			pairs = append(pairs, numeric.ColumnCorrelations(z, later))
		}
	}
	return pairs
}

// MeanOverPairs averages each dimension's correlations.
func MeanOverPairs(pairs [][]float64) []float64 {
	means := make([]float64, len(pairs[0]))
	for _, pair := range pairs {
		floats.Add(means, pair)
	}
	floats.Scale(1/float64(len(pairs)), means)
	return means
}

// MeanPairs averages each pair's correlations over the folds that have the dimension.
func MeanPairs(byFold [][][]float64) [][]float64 {
	means := make([][]float64, len(byFold[0]))
	for pair := range means {
		for d := 0; ; d++ {
			var values []float64
			for _, fold := range byFold {
				if d < len(fold[pair]) {
					values = append(values, fold[pair][d])
				}
			}
			if values == nil {
				break
			}
			means[pair] = append(means[pair], floats.Sum(values)/float64(len(values)))
		}
	}
	return means
}
