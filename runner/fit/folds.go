package fit

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
)

// FoldScores is one pipeline's fit to one fold. It is also the [Statistic] that keeps just that.
type FoldScores struct {
	// Train and Test have each view's scores. Either is nil unless it was wanted.
	Train, Test []*mat.Dense
	// Failure is the estimator's or the recipe's error. There are no scores then.
	Failure string
}

// Failed reports whether there is a failure.
func (f FoldScores) Failed() bool { return f.Failure != "" }

// Want implements [Statistic].
func (FoldScores) Want() Want { return Want{Scores: true} }

// Of implements [Statistic].
func (FoldScores) Of(result *Result) (FoldScores, error) {
	return FoldScores{result.Train, result.Test, result.Failure}, nil
}

// Consensus is the sum of the standardised scores of the views that each row has.
func Consensus(scores []*mat.Dense) *mat.Dense {
	sum := absent.Units(scores[0])
	for _, z := range scores[1:] {
		sum.Add(sum, absent.Units(z))
	}
	return sum
}
