package steps

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// fitWhole is a unit of its own, so that a search's refit serves a later fit step.
func (l *learner) fitWhole(ctx context.Context, work *Work, params sdk.Params) (*results.Fit, error) {
	key := describeValues(l.describeHoldout(l.unit("whole fit")), "params.", params).Key()
	return runUnit(ctx, work, key, 1, func(ctx context.Context) (*results.Fit, error) {
		learnt, err := l.whole()
		if err != nil {
			return nil, err
		}
		views, shapes := make([]host.View, len(learnt)), make([]*results.Shapes, len(learnt))
		for i, view := range learnt {
			views[i].Train = host.Transient(view.x)
			if !l.estimator.Linear {
				var grid *mat.Dense
				if shapes[i], grid, err = shapeGrid(l.data.Train.X[i], view); err != nil {
					return nil, err
				}
				views[i].Grid = host.Transient(grid)
			}
			if l.data.Holdout != nil {
				x, err := l.apply(i, view.recipe, l.data.Holdout, nil)
				if err != nil {
					return nil, err
				}
				views[i].Test = host.Transient(x)
			}
		}
		var fit *results.Fit
		want := host.Want{TrainScores: true, Weights: true, Details: true}
		task := l.task(params, views)
		task.Problem = l.solvable().problem
		err = l.fitAll(ctx, work, want, []host.Task{task}, func(_ int, outcome host.Result) error {
			fit, err = l.summarise(params, learnt, shapes, outcome)
			return err
		})
		return fit, err
	})
}

func (l *learner) summarise(params sdk.Params, learnt []learntView, shapes []*results.Shapes, outcome host.Result) (*results.Fit, error) {
	if outcome.Failure != "" {
		return nil, fmt.Errorf("%s: %s", l.estimator.Name, outcome.Failure)
	}
	fit := &results.Fit{
		Estimator:    l.estimator.Name,
		Params:       params,
		IDs:          l.data.Train.IDs,
		Correlations: numeric.Correlations(trainScores(outcome)),
		Sparse:       l.estimator.Sparse && l.estimator.Linear,
		Objective:    outcome.Diagnostics.Objective,
		Converged:    !outcome.Diagnostics.Unconverged,
		Iterations:   outcome.Diagnostics.Iterations,
		Warnings:     append(l.doubts(), outcome.Diagnostics.Warnings...),
	}
	for i, view := range l.data.Views {
		got := outcome.Views[i]
		loadings, err := learnt[i].loadings(outcome, i)
		if err != nil {
			return nil, err
		}
		fit.Views = append(fit.Views, results.FitView{
			Name: view.Name, Features: view.Features, Inputs: learnt[i].recipe.Names(view.Features),
			Scores: got.Train, HoldoutScores: got.Test,
			Loadings: loadings, Weights: got.Weights, Directions: got.Directions,
			Importance: got.Importance, Deviation: got.TrainDeviation, HoldoutDeviation: got.TestDeviation,
		})
		if got.Shapes != nil {
			shapes[i].Values = got.Shapes
			fit.Views[i].Shapes = shapes[i]
		}
		for j := i + 1; j < len(learnt); j++ {
			fit.Pairs = append(fit.Pairs, results.Pair{
				Views:        [2]string{view.Name, l.data.Views[j].Name},
				Correlations: numeric.ColumnCorrelations(got.Train, outcome.Views[j].Train),
			})
		}
	}
	if holdout := l.data.Holdout; holdout != nil {
		var unseen []*mat.Dense
		for _, view := range learnt {
			fit.Warnings = lists.AppendNew(fit.Warnings, view.recipe.Warnings(holdout.Samples)...)
			unseen = append(unseen, view.recipe.Unseen(holdout.Samples)...)
		}
		levels, err := resample.NewConfounds(unseen...)
		if err != nil {
			return nil, err
		}
		fit.HoldoutIDs, fit.HoldoutCorrelations = holdout.IDs, levels.Correlations(testScores(outcome))
	}
	var err error
	fit.Model, err = l.saved(params, learnt, outcome.State)
	return fit, err
}

// saved returns the model file, or nil if the estimator cannot save.
func (l *learner) saved(params sdk.Params, learnt []learntView, state []byte) ([]byte, error) {
	if state == nil {
		return nil, nil
	}
	saved := model.Model{Family: l.estimator.Family.Name, Estimator: l.estimator.Name, Params: params, State: state}
	for i, view := range l.data.Views {
		saved.Views = append(saved.Views, model.View{Name: view.Name, Features: view.Features, Recipe: learnt[i].recipe})
	}
	return saved.Encode()
}

func trainScores(outcome host.Result) []*mat.Dense {
	return lists.Map(outcome.Views, func(v host.ViewResult) *mat.Dense { return v.Train })
}

func testScores(outcome host.Result) []*mat.Dense {
	return lists.Map(outcome.Views, func(v host.ViewResult) *mat.Dense { return v.Test })
}
