package steps

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/results"
)

// Budget is the number of cores that all steps and plugins share.
type Budget struct {
	jobs  int
	cores *semaphore.Weighted
}

// NewBudget allows the given number of jobs at once.
func NewBudget(jobs int) *Budget {
	return &Budget{jobs, semaphore.NewWeighted(int64(jobs))}
}

// Progress hears how many fits a step needs, and how they come about.
type Progress interface {
	Expect(fits int)
	Done(fits int)
	Reused(fits int)
}

// Store keeps units of work, as a [cache.Cache] does.
type Store interface {
	GetMany(keys []cache.Key) [][]byte
	Put(key cache.Key, value []byte) error
}

// Work is the means that one running step has, and its count of fits.
type Work struct {
	Budget   *Budget
	Host     *host.Host
	Cache    Store
	Executor Executor
	// Fresh is set if cached units are not to be read.
	Fresh    bool
	Progress Progress
	Log      zerolog.Logger

	FitsRun, FitsReused atomic.Int64
	units               []cache.Key
}

// Units returns the keys of the units of work so far.
func (w *Work) Units() []cache.Key { return w.units }

// OnOneCore waits for a core of the budget, and turns a panic into an error.
func (w *Work) OnOneCore(ctx context.Context, do func() error) error {
	if err := w.Budget.cores.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.Budget.cores.Release(1)
	return Guarded(do)
}

// series is a list of units of work that are cached one by one and share
// their set-up, such as the candidates of one fold.
type series[T any] struct {
	units int
	// fits is the number of fits in one unit.
	fits int
	// batch is the most units to compute in one go.
	batch int
	key   func(unit int) cache.Key
	// compute works out some units on one core. Their values must not depend
	// on which others come with them.
	compute func(ctx context.Context, units []int, emit func(unit int, value *T) error) error
	// take receives each unit once, cached or computed, in no set order but
	// one at a time.
	take func(unit int, value *T)
	// release, if set, frees the set-up once nothing more will be computed.
	release func()
}

// runSeries takes what the cache has, and gives the rest to the executor.
func runSeries[T any](ctx context.Context, w *Work, all ...series[T]) error {
	var (
		jobs   []Job
		taking sync.Mutex
	)
	for _, s := range all {
		w.Progress.Expect(s.units * s.fits)
		if missing := s.takeCached(ctx, w); missing != nil {
			jobs = append(jobs, s.job(w, missing, &taking))
		}
	}
	if err := ctx.Err(); err != nil || jobs == nil {
		return err
	}
	err := w.Executor.Execute(ctx, w, jobs)
	for _, job := range jobs {
		job.Release()
	}
	return err
}

// job passes every value through its encoding, so that it cannot matter where one came from.
func (s series[T]) job(w *Work, units []int, taking *sync.Mutex) Job {
	return Job{
		Units: units, Key: s.key, Batch: s.batch,
		Compute: func(ctx context.Context, units []int, emit func(int, []byte) error) error {
			return s.compute(ctx, units, func(unit int, value *T) error {
				encoded, err := results.Encode(value)
				if err != nil {
					return err
				}
				return emit(unit, encoded)
			})
		},
		Deliver: func(unit int, encoded []byte) error {
			var value T
			if err := results.Decode(encoded, &value); err != nil {
				return err
			}
			w.FitsRun.Add(int64(s.fits))
			w.Progress.Done(s.fits)
			taking.Lock()
			s.take(unit, &value)
			taking.Unlock()
			return w.Cache.Put(s.key(unit), encoded)
		},
		Release: sync.OnceFunc(func() {
			if s.release != nil {
				s.release()
			}
		}),
	}
}

// takeCached takes the units that the cache holds, and returns the others.
func (s series[T]) takeCached(ctx context.Context, w *Work) (missing []int) {
	const lookup = 256 // Bounds the cached values in memory at once.
	source := w.Cache
	if w.Fresh {
		source = (*cache.Cache)(nil)
	}
	for from := 0; from < s.units && ctx.Err() == nil; from += lookup {
		keys := make([]cache.Key, min(lookup, s.units-from))
		for i := range keys {
			keys[i] = s.key(from + i)
		}
		w.units = append(w.units, keys...)
		for i, encoded := range source.GetMany(keys) {
			var value T
			if encoded == nil || results.Decode(encoded, &value) != nil {
				missing = append(missing, from+i)
				continue
			}
			s.take(from+i, &value)
			w.FitsReused.Add(int64(s.fits))
			w.Progress.Reused(s.fits)
		}
	}
	return missing
}

// runUnit is runSeries for a single unit.
func runUnit[T any](ctx context.Context, w *Work, key cache.Key, fits int, compute func(context.Context) (*T, error)) (*T, error) {
	var result *T
	err := runSeries(ctx, w, series[T]{
		units: 1, fits: fits, batch: 1,
		key: func(int) cache.Key { return key },
		compute: func(ctx context.Context, _ []int, emit func(int, *T) error) error {
			value, err := compute(ctx)
			if err != nil {
				return err
			}
			return emit(0, value)
		},
		take: func(_ int, value *T) { result = value },
	})
	return result, err
}
