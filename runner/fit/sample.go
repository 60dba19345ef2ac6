package fit

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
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
	s.standardised = sync.OnceValue(func() *mat.Dense { return s.target.Take(s.fitted()).Standardised() })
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

// fitted has the places of the training rows that the estimator gets, and is nil for all.
func (s *sample) fitted() []int {
	if a := s.views[0].absence; a.onlyComplete {
		return a.complete
	}
	return nil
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
	if rows := s.fitted(); rows != nil && trial.Shuffles != nil {
		task.Shuffles = Permutation{Shuffles: trial.Shuffles}.Among(rows)
	}
	if trial.Pipeline.Estimator.TakesOutcome {
		task.Target = s.standardised()
	}
	if !want.Loadings {
		return task, nil
	}
	all, err := s.features()
	task.Features = lists.Map(all, func(f *features) matrix.Matrix { return f.x })
	return task, err
}

// complete works out from the scores what the engine has left open, but for the loadings.
func (s *sample) complete(fitted *Result, shuffles []resample.Shuffle, want Want) {
	if fitted.Failure != "" {
		return
	}
	fitted.Views = lists.Map(s.views, func(view *loadedView) *PreparedView { return view.PreparedView })
	fitted.Leftover = s.leftover
	fitted.Target = s.target
	fitted.TestTarget = s.testTarget
	fitted.Warnings = lists.AppendNew(fitted.Warnings, s.warnings...)
	if slices.ContainsFunc(s.views, func(view *loadedView) bool { return view.absence.any() }) {
		s.markAbsent(fitted, shuffles)
	}
	if want.Correlations && fitted.Correlations == nil {
		fitted.Correlations = Correlations(fitted.Train)
	}
}

func (s *sample) markAbsent(fitted *Result, shuffles []resample.Shuffle) {
	var train, test []*mat.Dense
	for i, view := range s.views {
		var own, tested *mat.Dense
		if fitted.Test != nil {
			tested = fitted.Test[i]
		}
		own, tested = view.absence.restore(fitted.Train[i], tested, shuffleOf(shuffles, i))
		train = append(train, own)
		if tested != nil {
			test = append(test, tested)
		}
		if fitted.Details != nil {
			view.absence.restoreDeviations(&fitted.Details[i])
		}
	}
	fitted.Train, fitted.Test = train, test
}

func (r *Result) lacksLoadings(want Want) bool {
	return r.Failure == "" && want.Loadings && r.Loadings == nil
}

// addLoadings fills in those of some fits, which have their shuffles.
func (s *sample) addLoadings(fits []*Result, shuffles [][]resample.Shuffle, want Want) error {
	all, err := s.features()
	if err == nil {
		addLoadings(all, fits, shuffles, want.CrossLoadings)
	}
	return err
}
