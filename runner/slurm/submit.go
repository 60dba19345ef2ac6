package slurm

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ccaflow/ccaflow/cache"
)

const pilotTime = time.Second

// submitDue submits as many of the uncovered units as the queue has room for.
// Shards do not grow to fit a limit, since they would then run out of time.
func (d *dispatch) submitDue(ctx context.Context) error {
	if due := d.due(); d.perUnit == 0 && len(due) > 0 {
		if err := d.pilot(ctx, due); err != nil {
			return err
		}
	}
	due := d.due()
	if len(due) == 0 {
		return nil
	}
	if d.window == 0 {
		most, err := d.largestArray(ctx)
		if transient(err) {
			return d.endure("scontrol", err)
		}
		if err != nil {
			return err
		}
		d.window = min(most, cmp.Or(d.MaxJobs, most))
		d.array = d.window
	}
	room := d.window
	for _, t := range d.awaited() {
		if t.gone.IsZero() {
			room--
		}
	}
	size := max(1, int(d.ShardTime/d.perUnit)) * d.CPUs
	shards := slices.Collect(slices.Chunk(due, size))
	return d.offer(ctx, shards[:max(0, min(len(shards), room, d.array))])
}

// due returns the missing units that no task will bring.
func (d *dispatch) due() []cache.Key {
	covered := map[cache.Key]bool{}
	for _, t := range d.awaited() {
		for _, key := range t.keys() {
			covered[key] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(d.order), func(key cache.Key) bool { return d.missing[key] == nil || covered[key] })
}

// pilot computes a few units here, to time them. The first pays for the set-up, so the last one's time counts.
func (d *dispatch) pilot(ctx context.Context, keys []cache.Key) error {
	return d.runner.Do(ctx, func() error {
		start := time.Now()
		for _, key := range keys[:min(3, (len(keys)+3)/4)] {
			began := time.Now()
			first := d.missing[key][0]
			if err := first.job.Compute(ctx, []int{first.unit}, func(_ int, value []byte) error { return d.deliver(key, value) }); err != nil {
				return err
			}
			d.perUnit = max(time.Since(began), time.Microsecond)
			if time.Since(start) > pilotTime {
				break
			}
		}
		return nil
	})
}

// offer halves an array until Slurm takes it. That finds what is left of every
// limit on queued jobs, which the user's and the account's other jobs count against too.
func (d *dispatch) offer(ctx context.Context, shards [][]cache.Key) error {
	if len(shards) == 0 {
		return nil
	}
	err := d.submit(ctx, shards)
	if transient(err) {
		return d.endure("sbatch", err)
	}
	delete(d.silent, "sbatch")
	if !queueFull(err) {
		d.array = max(d.array, 2*len(shards))
		return err
	}
	if len(shards) == 1 && len(d.awaited()) == 0 {
		d.mention(err.Error())
	}
	d.array = max(1, len(shards)/2)
	return d.offer(ctx, shards[:len(shards)/2])
}

// submit writes the order before it calls sbatch, so that a job is never unknown to a later run.
func (d *dispatch) submit(ctx context.Context, shards [][]cache.Key) error {
	order, err := d.draft()
	if err != nil {
		return err
	}
	order.Shards = shards
	order.dir = filepath.Join(d.dir, "ccaflow-"+rand.Text())
	if err := os.Mkdir(order.dir, 0o700); err != nil {
		return err
	}
	if err := save(filepath.Join(order.dir, orderFile), order); err != nil {
		return err
	}
	id, err := d.sbatch(ctx, &order)
	switch {
	case err == nil:
		d.runner.Log.Info().Msgf("submitted %d shards as Slurm job %s", len(shards), id)
	case transient(err):
		// Slurm may have taken the array and lost only its answer. The queue will tell.
		order.unconfirmed = true
	default:
		_ = os.RemoveAll(order.dir) // At worst the next run waits for it in vain.
		return err
	}
	d.tasks = append(d.tasks, order.tasks()...)
	return err
}
