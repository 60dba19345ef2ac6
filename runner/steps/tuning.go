package steps

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
)

// tuning is a search laid out on particular rows. Searches, their outer folds
// and their permutations all run one, each with its own evaluator.
type tuning struct {
	*learner
	settings   *workflow.Search
	candidates []tune.Candidate
	// folds are whole; a round may use a part of each.
	folds  []resample.Fold
	rounds []round
}

type round struct {
	tune.Round
	folds []resample.Fold
}

// newTuning returns, with an error, the key that it is about.
func (l *learner) newTuning(settings *workflow.Search, rows []int) (t *tuning, key string, err error) {
	t = &tuning{learner: l, settings: settings}
	splitter, err := l.data.splitter(settings.CV, settings.RandomState)
	if err == nil {
		t.folds, err = splitter.SplitRows(rows)
	}
	if err != nil {
		return t, "cv", err
	}
	var plan []tune.Round
	if t.candidates, plan, err = settings.Strategy.Plan(len(rows), len(t.folds)/settings.CV.Repeats, settings.RandomState); err != nil {
		return t, "method", err
	}
	for _, planned := range plan {
		r := round{planned, t.folds}
		if r.Resource > 0 && t.resource() == "" {
			r.folds, err = resample.Subsample(t.folds, r.Resource, len(rows), settings.RandomState)
		} else {
			_, err = t.resolve(t.inRound(t.candidates[0], r))
		}
		if err != nil {
			return t, "min_resources", err
		}
		t.rounds = append(t.rounds, r)
	}
	return t, "", nil
}

// resource is the parameter that halving raises, if any.
func (t *tuning) resource() string {
	if h := t.settings.Strategy.Halving; h != nil {
		return h.Resource
	}
	return ""
}

func (t *tuning) inRound(candidate tune.Candidate, r round) tune.Candidate {
	if name := t.resource(); name != "" {
		candidate = maps.Clone(candidate)
		candidate[name] = r.Resource
	}
	return candidate
}

func (t *tuning) resolve(candidate tune.Candidate) (sdk.Params, error) {
	return tune.Apply(t.estimator.Spec, t.settings.Params, candidate, t.data.ViewNames(), t.node.seed)
}

func (t *tuning) fits() (count int) {
	for _, r := range t.rounds {
		count += r.Candidates * len(r.folds)
	}
	return count
}

// describeChoice adds all that decides the winner, besides the learner.
func (t *tuning) describeChoice(d cache.Description, prefix string) cache.Description {
	s := t.settings
	// Resolved, so that writing out a default changes nothing.
	base := map[string]any{}
	for _, param := range t.estimator.AllParams() {
		value := s.Params[param.Name]
		if value == nil && param.DefaultsToSeed {
			value = int(t.node.seed)
		}
		var err error
		if base[param.Name], err = param.Resolve(value, len(t.data.Views)); err != nil {
			base[param.Name] = value // A required one may be left to the grid, in whole or in part.
		}
	}
	d = describeValues(d, prefix+"params.", base).With(prefix+"method", s.Method)
	key := "param_grid."
	if s.Strategy.Random {
		key, d = "param_distributions.", d.With(prefix+"number of draws", s.Strategy.Draws)
	}
	for i, space := range s.Strategy.Spaces {
		label := prefix + key
		if i > 0 {
			label += fmt.Sprint(i, ".")
		}
		d = describeValues(d, label, space)
	}
	if s.Strategy.Random || s.Strategy.Halving != nil {
		d = d.With(prefix+"halving", asJSON(s.Strategy.Halving)).With(prefix+"random_state", s.RandomState)
	}
	return d.
		With(prefix+"number of grids", len(s.Strategy.Spaces)).
		With(prefix+"cv", hashOf(t.folds)).
		With(prefix+"scoring", s.Scoring).
		With(prefix+"error_score", fmt.Sprint(s.ErrorScore, s.Raise))
}

// trial is the outcome of a tuning.
type trial struct {
	rows []results.SearchRow
	// best indexes rows, and params are its own.
	best     int
	params   sdk.Params
	troubles tally
	// failure says why there is no winner.
	failure string
}

const negativeLoss = "neg_ey_loss"

func (t *tuning) run(ctx context.Context, evaluate evaluator, withTrain bool) (*trial, error) {
	outcome, alive := &trial{}, lists.Range(len(t.candidates))
	var means []float64
	for i, r := range t.rounds {
		if i > 0 {
			alive = lists.Pick(alive, tune.Survivors(means, r.Candidates))
		}
		params := make([]sdk.Params, len(alive))
		for c, candidate := range alive {
			var err error
			if params[c], err = t.resolve(t.inRound(t.candidates[candidate], r)); err != nil {
				return nil, err
			}
		}
		scores, err := evaluate(ctx, r.folds, params, detail{Train: withTrain, Loss: t.settings.Scoring == negativeLoss})
		if err != nil {
			return nil, err
		}
		first := len(outcome.rows)
		for c, candidate := range alive {
			row := results.SearchRow{
				Params: t.inRound(t.candidates[candidate], r), Candidate: candidate, Round: i,
				Correlations: meanCorrelations(scores[c], params[c].Dimensions()),
			}
			for _, score := range scores[c] {
				row.Test = append(row.Test, t.score(score.Test))
				if withTrain {
					row.Train = append(row.Train, t.score(score.Train))
				}
				outcome.troubles.add(func() string { return "with " + results.FormatParams(row.Params) }, score.Failure, score.Warnings)
			}
			outcome.rows = append(outcome.rows, row)
		}
		means = lists.Map(outcome.rows[first:], results.SearchRow.Mean)
		best := slices.Index(tune.Rank(means), 1)
		outcome.best, outcome.params = first+best, params[best]

		if failures := outcome.troubles.failures; t.settings.Raise && failures.count > 0 {
			outcome.failure = "a fit failed, and error_score is raise: " + failures.examples[0]
			return outcome, nil
		}
	}
	if failures := outcome.troubles.failures; failures.count == outcome.troubles.fits || math.IsNaN(outcome.rows[outcome.best].Mean()) {
		outcome.failure = "no candidate could be fitted on every fold: " + failures.examples[0]
	}
	return outcome, nil
}

func (t *tuning) score(m measures) float64 {
	switch scoring := t.settings.Scoring; {
	case m.Correlations == nil:
		return t.settings.ErrorScore
	case scoring == "first_correlation":
		return m.Correlations[0]
	case scoring == "sum_correlation":
		return floats.Sum(m.Correlations)
	case scoring == negativeLoss:
		return -m.Loss
	}
	return stat.Mean(m.Correlations, nil)
}
