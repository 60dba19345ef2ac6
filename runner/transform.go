package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rs/zerolog"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/engine"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/model"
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
	Jobs           int
	Log            zerolog.Logger
}

// Transform scores the rows, and writes the files into out only once all views are done.
func (s Scoring) Transform(ctx context.Context, out string) (written []string, err error) {
	indices, err := s.match()
	if err != nil {
		return nil, err
	}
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
	return s.write(out, files)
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

func (s Scoring) write(out string, files []results.File) (written []string, err error) {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(out)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if _, err := root.Stat("result.json"); err == nil {
		return nil, fmt.Errorf("%s holds a step's results, whose scores would be overwritten; choose another --out", out)
	}
	var inputs []string
	for _, view := range s.Views {
		inputs = append(inputs, view.Path)
	}
	if s.Samples != nil {
		inputs = append(inputs, s.Samples.Path)
	}
	dir := newOutput(root, inputs)
	for _, file := range files {
		path := filepath.Join(out, file.Name)
		if dir.isInput(file.Name) {
			return nil, fmt.Errorf("%s is an input and would be overwritten; choose another --out", path)
		}
		written = append(written, path)
	}
	for _, view := range s.Views {
		// Another model's deviations must not stand beside these scores.
		if stale := "deviation_" + view.Name + ".csv"; !dir.isInput(stale) {
			_ = root.Remove(stale)
		}
	}
	for _, file := range files {
		if err := dir.write(file.Name, file.Write); err != nil {
			return nil, err
		}
	}
	return written, nil
}
