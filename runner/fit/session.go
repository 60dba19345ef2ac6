package fit

import (
	"context"
	"sync"

	"github.com/ccaflow/ccaflow/runner/dataset"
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

	// shared, if not nil, serves all experiments: inside one permutation of [Repeat], or after [Session.Keeping].
	shared *loader
}

// Keeping returns a session whose experiments share the views of some splits, if those are small, until release is called.
func (s Session) Keeping(splits []*Split) (_ Session, release func()) {
	const values = 8 << 20
	if s.Data.Values()*len(splits) > values {
		return s, func() {}
	}
	l := newLoader(s.Data, s.Engines)
	l.kept = splits
	s.shared = l
	return s, func() {
		l.kept = nil
		l.close()
	}
}

// On returns the session for rows that were derived from some of its views, and have their columns. origin says how.
func (s Session) On(rows *dataset.Rows, from []*View, origin ...any) Session {
	s.Data = s.Data.withRows(rows).follow(from)
	s.TrainID = work.Digest(s.TrainID, origin)
	return s
}

// Statistic is what to keep of each trial.
type Statistic[T any] struct {
	// Name tells it from every other statistic of the same trials.
	Name string
	Want Want
	Of   func(*Outcome) (T, error)
}

// Experiment is the trials of a design, and what to do with their outcomes.
type Experiment func(Session) work.Series

// Run carries out experiments, side by side where it can.
func (s Session) Run(ctx context.Context, experiments ...Experiment) error {
	return s.Runner.Run(ctx, lists.Map(experiments, func(e Experiment) work.Series { return e(s) })...)
}

// Measure is the experiment that hands each trial's statistic to take: in no set order, but one at a time.
func Measure[T any](design Design, statistic Statistic[T], take func(trial int, value T)) Experiment {
	return func(s Session) work.Series {
		lazy := &lazyLoader{open: func() (*loader, error) { return s.loader(design) }}
		name := sync.OnceValue(func() string { return work.Digest(s.TrainID, statistic.Name, statistic.Want) })
		taken := map[int]int{} // by split
		return work.Series{
			Units: design.size, Fits: 1, Batch: design.batch(),
			ID:  func(unit int) string { return name() + design.id(unit) },
			New: func() any { return new(T) },
			Compute: func(ctx context.Context, units []int, emit func(int, any) error) error {
				loader, err := lazy.get()
				if err != nil {
					return err
				}
				return loader.fitAll(ctx, lists.Map(units, design.trial), statistic.Want, func(i int, outcome *Outcome) error {
					value, err := statistic.Of(outcome)
					if err != nil {
						return err
					}
					return emit(units[i], &value)
				})
			},
			Take: func(unit int, value any) {
				take(unit, *value.(*T))
				if design.perSplit == 0 {
					return
				}
				split := unit / design.perSplit
				taken[split]++
				if taken[split] == design.perSplit {
					lazy.ifOpen(func(l *loader) { l.release(design.trial(unit).Split) })
				}
			},
			Release: lazy.close,
		}
	}
}

// Tabulate fits each pipeline to each split, and returns the statistic as values[pipeline][split].
func Tabulate[T any](ctx context.Context, s Session, pipelines []Pipeline, splits []*Split, statistic Statistic[T]) ([][]T, error) {
	values := lists.Map(pipelines, func(Pipeline) []T { return make([]T, len(splits)) })
	return values, s.Run(ctx, Measure(Grid(pipelines, splits), statistic, func(trial int, value T) {
		values[trial%len(pipelines)][trial/len(pipelines)] = value
	}))
}

// batch is the most trials for one core at a time. Cores then seldom wait for the same split.
func (d Design) batch() int {
	const usual, most = 50, 256
	if d.perSplit == 0 {
		return usual
	}
	return min(d.perSplit, most)
}

func (s Session) loader(design Design) (*loader, error) {
	switch {
	case design.views != nil:
		preprocessed, err := s.Data.Preprocess(design.recipes)
		if err != nil {
			return nil, err
		}
		views, err := design.views(preprocessed)
		return newLoader(s.Data.With(views).follow(preprocessed), s.Engines), err
	case s.shared != nil:
		return s.shared, nil
	}
	return newLoader(s.Data, s.Engines), nil
}

// lazyLoader spares a series that is wholly cached its set-up.
type lazyLoader struct {
	open func() (*loader, error)

	mutex  sync.Mutex
	loader *loader
}

func (l *lazyLoader) get() (*loader, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.loader == nil {
		opened, err := l.open()
		if err != nil {
			return nil, err
		}
		l.loader = opened
	}
	return l.loader, nil
}

func (l *lazyLoader) ifOpen(do func(*loader)) {
	l.mutex.Lock()
	opened := l.loader
	l.mutex.Unlock()
	if opened != nil {
		do(opened)
	}
}

func (l *lazyLoader) close() {
	l.ifOpen((*loader).close)
	l.loader = nil
}
