package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rs/zerolog"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/engine"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Scoring is new rows for a saved model.
type Scoring struct {
	Model     *model.Model
	Estimator *catalog.Estimator
	// Views are any of the model's, by name or index.
	Views   []dataset.ViewSpec
	Samples *table.Source
	// Join and MatchIDs are as in a workflow.
	Join, MatchIDs string
	// Guard needs only the inputs other than Views and Samples.
	Guard output.Guard
	Jobs  int
	Log   zerolog.Logger
}

// Transform scores the rows, and writes the files into out only once all views are done.
func (s Scoring) Transform(ctx context.Context, out string) (written []string, err error) {
	indices, err := s.match()
	if err != nil {
		return nil, err
	}
	s.warnOfChangedPlugin()
	features := make([][]string, len(indices))
	for i, view := range indices {
		features[i] = s.Model.Views[view].Features
	}
	data, err := dataset.ReadNew(ctx, dataset.Spec{Views: s.Views, Samples: s.Samples, Join: s.Join, MatchIDs: s.MatchIDs}, features, s.Jobs)
	advice, _ := errors.AsType[dataset.Advice](err)
	if advice.Inner || advice.Loose {
		return nil, fmt.Errorf("%w (transform takes `join` as --join, and `match_ids` as --match-ids)", err)
	}
	if err != nil {
		return nil, err
	}
	logReading(s.Log, data)

	plugins := host.New(host.Options{Jobs: 1, Log: s.Log})
	defer func() { err = errors.Join(err, plugins.Close()) }()
	var files []results.File
	for i, view := range indices {
		x, err := s.preprocess(data, i, s.Model.Views[view])
		if err != nil {
			return nil, err
		}
		scores, deviation, err := engine.On(plugins)(s.Estimator).Transform(ctx, s.Estimator, s.Model.State, view, x)
		if err != nil {
			return nil, err
		}
		name, ids := s.Views[i].Name, data.Train.IDs
		files = slices.Concat(files, results.ViewTable("scores", name, "id", ids, scores), results.DeviationTable("deviation", name, ids, deviation))
	}
	// Another model's deviations must not stand beside these scores.
	outdated := lists.Map(s.Views, func(view dataset.ViewSpec) string { return "deviation_" + view.Name + ".csv" })
	return s.save(ctx, out, files, outdated...)
}

func (s Scoring) warnOfChangedPlugin() {
	if s.Model.Plugin != "" && s.Model.Plugin != s.Estimator.Family.ThirdPartyIdentity() {
		s.Log.Warn().Msgf("the plugin %q has changed since this model was fitted, so its results may differ; restore the plugin, or fit again", s.Model.Family)
	}
}

// match puts the views in the model's order and spelling, and returns their indices.
func (s *Scoring) match() (indices []int, err error) {
	var names []string
	for _, view := range s.Model.Views {
		names = append(names, view.Name)
	}
	given := make([]*dataset.ViewSpec, len(names))
	for _, view := range s.Views {
		i, err := tune.FindView(view.Name, names)
		if err != nil {
			return nil, err
		}
		if given[i] != nil {
			return nil, fmt.Errorf("the view %s is given twice", names[i])
		}
		if confounds := s.Model.Views[i].Recipe.Confounds(); confounds != nil && s.Samples == nil {
			return nil, fmt.Errorf("the model removes %s from the view %s; give the new rows' values with --samples FILE", suggest.List(confounds, 5), names[i])
		}
		given[i] = &dataset.ViewSpec{Name: names[i], Source: view.Source}
	}
	s.Views = nil
	for i, view := range given {
		if view != nil {
			s.Views, indices = append(s.Views, *view), append(indices, i)
		}
	}
	return indices, nil
}

func (s Scoring) preprocess(data *dataset.Dataset, i int, view model.View) (*mat.Dense, error) {
	x, err := fit.Apply(view.Recipe, data, data.Train, i)
	if err != nil {
		return nil, err
	}
	for _, warning := range view.Recipe.Warnings(data.Train.Samples) {
		s.Log.Warn().Msg(warning)
	}
	if !numeric.Finite(x) {
		if err = data.CheckComplete(i); err != nil {
			return nil, fmt.Errorf("%w and fit again, or leave the sample out", err)
		}
	}
	return x, nil
}

func (s Scoring) save(ctx context.Context, out string, files []results.File, outdated ...string) (written []string, err error) {
	guard := s.Guard
	guard.Inputs = slices.Concat(guard.Inputs, lists.Map(s.Views, func(view dataset.ViewSpec) string { return view.Path }))
	if s.Samples != nil {
		guard.Inputs = append(guard.Inputs, s.Samples.Path)
	}
	return output.Save(ctx, out, guard, s.Log, files, outdated...)
}
