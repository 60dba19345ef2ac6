package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// PairwiseCorrelations returns each dimension's for the pairs of views (0, 1), (0, 2), ... (1, 2) and so on.
// Each is over the rows that have both views, and is NaN if too few do.
func PairwiseCorrelations(scores []*mat.Dense) (pairs [][]float64) {
	for i, z := range scores {
		for _, later := range scores[i+1:] {
			pairs = append(pairs, absent.Correlations(z, later))
		}
	}
	return pairs
}

// Correlations are the [MeanOverPairs] of some scores. They are NaN for a single view.
func Correlations(scores []*mat.Dense) []float64 {
	if len(scores) > 1 && !slices.ContainsFunc(scores, absent.Any) {
		return numeric.Correlations(scores)
	}
	return MeanOverPairs(PairwiseCorrelations(scores), scores[0].RawMatrix().Cols)
}

// MeanOverPairs averages each of k dimensions' correlations over the pairs that have any. Without one they are NaN.
func MeanOverPairs(pairs [][]float64, k int) []float64 {
	means, count := make([]float64, k), 0.0
	for _, pair := range pairs {
		if !math.IsNaN(pair[0]) {
			floats.Add(means, pair)
			count++
		}
	}
	floats.Scale(1/count, means)
	return means
}

// MeanPairs averages each pair's correlations over the folds that have the dimension, and enough rows with both views.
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
			values = slices.DeleteFunc(values, math.IsNaN)
			means[pair] = append(means[pair], floats.Sum(values)/float64(len(values)))
		}
	}
	return means
}
