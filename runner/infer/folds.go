package infer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// foldFits is one pipeline's fit to each of some splits.
type foldFits struct {
	splits []*fit.Split
	// scores have their test rows adjusted and standardised.
	scores []fit.FoldScores
}

// adjustedScores is the [fit.Statistic] of a fold in the cv test.
type adjustedScores struct {
	// study follows from the key of its rows.
	study *adjusted `digest:"-"`
	// withTrain is the number of dimensions at which the training scores are kept too, or 0.
	withTrain int
}

func (a adjustedScores) Want() fit.Want {
	return fit.Want{Scores: a.withTrain > 0 || a.study.scoresKeepConfounds}
}

func (a adjustedScores) Of(result *fit.Result) (scores fit.FoldScores, err error) {
	if result.Failure != "" {
		return fit.FoldScores{Failure: result.Failure}, nil
	}
	if a.withTrain == result.Test[0].RawMatrix().Cols {
		scores.Train = result.Train
	}
	scores.Test, err = a.study.testScores(result)
	return scores, err
}

// crossValidate fits each pipeline to each split of s, which has the study's rows.
func (a *adjusted) crossValidate(ctx context.Context, s fit.Session, pipelines []fit.Pipeline, splits []*fit.Split, withTrain int) ([]foldFits, error) {
	all, err := fit.Tabulate(ctx, s, lists.Map(pipelines, a.rest), splits, adjustedScores{a, withTrain})
	return lists.Map(all, func(scores []fit.FoldScores) foldFits { return foldFits{splits, scores} }), err
}

func (f foldFits) testScores() []testScores {
	return lists.Map(lists.Range(len(f.splits)), func(i int) testScores { return testScores{f.splits[i].Test, f.scores[i].Test} })
}

// fitted leaves out the folds that failed.
func (f foldFits) fitted() foldFits {
	kept := slices.DeleteFunc(lists.Range(len(f.splits)), func(i int) bool { return f.scores[i].Failed() })
	return foldFits{lists.Pick(f.splits, kept), lists.Pick(f.scores, kept)}
}

// failure returns the first fold's if all folds failed.
func (f foldFits) failure() string {
	if slices.ContainsFunc(f.scores, func(fold fit.FoldScores) bool { return !fold.Failed() }) {
		return ""
	}
	return f.scores[0].Failure
}

// correlations are means over the folds that could be fitted.
func (f foldFits) correlations(views []string, k int) ([]float64, []results.Pair) {
	byFold := lists.Map(f.fitted().scores, func(fold fit.FoldScores) [][]float64 { return fit.PairwiseCorrelations(fold.Test) })
	if len(byFold) == 0 {
		return slices.Repeat([]float64{math.NaN()}, k), nil
	}
	pairs := fit.MeanPairs(byFold)
	return fit.MeanOverPairs(pairs, len(pairs[0])), results.NamePairs(views, pairs)
}

// outOfFoldScores adds up each row's test scores over the repeats. The folds have the first few dimensions, and any others stay zero.
func (f foldFits) outOfFoldScores(m Model, dimensions int) []*mat.Dense {
	f = f.fitted()
	own := m.scores()
	n, k := own[0].Dims()
	sums := lists.Map(own, func(*mat.Dense) *mat.Dense { return mat.NewDense(n, k, nil) })
	folds := lists.Map(f.splits, func(split *fit.Split) resample.Fold { return split.Fold })
	signs := tune.Signs(f.reference(firstColumns(fit.Consensus(own), dimensions)), folds, f.scores, nil)
	for at, fold := range f.scores {
		for i, z := range fold.Test {
			signed := mat.DenseCopyOf(z)
			numeric.ScaleColumns(signed, signs[at])
			addRows(sums[i].Slice(0, n, 0, dimensions).(*mat.Dense), folds[at].Test, signed)
		}
	}
	return sums
}

// reference is the first fold's consensus on all rows, signed like the model's. The model's
// own will not do, since a test of differences within blocks may have other dimensions.
func (f foldFits) reference(model *mat.Dense) *mat.Dense {
	n, k := model.Dims()
	reference := mat.NewDense(n, k, nil)
	for i, test := range f.scores[0].Test {
		addRows(reference, f.splits[0].Train, absent.Zeroed(standardise(f.scores[0].Train[i])))
		addRows(reference, f.splits[0].Test, absent.Zeroed(test))
	}
	numeric.ScaleColumns(reference, lists.Map(numeric.ColumnCorrelations(reference, model), func(r float64) float64 { return math.Copysign(1, r) }))
	return reference
}

// addRows adds x's rows to the given rows of dst.
func addRows(dst *mat.Dense, rows []int, x *mat.Dense) {
	for at, row := range rows {
		floats.Add(dst.RawRowView(row), x.RawRowView(at))
	}
}
