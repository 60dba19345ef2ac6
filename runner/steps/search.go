package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
)

// search picks the candidate with the best cross-validated score.
type search struct {
	*tuning
	// outer are the folds of nested cross-validation, and inner their own searches.
	outer []resample.Fold
	inner []*tuning
}

func newSearch(n *Node, settings *workflow.Search, problems *problems) *search {
	l := newLearner(n, settings.Model, problems)
	whole, key, err := l.newTuning(settings, lists.Range(l.data.Train.Len()))
	problems.add(key, err)
	s := &search{tuning: whole}
	if settings.OuterCV == nil || err != nil {
		return s
	}
	s.outer, err = l.data.split(*settings.OuterCV, settings.RandomState)
	problems.add("outer_cv", err)
	for _, fold := range s.outer {
		inner, key, err := l.newTuning(settings, fold.Train)
		if err != nil {
			problems.add(key, fmt.Errorf("inside a fold of outer_cv: %w", err))
			break
		}
		s.inner = append(s.inner, inner)
	}
	return s
}

func (s *search) blank() results.Result { return &results.Search{} }

func (s *search) chosen() (sdk.Params, error) {
	result := s.node.Result.(*results.Search)
	best := result.Rows[result.Best]
	return s.resolve(s.inRound(s.candidates[best.Candidate], s.rounds[best.Round]))
}

func (s *search) chooser() (*tuning, error) { return s.tuning, nil }

func (s *search) describe(d cache.Description) (cache.Description, error) {
	d = s.learner.describe(d)
	if s.settings.Refit {
		d = s.describeHoldout(d)
	}
	nested := append([][]resample.Fold{s.outer}, lists.Map(s.inner, func(t *tuning) []resample.Fold { return t.folds })...)
	return s.describeChoice(d, "").
		With("outer_cv", hashOf(nested)).
		With("blocks split", s.foldDoubts()).
		With("refit", s.settings.Refit).
		With("return_train_score", s.settings.ReturnTrainScore), nil
}

func (s *search) foldDoubts() []string {
	return lists.AppendNew(s.data.foldDoubts(s.folds), s.data.foldDoubts(s.outer)...)
}

func (s *search) run(ctx context.Context, work *Work) (results.Result, error) {
	outcome, err := s.tuning.run(ctx, s.crossValidator(work), s.settings.ReturnTrainScore)
	if err != nil {
		return nil, err
	}
	if outcome.failure != "" {
		return nil, errors.New(outcome.failure)
	}
	result := &results.Search{
		Estimator: s.estimator.Name, Method: s.settings.Method, Scoring: s.settings.Scoring,
		Rows: outcome.rows, Best: outcome.best, Folds: s.data.recordFolds(s.folds), Resource: s.resource(),
		Edges:    s.edges(s.candidates[outcome.rows[outcome.best].Candidate]),
		Warnings: append(s.foldDoubts(), outcome.troubles.warnings("fits", fmt.Sprint("and scored ", s.settings.ErrorScore))...),
	}
	for i, rank := range tune.Rank(lists.Map(result.Rows, results.SearchRow.Mean)) {
		result.Rows[i].Rank = rank
	}
	if s.settings.Strategy.Halving != nil {
		result.Rounds = lists.Map(s.rounds, func(r round) results.Round { return results.Round(r.Round) })
	}
	if draws := s.settings.Strategy.Draws; draws > len(s.candidates) {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the lists allow only %d different candidates, not %d, so all were tried", len(s.candidates), draws))
	}
	if result.Nested, err = s.nest(ctx, work, &result.Warnings); err != nil {
		return nil, err
	}
	if s.settings.Refit {
		if result.Fit, err = s.fitWhole(ctx, work, outcome.params); err != nil {
			return nil, fmt.Errorf("refitting the winner: %w", err)
		}
		result.Warnings = lists.AppendNew(result.Warnings, result.Fit.Warnings...)
	}
	return result, nil
}

// edges passes over a winner at the end of what its parameter allows, such as c = 0.
func (s *search) edges(winner tune.Candidate) (edges []results.Edge) {
	for _, name := range slices.Sorted(maps.Keys(winner)) {
		tried := slices.DeleteFunc(lists.Map(s.candidates, func(c tune.Candidate) float64 { return results.Number(c[name]) }), math.IsNaN)
		target, _ := tune.FindTarget(s.estimator.Spec, name, s.data.ViewNames()) // The workflow has checked it.
		switch best, allowed := results.Number(winner[name]), target.Param.Range; {
		case len(tried) == 0 || slices.Min(tried) == slices.Max(tried):
		case best == slices.Min(tried) && allowed.Contains(math.Nextafter(best, math.Inf(-1))):
			edges = append(edges, results.Edge{Name: name, Side: "lowest"})
		case best == slices.Max(tried) && allowed.Contains(math.Nextafter(best, math.Inf(1))):
			edges = append(edges, results.Edge{Name: name, Side: "highest"})
		}
	}
	return edges
}

// nest searches inside each outer fold, and scores its winner on rows that the search never saw.
func (s *search) nest(ctx context.Context, work *Work, warnings *results.Warnings) (*results.Nested, error) {
	if s.outer == nil {
		return nil, nil
	}
	nested, evaluate := &results.Nested{Folds: s.data.recordFolds(s.outer)}, s.crossValidator(work)
	var troubles tally
	for f, inner := range s.inner {
		outcome, err := inner.run(ctx, evaluate, false)
		if err != nil {
			return nil, err
		}
		score := foldScore{Failure: outcome.failure}
		if score.Failure == "" {
			scores, err := evaluate(ctx, s.outer[f:f+1], []sdk.Params{outcome.params}, detail{Loss: s.settings.Scoring == negativeLoss})
			if err != nil {
				return nil, err
			}
			score = scores[0][0]
		}
		if score.Failure != "" {
			return nil, fmt.Errorf("outer fold %d: %s", f, score.Failure)
		}
		troubles.add(func() string { return fmt.Sprint("outer fold ", f) }, "", score.Warnings)
		nested.Winners = append(nested.Winners, results.OuterFold{
			Params: outcome.rows[outcome.best].Params, Score: s.score(score.Test), Correlations: score.Test.Correlations,
		})
	}
	*warnings = append(*warnings, troubles.warnings("outer fits", "")...)
	return nested, nil
}

func (d *Data) recordFolds(folds []resample.Fold) results.Folds {
	return results.Folds{IDs: d.Train.IDs, Repeats: resample.Assignments(folds, d.Train.Len())}
}
