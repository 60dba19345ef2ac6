package tune

import (
	"maps"
	"sync"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
)

// Settings say how a search chooses.
type Settings struct {
	Strategy Strategy
	Scoring  string
	// ErrorScore is the score of a failed fit, unless Raise makes that stop the search.
	ErrorScore float64
	Raise      bool
	// Seed is that of the random candidates, and of the rows that halving takes.
	Seed uint64
}

// Plan is a search laid out on particular rows. A search, its outer folds and its permutations each run one.
type Plan struct {
	Settings
	// Base has the parameters as they were written, on which each candidate's are laid.
	Base       fit.Pipeline
	Candidates []Candidate
	// Folds are whole; a round of halving may use a part of each.
	Folds  []resample.Fold
	Rounds []Round

	views []string
	// splits has each round's.
	splits []func() []*fit.Split
}

// ResourceError says that a round of halving cannot work with its resource.
type ResourceError struct{ error }

// NewPlan lays a search out on folds, of which each repeat tests every row once.
func NewPlan(settings Settings, base fit.Pipeline, views []string, folds []resample.Fold, repeats int) (p *Plan, err error) {
	p = &Plan{Settings: settings, Base: base, Folds: folds, views: views}
	rows := len(folds[0].Train) + len(folds[0].Test)
	if p.Candidates, p.Rounds, err = settings.Strategy.Plan(rows, len(folds)/repeats, settings.Seed); err != nil {
		return nil, err
	}
	for i, round := range p.Rounds {
		own := folds
		if round.Resource > 0 && p.Resource() == "" {
			own, err = resample.Subsample(folds, round.Resource, rows, settings.Seed)
		} else {
			_, err = p.Pipeline(0, i)
		}
		if err != nil {
			return nil, ResourceError{err}
		}
		p.splits = append(p.splits, sync.OnceValue(func() []*fit.Split { return fit.NewSplits(own) }))
	}
	return p, nil
}

// Resource is the parameter that halving raises, or "".
func (p *Plan) Resource() string {
	if p.Strategy.Halving == nil {
		return ""
	}
	return p.Strategy.Halving.Resource
}

// values are a candidate's in a round, the resource included.
func (p *Plan) values(candidate, round int) Candidate {
	values := p.Candidates[candidate]
	if name := p.Resource(); name != "" {
		values = maps.Clone(values)
		values[name] = p.Rounds[round].Resource
	}
	return values
}

// Pipeline returns a candidate as it stands in a round.
func (p *Plan) Pipeline(candidate, round int) (pipeline fit.Pipeline, err error) {
	pipeline = p.Base
	pipeline.Params, err = Apply(p.Base.Estimator.Spec, p.Base.Params, p.values(candidate, round), p.views, p.Base.Seed)
	return pipeline, err
}

// MostDimensions is the largest number that the winner can have.
func (p *Plan) MostDimensions() (most int) {
	for candidate := range p.Candidates {
		if pipeline, err := p.Pipeline(candidate, len(p.Rounds)-1); err == nil {
			most = max(most, pipeline.Params.Dimensions())
		}
	}
	return most
}

// Fits counts those of one run.
func (p *Plan) Fits() (count int) {
	for _, round := range p.Rounds {
		count += round.Candidates * len(p.Folds)
	}
	return count
}

// Identity is all that decides the winner, besides the rows' values.
func (p *Plan) Identity() any {
	first := lists.Map(lists.Range(len(p.Candidates)), func(candidate int) fit.Pipeline {
		pipeline, _ := p.Pipeline(candidate, 0) // A run would fail too.
		return pipeline
	})
	return []any{first, p.Rounds, p.Resource(), p.Folds, p.Seed, p.Scoring, p.OnError()}
}
