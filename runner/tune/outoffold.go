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
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// FoldError says that a pipeline does not suit some fold's rows.
type FoldError struct{ error }

// CrossValidate adds to a pipeline's final fit how it fares on the folds' test rows. It returns the folds' warnings.
func CrossValidate(ctx context.Context, s fit.Session, p fit.Pipeline, folds []resample.Fold, final *results.Fit) ([]string, error) {
	all, err := crossValidate(ctx, s, []fit.Pipeline{p}, fit.NewSplits(folds), outputs{Scores: true, Predictions: s.Data.Target != nil})
	if err != nil {
		return nil, err
	}
	scores := all[0]
	var tally fit.Tally
	for i, score := range scores {
		if score.Failure != "" {
			return nil, FoldError{fmt.Errorf("fold %d: %s", i, score.Failure)}
		}
		tally.Add(func() string { return fmt.Sprint("fold ", i) }, "", score.Warnings)
	}
	final.CV = &results.CrossValidation{
		Folds: recordFolds(s.Data, folds), Correlations: meanCorrelations(scores, p.Params.Dimensions()),
		Pairs: results.NamePairs(s.Data.ViewNames(), meanPairs(scores)), Predictions: gatherPredictions(s.Data, folds, scores),
	}
	gatherScores(final, folds, scores[:len(folds)/len(final.CV.Folds.Repeats)])
	return tally.Warnings("fits in folds", ""), nil
}

func (p *Plan) firstRepeat() []*fit.Split { return p.Splits()[:len(p.Folds)/p.repeats] }

// KeepFolds spares [Plan.AddTestScores] the work on the folds that the search has done. Searched recipes would be too many to keep.
func (p *Plan) KeepFolds(s fit.Session) (_ fit.Session, release func()) {
	if len(p.Strategy.ranges) > 0 {
		return s, func() {}
	}
	return s.Keeping(p.firstRepeat())
}

// AddTestScores gives the winner's final fit the scores of the first repeat's test rows, unless a fold fails.
func (p *Plan) AddTestScores(ctx context.Context, s fit.Session, winner fit.Pipeline, final *results.Fit) error {
	all, err := crossValidate(ctx, s, []fit.Pipeline{winner}, p.firstRepeat(), outputs{Scores: true})
	if err == nil && !slices.ContainsFunc(all[0], foldScore.failed) {
		gatherScores(final, p.Folds, all[0])
	}
	return err
}

// gatherScores puts one repeat's test scores together. Each fold signs its dimensions for itself, so they are
// flipped, in all views alike, to agree with the final model. Dimensions that a fold lacks are NaN.
func gatherScores(final *results.Fit, folds []resample.Fold, scores []foldScore) {
	n, k := final.Views[0].Scores.Dims()
	for v := range final.Views {
		final.Views[v].CVScores = mat.NewDense(n, k, slices.Repeat([]float64{math.NaN()}, n*k))
	}
	for i, score := range scores {
		rows := folds[i].Test
		shared := lists.Range(min(k, len(score.Test.Correlations)))
		tested := lists.Map(score.Scores, func(z *mat.Dense) *mat.Dense { return numeric.Columns(z, shared) })
		agreement := make([]float64, len(shared))
		for v, view := range final.Views {
			floats.Add(agreement, numeric.ColumnCorrelations(tested[v], numeric.Columns(numeric.Rows(view.Scores, rows), shared)))
		}
		signs := lists.Map(agreement, func(a float64) float64 { return math.Copysign(1, a) })
		for v, view := range final.Views {
			numeric.ScaleColumns(tested[v], signs)
			for at, row := range rows {
				copy(view.CVScores.RawRowView(row), tested[v].RawRowView(at))
			}
		}
	}
}

// gatherPredictions returns those of the first repeat, or nil without an outcome.
// The metrics pool each repeat's test rows, and are averaged over the repeats.
func gatherPredictions(data *fit.Data, folds []resample.Fold, scores []foldScore) *results.Predictions {
	if data.Target == nil {
		return nil
	}
	perRepeat := len(folds) / len(resample.Assignments(folds, data.Train.Len()))
	pool := func(source int) (first readout.Predictions, mean readout.Metrics) {
		var repeats []readout.Predictions
		for at := 0; at < len(folds); at += perRepeat {
			parts := lists.Map(scores[at:at+perRepeat], func(score foldScore) readout.Predictions { return score.Predictions[source] })
			tests := lists.Map(folds[at:at+perRepeat], func(fold resample.Fold) []int { return fold.Test })
			repeats = append(repeats, readout.Gather(data.Target, parts, tests))
		}
		metrics := lists.Map(repeats, readout.Predictions.Metrics)
		mean = readout.Metrics{}
		for name := range metrics[0] {
			mean[name] = readout.Mean(lists.Map(metrics, func(m readout.Metrics) float64 { return m[name] }))
		}
		return repeats[0], mean
	}
	p := &results.Predictions{IDs: data.Train.IDs}
	p.Predictions, p.Accuracy = pool(0)
	for i, view := range data.Views {
		_, alone := pool(1 + i)
		p.ByView = append(p.ByView, results.ViewAccuracy{View: view.Name, Accuracy: alone})
	}
	return p
}
