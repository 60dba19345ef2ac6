package tune

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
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
	matchFactors(final, folds, scores)
	final.CV = &results.CrossValidation{
		Folds: recordFolds(s.Data, folds), Correlations: meanCorrelations(scores, p.Params.Dimensions()),
		Pairs: results.NamePairs(s.Data.ViewNames(), meanPairs(scores)), Predictions: gatherPredictions(s.Data, folds, scores),
	}
	marks, err := landmarksOf(ctx, s, p.Recipes, p.Estimator.TakesOutcome)
	if err != nil {
		return nil, err
	}
	gatherScores(final, folds, scores, marks)
	return tally.Warnings("fits in folds", ""), nil
}

func (p *Plan) covering() []*fit.Split { return p.Splits()[:resample.Covering(p.Folds)] }

// KeepFolds spares [Plan.AddTestScores] the work on the folds that the search has done. That is one preparation of each, so it
// is done only if they take a small part of the store's budget. Searched recipes would be too many to keep.
func (p *Plan) KeepFolds(s fit.Session) (_ fit.Session, release func()) {
	const part = 4
	if len(p.Strategy.ranges) > 0 || !s.HasRoomFor(part*len(p.covering())) {
		return s, func() {}
	}
	return s.Keeping()
}

// AddTestScores gives the winner's final fit its out-of-fold scores, unless a fold fails.
func (p *Plan) AddTestScores(ctx context.Context, s fit.Session, winner fit.Pipeline, final *results.Fit) error {
	all, err := crossValidate(ctx, s, []fit.Pipeline{winner}, p.covering(), outputs{Scores: true})
	if err != nil || slices.ContainsFunc(all[0], foldScore.Failed) {
		return err
	}
	return p.gatherScores(ctx, s, final, p.Folds, all[0])
}

// gatherScores takes its landmarks from the pipeline as it was written, since labels may have chosen the winner.
func (p *Plan) gatherScores(ctx context.Context, s fit.Session, final *results.Fit, folds []resample.Fold, scores []foldScore) error {
	takesOutcome := func(e *catalog.Estimator) bool { return e.TakesOutcome }
	supervised := p.ScoresOutcome() || slices.ContainsFunc(p.Strategy.AllEstimators(p.Base.Estimator), takesOutcome)
	marks, err := landmarksOf(ctx, s, p.Base.Recipes, supervised)
	if err != nil {
		return err
	}
	// A winner that labels chose must not order the folds' factors, just as it must not sign them.
	if !supervised {
		matchFactors(final, folds, scores)
	}
	gatherScores(final, folds, scores, marks)
	return nil
}

// gatherScores takes each row's from the first fold that tests it. They are signed by [Signs], in all views alike.
// Dimensions that a fold lacks are NaN, as are rows that none tests.
func gatherScores(final *results.Fit, folds []resample.Fold, scores []foldScore, marks *Landmarks) {
	n, k := final.Views[0].Scores.Dims()
	for v := range final.Views {
		final.Views[v].CVScores = mat.NewDense(n, k, slices.Repeat([]float64{math.NaN()}, n*k))
	}
	scores = scores[:resample.Covering(folds)]
	signs := Signs(referenceOf(final), folds, lists.Map(scores, func(score foldScore) fit.FoldScores { return score.FoldScores }), marks)
	for i, score := range slices.Backward(scores) {
		rows := folds[i].Test
		shared := lists.Range(len(signs[i]))
		tested := lists.Map(score.Test, func(z *mat.Dense) *mat.Dense { return numeric.Columns(z, shared) })
		lacking := slices.Repeat([]float64{math.NaN()}, k-len(shared))
		for v, view := range final.Views {
			numeric.ScaleColumns(tested[v], signs[i])
			for at, row := range rows {
				view.CVScores.SetRow(row, slices.Concat(tested[v].RawRowView(at), lacking))
			}
		}
	}
}

// gatherPredictions takes each row's from the first fold that tests it, and is nil without an outcome.
// The metrics pool each repeat's test rows, and are averaged over the repeats.
func gatherPredictions(data *fit.Data, folds []resample.Fold, scores []foldScore) *results.Predictions {
	if data.Target == nil {
		return nil
	}
	tests := lists.Map(folds, func(fold resample.Fold) []int { return fold.Test })
	gather := func(source, from, to int) ([]int, readout.Predictions) {
		parts := lists.Map(scores[from:to], func(score foldScore) readout.Predictions { return score.Predictions[source] })
		return readout.Gather(data.Target, parts, tests[from:to])
	}
	length := resample.RepeatLength(folds)
	accuracy := func(source int) readout.Metrics {
		var metrics []readout.Metrics
		for at := 0; at < len(folds); at += length {
			_, repeat := gather(source, at, at+length)
			metrics = append(metrics, repeat.Metrics())
		}
		mean := readout.Metrics{}
		for name := range metrics[0] {
			mean[name] = readout.Mean(lists.Map(metrics, func(m readout.Metrics) float64 { return m[name] }))
		}
		return mean
	}
	p := &results.Predictions{Accuracy: accuracy(0)}
	p.Rows, p.Predictions = gather(0, 0, resample.Covering(folds))
	p.IDs = lists.Pick(data.Train.IDs, p.Rows)
	for i, view := range data.Views {
		p.ByView = append(p.ByView, results.ViewAccuracy{View: view.Name, Accuracy: accuracy(1 + i)})
	}
	return p
}
