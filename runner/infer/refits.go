package infer

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/fit"
)

// permuted is the result of one permutation.
type permuted struct {
	Correlations []float64
	Loadings     nullLoadings
	Failure      string
}

// trainingCorrelations is the [fit.Statistic] of the simple and the stepwise test.
type trainingCorrelations struct{}

func (trainingCorrelations) Want() fit.Want { return fit.Want{Correlations: true} }

func (trainingCorrelations) Of(result *fit.Result) (permuted, error) {
	return permuted{Correlations: result.Correlations, Failure: result.Failure}, nil
}

// refits keep no more of each permutation than its correlations, since there may be millions.
type refits struct {
	// correlations has a row per permutation, with NaN where the fit failed.
	correlations *mat.Dense
	failures     map[int]string
}

func newRefits(permutations, k int) *refits {
	return &refits{absent.All(permutations, k), map[int]string{}}
}

func (r *refits) take(b int, p permuted) {
	copy(r.correlations.RawRowView(b), p.Correlations)
	if p.Failure != "" {
		r.failures[b] = p.Failure
	}
}

// noteFailures numbers the permutations from the row first on.
func (r *refits) noteFailures(tally *fit.Tally, what string, first int) {
	for b := first; b < r.correlations.RawMatrix().Rows; b++ {
		tally.Add(func() string { return fmt.Sprint(what, " ", b-first+1) }, r.failures[b], nil)
	}
}

// rowsOrNaN stacks columns from..to of the rows, with NaN where a row is too short.
func rowsOrNaN(rows [][]float64, from, to int) *mat.Dense {
	stacked := absent.All(len(rows), to-from)
	for i, row := range rows {
		copy(stacked.RawRowView(i), row[min(from, len(row)):])
	}
	return stacked
}
