package local

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Cores are those that all steps and plugins share. They are the [Executor] for this machine.
type Cores struct {
	count int
	free  *semaphore.Weighted

	mutex sync.Mutex
	// busy counts the computations under way, and lent the other cores.
	busy, lent int
}

// NewCores allows so many computations at once.
func NewCores(count int) *Cores {
	return &Cores{count: count, free: semaphore.NewWeighted(int64(count))}
}

// Execute implements [Executor].
func (c *Cores) Execute(ctx context.Context, r *Runner, jobs []Job) error {
	pending := make([]atomic.Int64, len(jobs))
	for i, job := range jobs {
		pending[i].Store(int64(len(job.Units)))
	}
	group, ctx := errgroup.WithContext(ctx)
	for b := range c.batches(jobs) {
		err := c.acquire(ctx, r.Memory)
		if err != nil {
			group.Go(func() error { return err })
			break
		}
		group.Go(func() error {
			defer r.Memory.endBatch()
			err := c.compute(ctx, jobs[b.job], b.units)
			if pending[b.job].Add(-int64(len(b.units))) == 0 {
				jobs[b.job].Release()
			}
			return err
		})
	}
	return group.Wait()
}

// acquire waits for memory first, so that no core stands idle meanwhile.
func (c *Cores) acquire(ctx context.Context, memory *Reservation) error {
	err := memory.startBatch(ctx)
	if err != nil {
		return err
	}
	err = c.free.Acquire(ctx, 1)
	if err != nil {
		memory.endBatch()
	}
	return err
}

// compute gives back the core that the caller has acquired.
func (c *Cores) compute(ctx context.Context, job Job, units []int) error {
	spare := 0
	for job.Spreads && c.free.TryAcquire(1) {
		spare++
	}
	defer c.free.Release(int64(1 + spare))
	c.noteBusy(1)
	defer c.noteBusy(-1)
	return work.Guarded(func() error { return job.Compute(work.WithSpareCores(ctx, spare), units, job.Deliver) })
}

// noteBusy lends the idle cores to the computations under way, such as the last of three large folds on two cores.
// A new one need not wait for a core that is lent, since that is borrowed only for the length of one product or loop.
func (c *Cores) noteBusy(change int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.busy += change
	idle := 0
	if c.busy > 0 {
		idle = c.count - c.busy
	}
	numeric.Lend(idle - c.lent)
	c.lent = idle
}
