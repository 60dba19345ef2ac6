package fit

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const (
	// large is the number of values above which a data set counts as large.
	large = 4 << 20
	// bulky is the number of bytes of model and curves above which their stale copies are worth a collection.
	bulky = 16 << 20
)

// Final fits a pipeline to all training rows, and scores any held-out ones. It is
// a unit of its own, so that a search's refit serves a later fit step.
func (s Session) Final(ctx context.Context, p Pipeline) (result *results.Fit, err error) {
	err = s.Runner.Run(ctx, work.Series{
		// Only a large fit may keep other models waiting for the cores.
		Units: 1, Fits: 1, Batch: 1, Spreads: s.Alone || s.Data.Values() > large,
		ID:  func(int) string { return work.Digest("final fit", s.TrainID, s.HoldoutID, p) },
		New: func() any { return &results.Fit{} },
		Compute: func(ctx context.Context, _ []int, emit func(int, any) error) error {
			final, err := s.final(ctx, p)
			if err != nil {
				return err
			}
			releaseCopies(resultBytes(final))
			return emit(0, final)
		},
		Take: func(_ int, value any) { result = value.(*results.Fit) },
	})
	if err == nil && resultBytes(result) > bulky {
		debug.FreeOSMemory() // One collection spares the encoder's buffer, which the step will need again.
	}
	return result, err
}

// releaseCopies frees what handing on a result of so many bytes has left behind. The
// collector would wait for the heap to double, and a model can be as large as its data.
func releaseCopies(size int) {
	if size > bulky {
		runtime.GC() // A pooled buffer outlasts one collection.
		debug.FreeOSMemory()
	}
}

func resultBytes(result *results.Fit) int {
	size := len(result.Model)
	for _, view := range result.Views {
		if view.Shapes != nil {
			size += 8 * len(view.Shapes.Values.RawMatrix().Data)
		}
	}
	return size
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
		if holdout := s.Data.Holdout; holdout.Has(i) {
			view.testSamples = holdout.Samples
			if view.Test, err = Apply(view.Recipe, s.Data.Dataset, holdout, i); err != nil {
				return nil, err
			}
		} else if holdout != nil {
			// A plugin may want test rows of all views. One view's scores ignore the others, so any will do.
			view.Test = numeric.Rows(view.Train, make([]int, holdout.Len()))
		}
	}
	if !p.Estimator.Linear && s.Data.Values() > large {
		debug.FreeOSMemory() // The plugin is about to need the room.
	}
	want := Want{Scores: true, Correlations: true, Loadings: true, Weights: true, Details: true}
	outcome, err := Once(ctx, s.Engines(p.Estimator), Trial{Pipeline: p}, s.Data.ViewNames(), views, s.Data.Target, want)
	if err != nil {
		return nil, err
	}
	if outcome.Failure != "" {
		return nil, fmt.Errorf("%s: %s", p.Estimator.Name, outcome.Failure)
	}
	result := s.Data.summarise(p, outcome, shapes)
	releaseCopies(len(outcome.State) + resultBytes(result))
	fromOthers := make([]*readout.Readout, len(views))
	for i, view := range views {
		result.Views[i].VarianceExplained, fromOthers[i] = readout.Explain(view.Train, outcome.Train, i)
	}
	var learnt *readout.Readout
	if s.Data.Target != nil {
		learnt = readout.Learn(outcome.Train, s.Data.Target)
		result.Outcome = s.Data.Target.Name
	}
	if outcome.State == nil {
		result.Warnings = append(result.Warnings, p.Estimator.Name+" did not save its model, so there is no model.ccaflow with which to score new rows")
	}
	if s.Data.Holdout != nil {
		s.Data.addHoldout(result, outcome, learnt)
	}
	result.Model, err = s.Data.save(p, outcome, fromOthers, learnt)
	return result, err
}

// addHoldout adds what the held-out rows' views allow. learnt is nil without an outcome.
func (d *Data) addHoldout(result *results.Fit, outcome *Outcome, learnt *readout.Readout) {
	result.HoldoutIDs = d.Holdout.IDs
	present := d.Holdout.Present()
	scores := make([]*mat.Dense, len(d.Views))
	for _, i := range present {
		scores[i] = outcome.Test[i]
		result.Views[i].HoldoutScores = scores[i]
		result.Views[i].HoldoutDeviation = outcome.Details[i].TestDeviation
	}
	if len(present) > 1 {
		result.HoldoutCorrelations = outcome.Unseen.Correlations(lists.Pick(scores, present))
	}
	if learnt != nil {
		var warnings []string
		result.HoldoutPredictions, warnings = PredictNew(learnt, scores, d.HoldoutTarget, d.Holdout.IDs, d.ViewNames())
		result.Warnings = append(result.Warnings, warnings...)
	}
}

// Once fits a trial to views that are ready.
func Once(ctx context.Context, engine Engine, trial Trial, names []string, views []*View, target *readout.Target, want Want) (outcome *Outcome, err error) {
	loaded := make([]*loadedView, len(views))
	for i, view := range views {
		if loaded[i], err = load(engine, view, false); err != nil {
			return nil, err
		}
	}
	sample, err := newSample(loaded, target)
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
			Deviation: details.TrainDeviation,
		}
		part.Reduction = reduction(outcome.Views[i].Recipe, view.Features, part.Weights)
		if details.Shapes != nil {
			part.Shapes = shapes[i]
			part.Shapes.Values = details.Shapes
		}
		result.Views = append(result.Views, part)
	}
	return result
}

// reduction is nil unless the recipe has pca.
func reduction(recipe prep.Fitted, features []string, weights *mat.Dense) *results.Reduction {
	components := recipe.Components()
	if components == nil {
		return nil
	}
	before, _ := recipe.SplitAtProjection()
	return &results.Reduction{Features: before.Names(features), Components: components, Weights: recipe.FeatureWeights(weights, len(features))}
}

// save returns the model file, or nil if the estimator cannot save.
func (d *Data) save(p Pipeline, outcome *Outcome, fromOthers []*readout.Readout, learnt *readout.Readout) ([]byte, error) {
	if outcome.State == nil {
		return nil, nil
	}
	saved := model.Model{Family: p.Estimator.Family.Name, Estimator: p.Estimator.Name, Params: p.Params, State: outcome.State}
	saved.Plugin = p.Estimator.Family.ThirdPartyIdentity()
	for i, view := range d.Views {
		saved.Views = append(saved.Views, model.View{
			Name: view.Name, Features: view.Features, Recipe: outcome.Views[i].Recipe, Readout: fromOthers[i],
		})
	}
	if learnt != nil {
		saved.Outcome = &model.Outcome{Name: d.Target.Name, Classes: d.Target.Classes, Readout: learnt}
	}
	return saved.Encode()
}
