package tune

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// outputs are what a fold's score holds besides the test correlations.
type outputs struct{ Train, Loss, Scores bool }

// foldScore is how one pipeline fared on one fold.
type foldScore struct {
	Test, Train measures
	// Scores are the test rows', by view.
	Scores []*mat.Dense
	// Failure is the estimator's error, if it gave one.
	Failure  string
	Warnings []string
}

// crossValidate fits each pipeline to each split, and returns scores[pipeline][split].
func crossValidate(ctx context.Context, s fit.Session, pipelines []fit.Pipeline, splits []*fit.Split, want outputs) ([][]foldScore, error) {
	scores := slices.Collect(slices.Chunk(make([]foldScore, len(pipelines)*len(splits)), len(splits)))
	statistic := fit.Statistic[foldScore]{Name: fmt.Sprint("fold score ", want), Want: fit.Want{Scores: want.Train}, Of: want.score}
	return scores, s.Run(ctx, fit.Measure(fit.Grid(pipelines, splits), statistic, func(trial int, score foldScore) {
		scores[trial%len(pipelines)][trial/len(pipelines)] = score
	}))
}

func (want outputs) score(outcome *fit.Outcome) (foldScore, error) {
	if outcome.Failure != "" {
		return foldScore{Failure: outcome.Failure}, nil
	}
	score := foldScore{Test: measure(outcome.Test, want.Loss), Warnings: outcome.Warnings}
	if want.Train {
		score.Train = measure(outcome.Train, want.Loss)
	}
	if want.Scores {
		score.Scores = outcome.Test
	}
	return score, nil
}

// meanCorrelations averages k test correlations over folds. One failed fit makes them NaN.
func meanCorrelations(scores []foldScore, k int) []float64 {
	means := make([]float64, k)
	for _, score := range scores {
		if score.Failure != "" {
			return slices.Repeat([]float64{math.NaN()}, k)
		}
		floats.Add(means, score.Test.Correlations)
	}
	floats.Scale(1/float64(len(scores)), means)
	return means
}

// meanPairs averages the test correlations of each pair of views over folds. One failed fit makes them nil.
func meanPairs(scores []foldScore) [][]float64 {
	if slices.ContainsFunc(scores, func(score foldScore) bool { return score.Failure != "" }) {
		return nil
	}
	return fit.MeanPairs(lists.Map(scores, func(score foldScore) [][]float64 { return score.Test.Pairs }))
}

// CrossValidate adds to a pipeline's final fit how it fares on the folds' test rows. It returns the folds' warnings.
func CrossValidate(ctx context.Context, s fit.Session, p fit.Pipeline, folds []resample.Fold, final *results.Fit) ([]string, error) {
	all, err := crossValidate(ctx, s, []fit.Pipeline{p}, fit.NewSplits(folds), outputs{Scores: true})
	if err != nil {
		return nil, err
	}
	scores := all[0]
	var tally fit.Tally
	for i, score := range scores {
		if score.Failure != "" {
			return nil, fmt.Errorf("fold %d: %s", i, score.Failure)
		}
		tally.Add(func() string { return fmt.Sprint("fold ", i) }, "", score.Warnings)
	}
	final.CV = &results.CrossValidation{
		Folds: recordFolds(s.Data, folds), Correlations: meanCorrelations(scores, p.Params.Dimensions()),
		Pairs: results.NamePairs(s.Data.ViewNames(), meanPairs(scores)),
	}
	gatherScores(final, folds, scores[:len(folds)/len(final.CV.Folds.Repeats)])
	return tally.Warnings("fits in folds", ""), nil
}

// gatherScores puts one repeat's test scores together. Each fold signs its dimensions
// for itself, so they are flipped, in all views alike, to agree with the final model.
func gatherScores(final *results.Fit, folds []resample.Fold, scores []foldScore) {
	k := len(final.Correlations)
	for v := range final.Views {
		final.Views[v].CVScores = mat.NewDense(len(final.IDs), k, nil)
	}
	for i, score := range scores {
		rows := folds[i].Test
		agreement := make([]float64, k)
		for v, view := range final.Views {
			floats.Add(agreement, numeric.ColumnCorrelations(score.Scores[v], numeric.Rows(view.Scores, rows)))
		}
		signs := lists.Map(agreement, func(a float64) float64 { return math.Copysign(1, a) })
		for v, view := range final.Views {
			numeric.ScaleColumns(score.Scores[v], signs)
			for at, row := range rows {
				view.CVScores.SetRow(row, score.Scores[v].RawRowView(at))
			}
		}
	}
}

func recordFolds(data *fit.Data, folds []resample.Fold) results.Folds {
	return results.Folds{IDs: data.Train.IDs, Repeats: resample.Assignments(folds, data.Train.Len())}
}
