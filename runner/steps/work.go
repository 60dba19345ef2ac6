package steps

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"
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

// Work is the means that one running step has, and its count of fits.
type Work struct {
	Budget *Budget
	Host   *host.Host
	Cache  *cache.Cache
	// Fresh is set if cached units are not to be read.
	Fresh    bool
	Progress Progress
	Log      zerolog.Logger

	FitsRun, FitsReused atomic.Int64
	units               []cache.Key
}

// Units returns the keys of the units of work so far.
func (w *Work) Units() []cache.Key { return w.units }

func (w *Work) onOneCore(ctx context.Context, do func() error) error {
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

// batch is some units of one series.
type batch struct {
	series int
	units  []int
}

// runSeries takes what the cache has and computes the rest, in parallel.
func runSeries[T any](ctx context.Context, w *Work, all ...series[T]) error {
	batches := make([][]batch, len(all))
	pending := make([]atomic.Int64, len(all))
	for i, s := range all {
		w.Progress.Expect(s.units * s.fits)
		for _, units := range w.Budget.divide(s.takeCached(ctx, w), s.batch) {
			batches[i] = append(batches[i], batch{i, units})
		}
		pending[i].Store(int64(len(batches[i])))
	}

	if err := ctx.Err(); err != nil {
		return err
	}

	var taking sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	var stopped error
	for _, b := range w.Budget.interleave(batches) {
		s := all[b.series]
		finish := func() {
			if pending[b.series].Add(-1) == 0 && s.release != nil {
				s.release()
			}
		}
		if err := w.Budget.cores.Acquire(ctx, 1); err != nil {
			stopped = err
			finish()
			continue
		}
		group.Go(func() error {
			defer w.Budget.cores.Release(1)
			defer finish()
			return Guarded(func() error {
				return s.compute(ctx, b.units, func(unit int, value *T) error {
					if err := s.store(w, unit, value); err != nil {
						return err
					}
					taking.Lock()
					defer taking.Unlock()
					s.take(unit, value)
					return nil
				})
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return stopped
}

// takeCached takes the units that the cache holds, and returns the others.
func (s series[T]) takeCached(ctx context.Context, w *Work) (missing []int) {
	const lookup = 256 // Bounds the cached values in memory at once.
	source := w.Cache
	if w.Fresh {
		source = nil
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

func (s series[T]) store(w *Work, unit int, value *T) error {
	w.FitsRun.Add(int64(s.fits))
	w.Progress.Done(s.fits)
	encoded, err := results.Encode(value)
	if err != nil {
		return err
	}
	return w.Cache.Put(s.key(unit), encoded)
}

// divide cuts units into batches of at most size, as many for each job.
func (b *Budget) divide(units []int, size int) [][]int {
	rounds := (len(units) + size*b.jobs - 1) / (size * b.jobs)
	parts := make([][]int, min(len(units), rounds*b.jobs))
	for i := range parts {
		parts[i] = units[i*len(units)/len(parts) : (i+1)*len(units)/len(parts)]
	}
	return parts
}

// interleave orders batches so that the jobs set up different series at the
// same time, while no more series are open than there are jobs.
func (b *Budget) interleave(batches [][]batch) []batch {
	var order []batch
	batches = slices.DeleteFunc(batches, func(list []batch) bool { return list == nil })
	for window := range slices.Chunk(batches, b.jobs) {
		for turn, more := 0, true; more; turn++ {
			more = false
			for _, list := range window {
				if turn < len(list) {
					order, more = append(order, list[turn]), true
				}
			}
		}
	}
	return order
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
