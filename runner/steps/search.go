package steps

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
)

// search picks the candidate with the best cross-validated score.
type search struct {
	*learner
	settings   *workflow.Search
	candidates []tune.Candidate
	folds      []resample.Fold
}

func newSearch(n *Node, settings *workflow.Search, problems *problems) *search {
	s := &search{learner: newLearner(n, settings.Model, problems), settings: settings, candidates: tune.Grid(settings.Grids)}
	splitter := resample.Splitter{
		Folds: settings.CV.Folds, Shuffle: settings.CV.Shuffle,
		Groups: s.data.blocks(s.data.Train), Seed: settings.RandomState,
	}
	var err error
	s.folds, err = splitter.Split(s.data.Train.Len())
	problems.add("cv", err)
	return s
}

func (s *search) blank() results.Result { return &results.Search{} }

func (s *search) resolve(candidate tune.Candidate) (sdk.Params, error) {
	return tune.Apply(s.estimator.Spec, s.settings.Params, candidate, s.data.ViewNames(), s.node.seed)
}

func (s *search) chosen() (sdk.Params, error) {
	return s.resolve(s.candidates[s.node.Result.(*results.Search).Best])
}

func (s *search) describe(d cache.Description) (cache.Description, error) {
	d = s.learner.describe(d)
	if s.settings.Refit {
		d = s.describeHoldout(d)
	}
	// Resolved, so that writing out a default changes nothing.
	base := map[string]any{}
	for _, param := range s.estimator.AllParams() {
		value := s.settings.Params[param.Name]
		if value == nil && param.DefaultsToSeed {
			value = int(s.node.seed)
		}
		base[param.Name], _ = param.Resolve(value, len(s.data.Views)) // A required one may be left to the grid.
	}
	d = describeValues(d, "params.", base).With("method", s.settings.Method)
	for i, grid := range s.settings.Grids {
		prefix := "param_grid."
		if i > 0 {
			prefix = fmt.Sprintf("param_grid.%d.", i)
		}
		d = describeValues(d, prefix, grid)
	}
	return d.
		With("number of grids", len(s.settings.Grids)).
		With("cv", hashFolds(s.folds...)).
		With("refit", s.settings.Refit).
		With("return_train_score", s.settings.ReturnTrainScore), nil
}

func (s *search) run(ctx context.Context, work *Work) (results.Result, error) {
	params := make([]sdk.Params, len(s.candidates))
	for i, candidate := range s.candidates {
		var err error
		if params[i], err = s.resolve(candidate); err != nil {
			return nil, err
		}
	}
	scores, err := s.crossValidate(ctx, work, s.folds, params, s.settings.ReturnTrainScore)
	if err != nil {
		return nil, err
	}

	result := &results.Search{Estimator: s.estimator.Name, Method: s.settings.Method, IDs: s.data.Train.IDs}
	result.Folds = make([]int, len(result.IDs))
	for f, fold := range s.folds {
		for _, row := range fold.Test {
			result.Folds[row] = f
		}
	}
	var troubles tally
	for c, candidate := range s.candidates {
		result.Rows = append(result.Rows, s.row(candidate, scores[c]))
		for _, score := range scores[c] {
			troubles.add("with "+results.FormatParams(candidate), score.Failure, score.Warnings)
		}
	}
	ranks := tune.Rank(mapped(result.Rows, results.SearchRow.Mean))
	for c, rank := range ranks {
		result.Rows[c].Rank = rank
	}
	result.Best = slices.Index(ranks, 1)
	if math.IsNaN(result.Rows[result.Best].Mean()) {
		return nil, fmt.Errorf("no candidate could be fitted on every fold: %s", troubles.failures.examples[0])
	}
	result.Warnings = troubles.warnings("fits", "and scored NaN")

	if s.settings.Refit {
		if result.Fit, err = s.fitWhole(ctx, work, params[result.Best]); err != nil {
			return nil, fmt.Errorf("refitting the winner: %w", err)
		}
		result.Warnings = appendNew(result.Warnings, result.Fit.Warnings...)
	}
	return result, nil
}

func (s *search) row(candidate tune.Candidate, scores []foldScore) results.SearchRow {
	row := results.SearchRow{Params: candidate}
	for _, score := range scores {
		row.Test = append(row.Test, meanOrNaN(score.Test))
		if s.settings.ReturnTrainScore {
			row.Train = append(row.Train, meanOrNaN(score.Train))
		}
	}
	if !math.IsNaN(row.Mean()) {
		row.Correlations = make([]float64, len(scores[0].Test))
		for _, score := range scores {
			floats.Add(row.Correlations, score.Test)
		}
		floats.Scale(1/float64(len(scores)), row.Correlations)
	}
	return row
}

func meanOrNaN(correlations []float64) float64 {
	if correlations == nil {
		return math.NaN()
	}
	return stat.Mean(correlations, nil)
}
