package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

var searchType = &workflow.StepType{
	Name: "search", Ports: workflow.Input(workflow.Rows), Gives: workflow.Pipeline | workflow.FittedModel | workflow.Results, Distributed: true,
	Settings: func(seed uint64) any { return &Search{Search: workflow.Search{RandomState: seed}} },
	Result:   results.SearchJSON{},
}

// Search picks the candidate with the best cross-validated score.
type Search struct {
	workflow.Search

	node *step.Node
	plan *tune.Plan `digest:"*"`
	// outer are the folds of nested cross-validation, and inner their own searches.
	outer []resample.Fold `digest:"outer_cv"`
	inner []*tune.Plan
	// related warns of rows that look so.
	related []string
}

// Bind implements [step.Step].
func (s *Search) Bind(n *step.Node, problems *step.Problems) {
	s.node = n
	if s.OuterCV != nil && s.OuterCV.Groups != "" && s.CV.Groups == "" && s.CV.Column == "" {
		// Groups that only the outer folds name, such as sites, may be too few for the inner ones, which just choose settings.
		s.CV.Groups = n.Source.Data.Narrowest()
	}
	base := bindEstimator(n, s.Model, problems)
	if target := n.Source.Data.Target; target != nil || s.Outcome == nil {
		var err error
		s.Scoring, err = scoringFor(s.Scoring, target, len(n.Source.Recipes))
		problems.Add("scoring", err)
	}
	n.Model = &step.Model{
		Base: base, Search: n, Pipeline: s.winner, CV: &s.CV, TestCV: s.OuterCV,
		Settings: tune.Settings{
			Strategy: s.Strategy, Scoring: s.Scoring, Sequential: s.Sequential, OneSE: s.Select == "one_se",
			ErrorScore: s.ErrorScore, Raise: s.Raise, Seed: s.RandomState, Blocks: n.Source.Data.ResamplingUnits(n.Source.Data.Train),
		},
	}
	bindNeeds(n, problems)
	s.checkSearched(problems)
	s.related = checkRelatedInFolds(n, problems)
	plan, key, err := s.planOn(nil)
	if err == nil && !problems.Any() {
		key, err = s.spacesKey(), plan.Check()
	}
	problems.Add(key, err)
	s.plan = plan
	if s.OuterCV == nil || err != nil {
		return
	}
	s.outer, err = split(n.Source.Data, *s.OuterCV, s.RandomState, nil)
	problems.Add("outer_cv", err)
	if s.inner, key, err = s.planInside(s.outer); err != nil {
		problems.Add(key, fmt.Errorf("inside a fold of outer_cv: %w", err))
	}
}

func (s *Search) spacesKey() string {
	if s.Strategy.Random {
		return "param_distributions"
	}
	return "param_grid"
}

// checkSearched reports options that the recipes do not have just once, and estimators whose code cannot be read.
func (s *Search) checkSearched(problems *step.Problems) {
	for i, space := range s.Strategy.Spaces {
		path := s.spacesKey() + "."
		if len(s.Strategy.Spaces) > 1 {
			path += fmt.Sprint(i, ".")
		}
		for _, name := range slices.Sorted(maps.Keys(space)) {
			if option, ok := tune.ParseOption(name); ok {
				_, err := option.Places(s.node.Source.Recipes, s.node.Source.Data.ViewNames())
				problems.Add(path+name, err)
			}
		}
	}
	for _, e := range s.node.Model.Estimators() {
		_, err := e.Family.Identity()
		problems.Add("estimator", err)
	}
}

// planInside lays the search out on each fold's training rows.
func (s *Search) planInside(folds []resample.Fold) (plans []*tune.Plan, key string, err error) {
	plans = make([]*tune.Plan, len(folds))
	for f, fold := range folds {
		if plans[f], key, err = s.planOn(fold.Train); err != nil {
			return nil, key, err
		}
	}
	return plans, "", nil
}

