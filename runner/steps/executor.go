package steps

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ccaflow/ccaflow/cache"
)

// Executor computes the units of work that the cache lacks. Steps do not know where.
type Executor interface {
	// Execute delivers every unit of the jobs once, or returns an error.
	Execute(ctx context.Context, w *Work, jobs []Job) error
}

// Job is some units that share their set-up.
type Job struct {
	Units []int
	Key   func(unit int) cache.Key
	// Batch is the most units for one call of Compute.
	Batch int
	// Compute works out units on the caller's core, and calls emit for each.
	Compute func(ctx context.Context, units []int, emit func(unit int, encoded []byte) error) error
	// Deliver stores a unit and hands it to the step. It is safe for concurrent use.
	Deliver func(unit int, encoded []byte) error
	// Release frees the set-up early. Nothing can be computed after it.
	Release func()
}

// Local computes on this machine, within the budget.
type Local struct{}

// batch is some units of one job.
type batch struct {
	job   int
	units []int
}

// Execute implements [Executor].
func (Local) Execute(ctx context.Context, w *Work, jobs []Job) error {
	batches, pending := make([][]batch, len(jobs)), make([]atomic.Int64, len(jobs))
	for i, job := range jobs {
		for _, units := range w.Budget.divide(job.Units, job.Batch) {
			batches[i] = append(batches[i], batch{i, units})
		}
	}
	order := w.Budget.taper(w.Budget.interleave(batches))
	for _, b := range order {
		pending[b.job].Add(1)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, b := range order {
		if err := w.Budget.cores.Acquire(ctx, 1); err != nil {
			group.Go(func() error { return err })
			break
		}
		group.Go(func() error {
			defer w.Budget.cores.Release(1)
			job := jobs[b.job]
			err := Guarded(func() error { return job.Compute(ctx, b.units, job.Deliver) })
			if pending[b.job].Add(-1) == 0 {
				job.Release()
			}
			return err
		})
	}
	return group.Wait()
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

// interleave orders batches so that the cores set up different jobs at the
// same time, while few more are open than there are cores.
func (b *Budget) interleave(batches [][]batch) []batch {
	var order []batch
	batches = slices.DeleteFunc(batches, func(list []batch) bool { return list == nil })
	// A last window with fewer jobs than cores would leave some waiting, so all windows share the rest.
	windows := max(1, len(batches)/b.jobs)
	for w := range windows {
		window := batches[w*len(batches)/windows : (w+1)*len(batches)/windows]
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

// taper cuts the last batch of each core in four, so that all end at about the same time.
func (b *Budget) taper(order []batch) []batch {
	if b.jobs == 1 || len(order) <= b.jobs {
		return order
	}
	last := len(order) - b.jobs
	tapered := slices.Clone(order[:last])
	for _, whole := range order[last:] {
		for units := range slices.Chunk(whole.units, (len(whole.units)+3)/4) {
			tapered = append(tapered, batch{whole.job, units})
		}
	}
	return tapered
}
