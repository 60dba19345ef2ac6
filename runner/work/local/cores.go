package local

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/ccaflow/ccaflow/runner/work"
)

// Cores are those that all steps and plugins share. They are the [Executor] for this machine.
type Cores struct {
	count int
	free  *semaphore.Weighted
}

// NewCores allows so many computations at once.
func NewCores(count int) *Cores {
	return &Cores{count, semaphore.NewWeighted(int64(count))}
}

// batch is some units of one job.
type batch struct {
	job   int
	units []int
}

// Execute implements [Executor].
func (c *Cores) Execute(ctx context.Context, _ *Runner, jobs []Job) error {
	var batches []batch
	for i, job := range jobs {
		for _, units := range c.divide(job.Units, job.Batch) {
			batches = append(batches, batch{i, units})
		}
	}
	batches = rejoin(c.taper(batches), jobs)
	pending := make([]atomic.Int64, len(jobs))
	for _, b := range batches {
		pending[b.job].Add(1)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, b := range batches {
		if err := c.free.Acquire(ctx, 1); err != nil {
			group.Go(func() error { return err })
			break
		}
		group.Go(func() error {
			err := c.compute(ctx, jobs[b.job], b.units)
			if pending[b.job].Add(-1) == 0 {
				jobs[b.job].Release()
			}
			return err
		})
	}
	return group.Wait()
}

// compute gives back the core that the caller has acquired.
func (c *Cores) compute(ctx context.Context, job Job, units []int) error {
	spare := 0
	for job.Spreads && c.free.TryAcquire(1) {
		spare++
	}
	defer c.free.Release(int64(1 + spare))
	return work.Guarded(func() error { return job.Compute(work.WithSpareCores(ctx, spare), units, job.Deliver) })
}

// divide cuts units into batches of at most size, equally many for each core.
func (c *Cores) divide(units []int, size int) [][]int {
	rounds := (len(units) + size*c.count - 1) / (size * c.count)
	parts := make([][]int, min(len(units), rounds*c.count))
	for i := range parts {
		parts[i] = units[i*len(units)/len(parts) : (i+1)*len(units)/len(parts)]
	}
	return parts
}

// taper cuts the last batch of each core in four, so that all end at about the same time.
func (c *Cores) taper(batches []batch) []batch {
	if c.count == 1 || len(batches) <= c.count {
		return batches
	}
	last := len(batches) - c.count
	tapered := slices.Clone(batches[:last])
	for _, whole := range batches[last:] {
		for units := range slices.Chunk(whole.units, (len(whole.units)+3)/4) {
			tapered = append(tapered, batch{whole.job, units})
		}
	}
	return tapered
}

// rejoin moves units that were cut off from their run back into its batch.
func rejoin(batches []batch, jobs []Job) (joined []batch) {
	for _, b := range batches {
		if last := len(joined) - 1; last >= 0 && joined[last].job == b.job {
			together := max(1, jobs[b.job].Together)
			earlier := joined[last].units
			end := (earlier[len(earlier)-1]/together + 1) * together
			stray, _ := slices.BinarySearch(b.units, end)
			joined[last].units = append(slices.Clip(earlier), b.units[:stray]...)
			b.units = b.units[stray:]
		}
		if len(b.units) > 0 {
			joined = append(joined, b)
		}
	}
	return joined
}