// planOn lays the search out on some training rows. With an error it returns the key that this is about.
func (s *Search) planOn(rows []int) (plan *tune.Plan, key string, err error) {
	data := s.node.Source.Data
	folds, err := split(data, s.CV, s.RandomState, rows)
	if err != nil {
		return nil, "cv", err
	}
	if err := checkScorable(s.Scoring, data.Target, folds); err != nil {
		return nil, "scoring", err
	}
	plan, err = tune.NewPlan(s.node.Model.Settings, s.node.Model.Base, data.ViewNames(), folds)
	if _, ok := errors.AsType[tune.ResourceError](err); ok {
		return nil, "min_resources", err
	}
	return plan, "method", err
}

// candidates are the valid pipelines of the search, each as the last round would fit it.
func (s *Search) candidates() (all []fit.Pipeline) {
	for candidate := range s.plan.Candidates {
		pipeline, err := s.plan.Pipeline(candidate, len(s.plan.Rounds)-1)
		if err == nil {
			all = append(all, pipeline)
		}
	}
	return all
}

func (s *Search) winner() (fit.Pipeline, error) {
	return s.plan.Follow(s.node.Result.(*results.Search).Path)
}

// Names lists a search's files and its winner's.
func (*Search) Names(views []string) []string {
	return append(new(Fit).Names(views), "cv_results.csv", "outer_folds.csv")
}

// Memory implements [step.Large].
func (s *Search) Memory() local.Need {
	f := largestFootprint(s.node)
	return needOf(f.model(), f.resample(), smallerData)
}

// Blank implements [step.Step].
func (s *Search) Blank() results.Result { return &results.Search{} }

// Describe implements [step.Step].
func (s *Search) Describe(d cache.Description) (cache.Description, error) {
	d = describeEstimator(d, s.node, s.plan.Base)
	if s.Refit {
		d = s.node.Source.DescribeHoldout(d)
	}
	return d, nil
}

func (s *Search) foldWarnings() []string {
	target := s.node.Source.Data.Target
	return lists.AppendNew(classWarnings(target, s.plan.Folds), classWarnings(target, s.outer)...)
}

// Run implements [step.Step].
func (s *Search) Run(ctx context.Context, env step.Env) (results.Result, error) {
	session, release := s.plan.KeepFolds(s.node.Session(env))
	defer release()
	found, err := s.plan.Run(ctx, session, s.ReturnTrainScore)
	if err != nil {
		return nil, err
	}
	if found.Failure != "" {
		return nil, errors.New(found.Failure)
	}
	result := s.plan.Summarise(session.Data, found)
	var outerWarnings, fitWarnings []string
	if s.Refit {
		if result.Fit, err = session.Final(ctx, found.Winner); err != nil {
			return nil, fmt.Errorf("refitting the winner: %w", err)
		}
		fitWarnings = result.Fit.Warnings
	}
	if s.outer != nil {
		result.Nested, outerWarnings, err = tune.Nest(ctx, session, s.outer, s.inner, result.Fit)
	} else if s.Refit {
		err = s.plan.AddTestScores(ctx, session, found.Winner, result.Fit)
	}
	result.Warnings = lists.AppendNew(slices.Concat(s.related, s.foldWarnings(), result.Warnings, outerWarnings), fitWarnings...)
	return result, err
}

// Show implements [step.Shown].
func (s *Search) Show(shown *report.Step) {
	showEstimator(shown, s.node)
	shown.Section = report.SearchSection
	shown.Folds = foldWords(s.node.Source.Data, s.CV)
	if s.OuterCV != nil {
		shown.OuterFolds = foldWords(s.node.Source.Data, *s.OuterCV)
	}
	for _, space := range s.Strategy.Spaces {
		shown.Settings = append(shown.Settings, "searched: "+space.String())
		shown.Searched = append(shown.Searched, showSpace(space, s.node))
	}
}
