package tune

import (
	"context"
	"fmt"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

// Nest runs a search on each outer fold's training rows, and scores its winner on the rows that this
// search never saw (Varma and Simon, 2006). It gives their scores to the final fit, if there is one,
// and returns the warnings of those fits.
func Nest(ctx context.Context, s fit.Session, outer []resample.Fold, inner []*Plan, final *results.Fit) (*results.Nested, []string, error) {
	nested := &results.Nested{Folds: recordFolds(s.Data, outer)}
	var (
		tally       fit.Tally
		outerScores []foldScore
	)
	for f, plan := range inner {
		want := plan.outputs()
		want.Scores = true
		want.Predictions = s.Data.Target != nil
		found, score, err := plan.tuneAndTest(ctx, s, outer[f], want)
		if err != nil {
			return nil, nil, err
		}
		if score.Failure != "" {
			return nil, nil, fmt.Errorf("outer fold %d: %s", f, score.Failure)
		}
		outerScores = append(outerScores, score)
		tally.Add(func() string { return fmt.Sprint("outer fold ", f) }, "", score.Warnings)
		whole := plan.Settings
		whole.Sequential = false // The winner is scored on all its dimensions.
		nested.Winners = append(nested.Winners, results.OuterFold{
			Params: plan.bestParams(found), Score: whole.score(score.OnTest),
			Correlations: lists.Map(score.OnTest.Correlations, func(r float64) results.Nullable { return results.Nullable(r) }),
		})
	}
	nested.Pairs = results.NamePairs(s.Data.ViewNames(), meanPairs(outerScores))
	nested.Predictions = gatherPredictions(s.Data, outer, outerScores)
	if final != nil {
		if err := inner[0].gatherScores(ctx, s, final, outer, outerScores); err != nil {
			return nil, nil, err
		}
	}
	return nested, tally.Warnings("outer fits", ""), nil
}

// tuneAndTest runs a search that lies on a fold's training rows, and scores its winner on the test rows.
func (p *Plan) tuneAndTest(ctx context.Context, s fit.Session, fold resample.Fold, want outputs) (*Result, foldScore, error) {
	found, err := p.Run(ctx, s, false)
	if err != nil {
		return nil, foldScore{}, err
	}
	if found.Failure != "" {
		return found, foldScore{FoldScores: fit.FoldScores{Failure: found.Failure}}, nil
	}
	scores, err := crossValidate(ctx, s, []fit.Pipeline{found.Winner}, fit.NewSplits([]resample.Fold{fold}), want)
	return found, scores[0][0], err
}
