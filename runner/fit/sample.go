package fit

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// sample is the views of one or more trials, side by side.
type sample struct {
	views    []*loadedView
	leftover Leftover
	warnings []string
	// target and testTarget are as in a [Result], and standardised as in a [Task].
	target, testTarget *readout.Target
	standardised       func() *mat.Dense
}

func newSample(views []*loadedView, target *readout.Target) (s *sample, err error) {
	train, test := views[0].Split.rows()
	s = &sample{views: views, target: target.Take(train)}
	s.standardised = sync.OnceValue(s.target.Standardised)
	if test != nil {
		s.testTarget = target.Take(test)
	}
	for _, view := range views {
		if view.testSamples != nil {
			s.warnings = lists.AppendNew(s.warnings, view.Recipe.Warnings(view.testSamples)...)
		}
	}
	s.leftover, err = newLeftover(lists.Map(views, func(view *loadedView) *PreparedView { return view.PreparedView }))
	return s, err
}

func (s *sample) features() (all []*features, err error) {
	all = make([]*features, len(s.views))
	for i, view := range s.views {
		if all[i], err = view.features(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *sample) task(trial Trial, want Want) (Task, error) {
	task := Task{
		Views:    lists.Map(s.views, func(view *loadedView) Loaded { return view.loaded }),
		Shuffles: trial.Shuffles,
		Params:   trial.Pipeline.Params,
		Seed:     trial.Pipeline.Params.Seed(trial.Pipeline.Seed),
	}
	if trial.Pipeline.Estimator.TakesOutcome {
		task.Target = s.standardised()
	}
	if !want.Loadings {
		return task, nil
	}
	all, err := s.features()
	task.Features = lists.Map(all, func(f *features) *mat.Dense { return f.x })
	return task, err
}

// complete works out from the scores what the engine has left open, but for the loadings.
func (s *sample) complete(fitted *Result, want Want) {
	if fitted.Failure != "" {
		return
	}
	fitted.Views = lists.Map(s.views, func(view *loadedView) *PreparedView { return view.PreparedView })
	fitted.Leftover = s.leftover
	fitted.Target = s.target
	fitted.TestTarget = s.testTarget
	fitted.Warnings = lists.AppendNew(fitted.Warnings, s.warnings...)
	if want.Correlations && fitted.Correlations == nil {
		fitted.Correlations = numeric.Correlations(fitted.Train)
	}
}

func (r *Result) lacksLoadings(want Want) bool {
	return r.Failure == "" && want.Loadings && r.Loadings == nil
}

// addLoadings fills in those of some tasks' fits.
func (s *sample) addLoadings(fits []*Result, tasks []Task, want Want) {
	all, _ := s.features() // The tasks have met any error.
	addLoadings(all, fits, tasks, want.CrossLoadings)
}
