// Package local runs units of work through the cache, in batches on this machine's cores.
package local

import (
	"context"
	"crypto/sha256"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/work"
)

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

// Executor computes the units that the cache lacks.
type Executor interface {
	// Execute delivers every unit of the jobs once, or returns an error.
	Execute(ctx context.Context, r *Runner, jobs []Job) error
}

// Job is the missing units of a series, as bytes.
type Job struct {
	Units []int
	Key   func(unit int) cache.Key
	// Batch, Together and Spreads are the series' own.
	Batch, Together int
	Spreads         bool
	// Compute works out units on the caller's core, and calls emit for each.
	Compute func(ctx context.Context, units []int, emit func(unit int, encoded []byte) error) error
	// Deliver stores a unit and hands it to the series. It is safe for concurrent use.
	Deliver func(unit int, encoded []byte) error
	// Release frees the set-up early. Nothing can be computed after it.
	Release func()
}

// Runner is the [work.Runner] of one step, and counts its fits.
type Runner struct {
	// Build identifies the program, on which every unit depends.
	Build string
	Cores *Cores
	// Memory bounds the batches at once. It may be nil.
	Memory *Reservation
	Cache  Store
	// Executor is Cores, unless the work goes to a cluster.
	Executor Executor
	// Fresh is set if cached units are not to be read.
	Fresh    bool
	Progress Progress
	Log      zerolog.Logger

	FitsRun, FitsReused atomic.Int64
	asked               []asked
}

// asked is what it takes to name a series' units again. Their keys would outweigh a test's results.
type asked struct {
	units int
	id    func(unit int) string
}

// Units counts the units of work so far.
func (r *Runner) Units() (count int) {
	for _, series := range r.asked {
		count += series.units
	}
	return count
}

// Keys yields those of the units of work so far, in pages of some size. Only the last is shorter, and it may be empty.
func (r *Runner) Keys(size int) iter.Seq[[]cache.Key] {
	return func(yield func([]cache.Key) bool) {
		var page []cache.Key
		for _, series := range r.asked {
			for unit := range series.units {
				page = append(page, r.key(series.id(unit)))
				if len(page) < size {
					continue
				}
				if !yield(page) {
					return
				}
				page = nil
			}
		}
		yield(page)
	}
}

// Do implements [work.Runner].
func (r *Runner) Do(ctx context.Context, compute func() error) error {
	if err := r.Cores.free.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.Cores.free.Release(1)
	return work.Guarded(compute)
}

// Run implements [work.Runner]. It takes what the cache has, and gives the rest to the executor.
func (r *Runner) Run(ctx context.Context, all ...work.Series) error {
	var (
		jobs   []Job
		taking sync.Mutex
	)
	for _, series := range all {
		r.Progress.Expect(series.Units * series.Fits)
		r.asked = append(r.asked, asked{series.Units, series.ID})
		missing := r.takeCached(ctx, series)
		if missing != nil {
			jobs = append(jobs, r.job(series, missing, &taking))
		}
	}
	if err := ctx.Err(); err != nil || jobs == nil {
		return err
	}
	err := r.Executor.Execute(ctx, r, jobs)
	for _, job := range jobs {
		job.Release()
	}
	return err
}

func (r *Runner) key(id string) cache.Key {
	// A unit is never explained, so it is spared the quoting of a description. Only the last part may hold a newline.
	return sha256.Sum256([]byte("unit\n" + r.Build + "\n" + work.Architecture() + "\n" + id))
}

// takeCached takes the units that the cache holds, and returns the others.
func (r *Runner) takeCached(ctx context.Context, series work.Series) (missing []int) {
	const lookup = 256 // Bounds the cached values in memory at once.
	store := r.Cache
	if r.Fresh {
		store = (*cache.Cache)(nil)
	}
	for from := 0; from < series.Units && ctx.Err() == nil; from += lookup {
		keys := make([]cache.Key, min(lookup, series.Units-from))
		for i := range keys {
			keys[i] = r.key(series.ID(from + i))
		}
		for i, encoded := range store.GetMany(keys) {
			value := series.New()
			if encoded == nil || results.Decode(encoded, value) != nil {
				if missing == nil {
					missing = make([]int, 0, series.Units-from-i) // Growing it would take several times as much.
				}
				missing = append(missing, from+i)
				continue
			}
			series.Take(from+i, value)
			r.FitsReused.Add(int64(series.Fits))
			r.Progress.Reused(series.Fits)
		}
	}
	return missing
}

// job passes every value through its encoding, so that it cannot matter where one came from.
func (r *Runner) job(series work.Series, units []int, taking *sync.Mutex) Job {
	return Job{
		Units: units, Batch: series.Batch, Together: series.Together, Spreads: series.Spreads,
		Key: func(unit int) cache.Key { return r.key(series.ID(unit)) },
		Compute: func(ctx context.Context, units []int, emit func(int, []byte) error) error {
			return series.Compute(ctx, units, func(unit int, value any) error {
				encoded, err := results.Encode(value)
				if err != nil {
					return err
				}
				return emit(unit, encoded)
			})
		},
		Deliver: func(unit int, encoded []byte) error {
			value := series.New()
			if err := results.Decode(encoded, value); err != nil {
				return err
			}
			r.FitsRun.Add(int64(series.Fits))
			r.Progress.Done(series.Fits)
			taking.Lock()
			series.Take(unit, value)
			taking.Unlock()
			return r.Cache.Put(r.key(series.ID(unit)), encoded)
		},
		Release: sync.OnceFunc(func() {
			if series.Release != nil {
				series.Release()
			}
		}),
	}
}
