// Package local runs units of work through the cache, in batches on this machine's cores.
package local

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/work"
)

// Progress hears how many fits a step needs, and how they come about.
type Progress interface {
	// Announce gives the number in all series, if it is known, and Expect begins one.
	Announce(fits int)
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

// Keys yields those under which the work so far is stored, in pages of some size. Only the last is shorter, and it may be empty.
func (r *Runner) Keys(size int) iter.Seq[[]cache.Key] {
	return func(yield func([]cache.Key) bool) {
		var page []cache.Key
		for _, series := range r.asked {
			for rec := range recordsOf(series.units) {
				page = append(page, rec.key(r.Build, series.id))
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
	r.Cores.noteBusy(1)
	defer r.Cores.noteBusy(-1)
	return work.Guarded(compute)
}

// Run implements [work.Runner]. It takes what the cache has, and gives the rest to the executor.
func (r *Runner) Run(ctx context.Context, all ...work.Series) error {
	var (
		jobs   []Job
		taking sync.Mutex
	)
	for _, series := range all {
		r.Progress.Expect(series.AllFits())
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

// takeCached takes the units that the cache holds, and returns the others.
func (r *Runner) takeCached(ctx context.Context, series work.Series) (missing []int) {
	const lookup = 256 // Bounds the cached units in memory at once.
	store := r.Cache
	if r.Fresh {
		store = (*cache.Cache)(nil)
	}
	var page []record
	for next := range recordsOf(series.Units) {
		page = append(page, next)
		if next.end-page[0].first < lookup && next.end < series.Units {
			continue
		}
		if ctx.Err() != nil {
			break
		}
		for i, stored := range store.GetMany(lists.Map(page, func(rec record) cache.Key { return rec.key(r.Build, series.ID) })) {
			missing = r.take(series, page[i], stored, missing)
		}
		page = page[:0]
	}
	return missing
}

// take hands a stored record's units to their series, or else adds them to the missing ones.
func (r *Runner) take(series work.Series, rec record, stored []byte, missing []int) []int {
	values := rec.decode(stored, series.New)
	for i, value := range values {
		series.Take(rec.first+i, value)
		r.FitsReused.Add(int64(series.FitsOf(rec.first + i)))
		r.Progress.Reused(series.FitsOf(rec.first + i))
	}
	if values != nil {
		return missing
	}
	if missing == nil {
		missing = make([]int, 0, series.Units-rec.first) // Growing it would take several times as much.
	}
	for unit := rec.first; unit < rec.end; unit++ {
		missing = append(missing, unit)
	}
	return missing
}

// job passes every value through its encoding, so that it cannot matter where one came from.
func (r *Runner) job(series work.Series, units []int, taking *sync.Mutex) Job {
	bundles := &bundler{waiting: map[record]*bundle{}}
	return Job{
		Units: units, Batch: series.Batch, Together: series.Together, Spreads: series.Spreads,
		Key: func(unit int) cache.Key { return record{unit, unit + 1}.key(r.Build, series.ID) },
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
			r.FitsRun.Add(int64(series.FitsOf(unit)))
			r.Progress.Done(series.FitsOf(unit))
			taking.Lock()
			series.Take(unit, value)
			taking.Unlock()
			rec := recordOf(unit, series.Units)
			stored, err := bundles.add(rec, unit, encoded)
			if stored == nil {
				return err
			}
			return r.Cache.Put(rec.key(r.Build, series.ID), stored)
		},
		Release: sync.OnceFunc(func() {
			if series.Release != nil {
				series.Release()
			}
		}),
	}
}
