package tune

import (
	"context"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// Result is what a search found.
type Result struct {
	// Rows has one for each candidate in each round.
	Rows []results.SearchRow
	// Best indexes Rows, and Winner is that candidate.
	Best   int
	Winner fit.Pipeline
	Tally  fit.Tally
	// Failure says why there is no winner.
	Failure string
}

// Run scores each round's candidates on the folds, and passes the best on to the next.
// The winner has the highest mean test score of the last round; of equals, the first.
func (p *Plan) Run(ctx context.Context, s fit.Session, trainScores bool) (*Result, error) {
	result := &Result{}
	alive := lists.Range(len(p.Candidates))
	for round := range p.Rounds {
		first := len(result.Rows)
		pipelines, err := p.runRound(ctx, s, round, alive, trainScores, result)
		if err != nil {
			return nil, err
		}
		means := lists.Map(result.Rows[first:], results.SearchRow.Mean)
		best := slices.Index(Rank(means), 1)
		result.Best = first + best
		result.Winner = pipelines[best]
		if p.Raise && result.Tally.Failed.Count > 0 {
			result.Failure = "a fit failed, and error_score is raise: " + result.Tally.Failed.Texts[0]
			return result, nil
		}
		if round+1 < len(p.Rounds) {
			alive = lists.Pick(alive, Survivors(means, p.Rounds[round+1].Candidates))
		}
	}
	if result.Tally.Failed.Count == result.Tally.Fits || math.IsNaN(result.Rows[result.Best].Mean()) {
		result.Failure = "no candidate could be fitted on every fold: " + result.Tally.Failed.Texts[0]
	}
	return result, nil
}

// runRound adds a row to the result for each of the candidates, and returns their pipelines.
func (p *Plan) runRound(ctx context.Context, s fit.Session, round int, candidates []int, trainScores bool, result *Result) (pipelines []fit.Pipeline, err error) {
	pipelines = make([]fit.Pipeline, len(candidates))
	for i, candidate := range candidates {
		if pipelines[i], err = p.Pipeline(candidate, round); err != nil {
			return nil, err
		}
	}
	scores, err := crossValidate(ctx, s, pipelines, p.splits[round](), outputs{Train: trainScores, Loss: p.Scoring == negativeLoss})
	if err != nil {
		return nil, err
	}
	for i, candidate := range candidates {
		row := results.SearchRow{
			Params: p.values(candidate, round), Candidate: candidate, Round: round,
			Correlations: meanCorrelations(scores[i], pipelines[i].Params.Dimensions()),
		}
		for _, score := range scores[i] {
			row.Test = append(row.Test, p.score(score.Test))
			if trainScores {
				row.Train = append(row.Train, p.score(score.Train))
			}
			result.Tally.Add(func() string { return "with " + results.FormatParams(row.Params) }, score.Failure, score.Warnings)
		}
		result.Rows = append(result.Rows, row)
	}
	return pipelines, nil
}
