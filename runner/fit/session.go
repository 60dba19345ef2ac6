package fit

import (
	"context"
	"sync"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/work"
)

// Session is the means to fit pipelines to one data set.
type Session struct {
	Data    *Data
	Engines Engines
	Runner  work.Runner
	// TrainID and HoldoutID are digests of the rows, with the confounds that the pipelines use.
	TrainID, HoldoutID string
	// Alone is set if no other model is fitted at the same time, so that a lone fit may take every core.
	Alone bool

	// later, if not nil, keeps prepared views for the session's later experiments.
	later *lease
	// fed is the loader of [Session.Feeding], and permuted is set under a permutation, which asks only for scores.
	fed      Loader
	permuted bool
}

// Keeping returns a session whose experiments share the views that stay put, as far as the store's budget allows, until release is called.
func (s Session) Keeping() (_ Session, release func()) {
	s.later = s.Data.store.lease()
	return s, s.later.end
}

// HasRoomFor reports whether so many copies of the data fit in the store's budget.
func (s Session) HasRoomFor(copies int) bool {
	return int64(copies)*8*int64(s.Data.Values()) <= s.Data.store.budget
}

// Feeding returns a session that hands each view that it prepares to a loader too. It keeps that form for a [Loading], and not its engines'.
func (s Session) Feeding(loader Loader) Session {
	s.fed = loader
	return s
}

// Inline returns the session for work that is part of a permutation. It fits on the caller's core.
func (s Session) Inline() Session {
	return Session{Data: s.Data, Engines: s.Engines, Runner: work.Inline{}, later: s.later, permuted: true}
}

// On returns the session for rows that were derived from some of its views, and have their columns. origin says how.
func (s Session) On(rows *dataset.Rows, from []*PreparedView, origin ...any) Session {
	s.Data = s.Data.withRows(rows).follow(from)
	s.TrainID = digest.Of(s.TrainID, origin)
	return s
}

// Statistic is what to keep of each trial. Its type and its fields are part of each trial's cache key.
type Statistic[T any] interface {
	Want() Want
	Of(*Result) (T, error)
}

// Experiment is the trials of a design, and what to do with their results.
type Experiment func(Session) work.Series

// Run carries out experiments, side by side where it can.
func (s Session) Run(ctx context.Context, experiments ...Experiment) error {
	return s.Runner.Run(ctx, lists.Map(experiments, func(e Experiment) work.Series { return e(s) })...)
}

// Measure is the experiment that hands each trial's statistic to take: in no set order, but one at a time.
func Measure[T any](design Design, statistic Statistic[T], take func(trial int, value T)) Experiment {
	return func(s Session) work.Series {
		f := newFitter(s, design)
		name := sync.OnceValue(func() string { return digest.Of(s.TrainID, statistic) })
		return work.Series{
			Units: design.size, Fits: []int{1}, Batch: design.batch(),
			ID:  func(unit int) string { return name() + design.id(unit) },
			New: func() any { return new(T) },
			Compute: func(ctx context.Context, units []int, emit func(int, any) error) error {
				return f.fitAll(ctx, lists.Map(units, design.trial), statistic.Want(), func(i int, result *Result) error {
					value, err := statistic.Of(result)
					if err != nil {
						return err
					}
					return emit(units[i], &value)
				})
			},
			Take: func(unit int, value any) {
				take(unit, *value.(*T))
				f.finish(unit)
			},
			Release: f.close,
		}
	}
}

// Tabulate fits each pipeline to each split, and returns the statistic as values[pipeline][split].
func Tabulate[T any](ctx context.Context, s Session, pipelines []Pipeline, splits []*Split, statistic Statistic[T]) ([][]T, error) {
	return tabulate(ctx, s, Grid(pipelines, splits), statistic)
}

// tabulate takes a design that has a run of trials for each split.
func tabulate[T any](ctx context.Context, s Session, design Design, statistic Statistic[T]) ([][]T, error) {
	each := len(design.pipelines)
	values := lists.Map(design.pipelines, func(Pipeline) []T { return make([]T, design.size/each) })
	return values, s.Run(ctx, Measure(design, statistic, func(trial int, value T) { values[trial%each][trial/each] = value }))
}
