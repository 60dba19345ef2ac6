package infer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// foldFit is one pipeline's fit to one fold.
type foldFit struct {
	// Test has each view's test scores, adjusted and standardised.
	Test []*mat.Dense
	// Consensus, if it was wanted, is the sum of the views' standardised scores on all rows.
	Consensus *mat.Dense
	Failure   string

	split *fit.Split
}

// foldFits are one pipeline's.
type foldFits []foldFit

// crossValidate fits each pipeline to each split.
func (a *adjusted) crossValidate(ctx context.Context, s fit.Session, pipelines []fit.Pipeline, splits []*fit.Split, withConsensus bool) ([]foldFits, error) {
	statistic := fit.Statistic[foldFit]{
		Name: fmt.Sprint("adjusted test scores, with consensus: ", withConsensus),
		Want: fit.Want{Scores: withConsensus || a.scoresKeepConfounds},
		Of: func(outcome *fit.Outcome) (f foldFit, err error) {
			if outcome.Failure != "" {
				return foldFit{Failure: outcome.Failure}, nil
			}
			if withConsensus {
				f.Consensus = consensus(outcome)
			}
			f.Test, err = a.testScores(outcome)
			return f, err
		},
	}
	fits, err := fit.Tabulate(ctx, s, pipelines, splits, statistic)
	return lists.Map(fits, func(folds []foldFit) foldFits {
		for f, split := range splits {
			folds[f].split = split
		}
		return folds
	}), err
}

func consensus(outcome *fit.Outcome) *mat.Dense {
	split := outcome.Views[0].Split
	_, k := outcome.Test[0].Dims()
	sum := mat.NewDense(len(split.Train)+len(split.Test), k, nil)
	for i := range outcome.Test {
		all := mat.NewDense(len(split.Train)+len(split.Test), k, nil)
		addRows(all, split.Train, outcome.Train[i])
		addRows(all, split.Test, outcome.Test[i])
		sum.Add(sum, standardise(all))
	}
	return sum
}

// addRows adds x's rows to the given rows of dst.
func addRows(dst *mat.Dense, rows []int, x *mat.Dense) {
	for at, row := range rows {
		floats.Add(dst.RawRowView(row), x.RawRowView(at))
	}
}

func (folds foldFits) scores() []testScores {
	return lists.Map(folds, func(f foldFit) testScores { return testScores{f.split.Test, f.Test} })
}

// failure returns the first fold's if all folds failed.
func (folds foldFits) failure() string {
	if slices.ContainsFunc(folds, func(f foldFit) bool { return f.Failure == "" }) {
		return ""
	}
	return folds[0].Failure
}

// correlations are means over the folds that could be fitted.
func (folds foldFits) correlations(views []string, k int) ([]float64, []results.Pair) {
	var byFold [][][]float64
	for _, fold := range folds {
		if fold.Failure == "" {
			byFold = append(byFold, fit.PairwiseCorrelations(fold.Test))
		}
	}
	if byFold == nil {
		return slices.Repeat([]float64{math.NaN()}, k), nil
	}
	pairs := fit.MeanPairs(byFold)
	return fit.MeanOverPairs(pairs), results.NamePairs(views, pairs)
}

// outOfFoldScores adds up each row's test scores over the repeats. Each fold signs its dimensions for
// itself, so they are first signed like the first fold's, which in turn are signed like the model's.
// The folds have the first few dimensions, and any others stay zero.
func (folds foldFits) outOfFoldScores(m Model, fitted int) []*mat.Dense {
	own := m.scores()
	n, k := own[0].Dims()
	sums := lists.Map(own, func(*mat.Dense) *mat.Dense { return mat.NewDense(n, k, nil) })
	reference := mat.NewDense(n, fitted, nil)
	for _, z := range own {
		reference.Add(reference, standardise(firstColumns(z, fitted)))
	}
	folds = slices.DeleteFunc(slices.Clone(folds), func(f foldFit) bool { return f.Failure != "" })
	for f, fold := range folds {
		signs := lists.Map(numeric.ColumnCorrelations(fold.Consensus, reference), func(r float64) float64 { return math.Copysign(1, r) })
		if f == 0 {
			reference = fold.Consensus
			numeric.ScaleColumns(reference, signs)
		}
		for i, z := range fold.Test {
			signed := mat.DenseCopyOf(z)
			numeric.ScaleColumns(signed, signs)
			addRows(sums[i].Slice(0, n, 0, fitted).(*mat.Dense), fold.split.Test, signed)
		}
	}
	return sums
}
