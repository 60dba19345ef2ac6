package fit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// large is the number of values above which a data set counts as large.
const large = 4 << 20

// Final fits a pipeline to all training rows, and scores any held-out ones. It is
// a unit of its own, so that a search's refit serves a later fit step.
func (s Session) Final(ctx context.Context, p Pipeline) (result *results.Fit, err error) {
	err = s.Runner.Run(ctx, work.Series{
		// Only a large fit may keep other models waiting for the cores.
		Units: 1, Fits: []int{1}, Batch: 1, Spreads: s.Alone || s.Data.Values() > large,
		ID:  func(int) string { return digest.Of("final fit", s.TrainID, s.HoldoutID, p) },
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
	views := lists.Map(shared, func(view *PreparedView) *PreparedView { return new(*view) })
	shapes := make([]*results.Shapes, len(views))
	given := make([]*PreparedView, len(views))
	for i, view := range views {
		if holdout := s.Data.Holdout; holdout.Has(i) {
			own := holdout.Own(i)
			view.testSamples = own.Samples
			view.heldOut = own.X[i]
			view.absence.test = holdout.Places(nil, i)
			test, err := Apply(view.Recipe, s.Data.Dataset, holdout, i)
			if err != nil {
				return nil, err
			}
			view.setTest(test, holdout.Len())
		} else if holdout != nil {
			// A plugin may want test rows of all views. One view's scores ignore the others, so any will do.
			view.Test = numeric.Rows(view.Train, make([]int, holdout.Len()))
		}
		if given[i], err = view.in(formFor(p.Estimator, true)); err != nil {
			return nil, err
		}
		if !p.Estimator.Linear {
			if shapes[i], given[i].Grid, err = shapeGrid(given[i]); err != nil {
				return nil, err
			}
		}
	}
	want := Want{Scores: true, Correlations: true, Loadings: true, Weights: true, Details: true}
	fitted, err := Once(ctx, s.Engines(p.Estimator), Trial{Pipeline: p}, s.Data.ViewNames(), given, s.Data.Target, want)
	if err != nil {
		return nil, err
	}
	if fitted.Failure != "" {
		return nil, fmt.Errorf("%s: %s", p.Estimator.Name, fitted.Failure)
	}
	result := s.Data.summarise(p, fitted, shapes)
	result.CovarianceShares = covarianceShares(views, fitted)
	if a := given[0].absence; a.onlyComplete {
		result.Complete = len(a.complete)
	}
	saved := make([]model.SavedView, len(views))
	for i, view := range views {
		spread := readout.SpreadOf(view.Train)
		saved[i] = model.SavedView{Name: s.Data.Views[i].Name, Features: s.Data.Views[i].Features, Recipe: view.Recipe, Deviations: spread.Deviations, Used: usedInputs(fitted.Weights[i])}
		result.Views[i].VarianceExplained, saved[i].Readout = readout.Explain(view.Train, spread, fitted.Train, i)
		result.Artefacts = append(result.Artefacts, findArtefacts(saved[i].Name, view, fitted.Train[i])...)
		if s.Data.Holdout.Has(i) {
			result.Warnings = append(result.Warnings, scaleWarnings(saved[i], absent.Own(cmp.Or(view.absence.ownTest, view.Test)))...)
		}
	}
	result.Warnings = append(result.Warnings, lists.Map(result.Artefacts, results.Artefact.Warning)...)
	var learnt *readout.Readout
	if s.Data.Target != nil {
		learnt = readout.Learn(fitted.Train, s.Data.Target)
		result.Outcome = s.Data.Target.Name
	}
	if s.Data.Holdout != nil {
		s.Data.addHoldout(result, fitted, learnt)
	}
	if err := s.addFactors(ctx, p, result, fitted.State, views); err != nil {
		return nil, err
	}
	if err := s.addPartialDependence(ctx, p, result, fitted.State, views); err != nil {
		return nil, err
	}
	if unsaved := unsaved(p, fitted.State, views); unsaved != "" {
		result.Warnings = append(result.Warnings, unsaved+", so there is no model.ccaflow with which to score new rows")
		return result, nil
	}
	result.Model, err = s.Data.save(p, fitted.State, saved, learnt, result.Factors != nil)
	return result, err
}

// usedInputs lists the rows of some weights that are not all zero. It is nil if that is all of them, or if there are no weights.
func usedInputs(weights *mat.Dense) []int {
	if weights == nil {
		return nil
	}
	used := slices.DeleteFunc(lists.Range(weights.RawMatrix().Rows), func(j int) bool { return floats.Norm(weights.RawRowView(j), 1) == 0 })
	if len(used) == weights.RawMatrix().Rows || len(used) == 0 {
		return nil
	}
	return used
}

// unsaved says which part of a fitted pipeline cannot be stored, or is "".
func unsaved(p Pipeline, state []byte, views []*PreparedView) string {
	if state == nil {
		return p.Estimator.Name + " did not save its model"
	}
	for _, view := range views {
		for _, stage := range view.Recipe.Externals() {
			if stage.Transient {
				return stage.Name() + " cannot save what it learnt"
			}
		}
	}
	return ""
}

// Once fits a trial to views that are ready.
func Once(ctx context.Context, engine Engine, trial Trial, names []string, views []*PreparedView, target *readout.Target, want Want) (fitted *Result, err error) {
	loaded := make([]*loadedView, len(views))
	for i, view := range views {
		if loaded[i], err = load(engine, view, Use{}); err != nil {
			return nil, err
		}
	}
	sample, err := newSample(loaded, target)
	if err != nil {
		return nil, err
	}
	asked := want.ofEngine(slices.ContainsFunc(views, func(view *PreparedView) bool { return view.absence.any() }))
	task, err := sample.task(trial, asked)
	if err != nil {
		return nil, err
	}
	batch := Batch{Estimator: trial.Pipeline.Estimator, ViewNames: names, Want: asked, Tasks: []Task{task}}
	err = engine.Fit(ctx, batch, func(_ int, got *Result) error {
		fitted = got
		sample.complete(got, trial.Shuffles, want)
		if got.lacksLoadings(want) {
			return sample.addLoadings([]*Result{got}, [][]resample.Shuffle{trial.Shuffles}, want)
		}
		return nil
	})
	return fitted, err
}
