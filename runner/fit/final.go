package fit

import (
	"context"
	"fmt"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/work"
)

// Final fits a pipeline to all training rows, and scores any held-out ones. It is
// a unit of its own, so that a search's refit serves a later fit step.
func (s Session) Final(ctx context.Context, p Pipeline) (result *results.Fit, err error) {
	// Only a large fit may keep other models waiting for the cores.
	const large = 4 << 20
	err = s.Runner.Run(ctx, work.Series{
		Units: 1, Fits: 1, Batch: 1, Spreads: s.Alone || s.Data.Values() > large,
		ID:  func(int) string { return work.Digest("final fit", s.TrainID, s.HoldoutID, p) },
		New: func() any { return &results.Fit{} },
		Compute: func(ctx context.Context, _ []int, emit func(int, any) error) error {
			final, err := s.final(ctx, p)
			if err != nil {
				return err
			}
			return emit(0, final)
		},
		Take: func(_ int, value any) { result = value.(*results.Fit) },
	})
	return result, err
}

func (s Session) final(ctx context.Context, p Pipeline) (*results.Fit, error) {
	shared, err := s.Data.Preprocess(p.Recipes)
	if err != nil {
		return nil, err
	}
	views := lists.Map(shared, func(view *View) *View { return new(*view) })
	shapes := make([]*results.Shapes, len(views))
	for i, view := range views {
		if !p.Estimator.Linear {
			if shapes[i], view.Grid, err = shapeGrid(view); err != nil {
				return nil, err
			}
		}
		if holdout := s.Data.Holdout; holdout != nil {
			view.testSamples = holdout.Samples
			if view.Test, err = Apply(view.Recipe, s.Data.Dataset, holdout, i); err != nil {
				return nil, err
			}
		}
	}
	want := Want{Scores: true, Correlations: true, Loadings: true, Weights: true, Details: true}
	outcome, err := Once(ctx, s.Engines(p.Estimator), Trial{Pipeline: p}, s.Data.ViewNames(), views, want)
	if err != nil {
		return nil, err
	}
	if outcome.Failure != "" {
		return nil, fmt.Errorf("%s: %s", p.Estimator.Name, outcome.Failure)
	}
	result := s.Data.summarise(p, outcome, shapes)
	if s.Data.Holdout != nil {
		result.HoldoutIDs = s.Data.Holdout.IDs
		result.HoldoutCorrelations = outcome.Unseen.Correlations(outcome.Test)
	}
	if outcome.State == nil {
		result.Warnings = append(result.Warnings, p.Estimator.Name+" did not save its model, so there is no model.ccaflow with which to score new rows")
	}
	result.Model, err = s.Data.save(p, outcome)
	return result, err
}

// Once fits a trial to views that are ready.
func Once(ctx context.Context, engine Engine, trial Trial, names []string, views []*View, want Want) (outcome *Outcome, err error) {
	loaded := make([]*loadedView, len(views))
	for i, view := range views {
		if loaded[i], err = load(engine, view, false); err != nil {
			return nil, err
		}
	}
	sample, err := newSample(loaded)
	if err != nil {
		return nil, err
	}
	task, err := sample.task(trial, want)
	if err != nil {
		return nil, err
	}
	batch := Batch{Estimator: trial.Pipeline.Estimator, ViewNames: names, Want: want, Tasks: []Task{task}}
	err = engine.Fit(ctx, batch, func(_ int, got *Outcome) error {
		sample.complete(got, task, want)
		outcome = got
		return nil
	})
	return outcome, err
}

func (d *Data) summarise(p Pipeline, outcome *Outcome, shapes []*results.Shapes) *results.Fit {
	result := &results.Fit{
		Estimator:    p.Estimator.Name,
		Params:       p.Params,
		IDs:          d.Train.IDs,
		Correlations: outcome.Correlations,
		Pairs:        results.NamePairs(d.ViewNames(), PairwiseCorrelations(outcome.Train)),
		Sparse:       p.Estimator.Sparse && p.Estimator.Linear,
		Objective:    outcome.Objective,
		Converged:    !outcome.Unconverged,
		Iterations:   outcome.Iterations,
		Warnings:     append(d.ConfoundWarnings(p.Recipes), outcome.Warnings...),
	}
	for i, view := range d.Views {
		details := outcome.Details[i]
		part := results.FitView{
			Name: view.Name, Features: view.Features, Inputs: outcome.Views[i].Recipe.Names(view.Features),
			Scores: outcome.Train[i], Loadings: outcome.Loadings[i], Weights: outcome.Weights[i],
			Directions: details.Directions, Importance: details.Importance,
			Deviation: details.TrainDeviation, HoldoutDeviation: details.TestDeviation,
		}
		if outcome.Test != nil {
			part.HoldoutScores = outcome.Test[i]
		}
		if details.Shapes != nil {
			part.Shapes = shapes[i]
			part.Shapes.Values = details.Shapes
		}
		result.Views = append(result.Views, part)
	}
	return result
}

// save returns the model file, or nil if the estimator cannot save.
func (d *Data) save(p Pipeline, outcome *Outcome) ([]byte, error) {
	if outcome.State == nil {
		return nil, nil
	}
	saved := model.Model{Family: p.Estimator.Family.Name, Estimator: p.Estimator.Name, Params: p.Params, State: outcome.State}
	saved.Plugin = p.Estimator.Family.ThirdPartyIdentity()
	for i, view := range d.Views {
		saved.Views = append(saved.Views, model.View{Name: view.Name, Features: view.Features, Recipe: outcome.Views[i].Recipe})
	}
	return saved.Encode()
}
