package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

const (
	// attempts is how often one run submits a unit.
	attempts = 3
	// grace is how long a result may take to show on a shared file system.
	grace = 10 * time.Second
	// patience is how long Slurm may fail to answer, as while its controller restarts.
	patience  = 5 * time.Minute
	pilotTime = time.Second
)

// place is a unit of a job. Equal candidates give one key several places.
type place struct {
	job  *local.Job
	unit int
}

// dispatch is one call of Execute.
type dispatch struct {
	*executor
	runner *local.Runner
	// order lists the keys job by job, so that a shard needs little set-up.
	order   []cache.Key
	missing map[cache.Key][]place
	tries   map[cache.Key]int
	// gone has when each shard was first missed in the queue, and read the state of each result file when it was read.
	gone map[string]time.Time
	read map[string]string
	// reasons are those for waiting that need no mention, or have had it.
	reasons []string
	// perUnit is 0 until the pilot has run.
	perUnit time.Duration
}

// Execute implements [local.Executor].
func (s *executor) Execute(ctx context.Context, w *local.Runner, jobs []local.Job) error {
	d := &dispatch{executor: s, runner: w, missing: map[cache.Key][]place{}, tries: map[cache.Key]int{}, gone: map[string]time.Time{}, read: map[string]string{}}
	d.reasons = []string{"", "None", "Priority", "Resources", "BeginTime", "JobArrayTaskLimit"}
	for i := range jobs {
		for _, unit := range jobs[i].Units {
			key := jobs[i].Key(unit)
			d.missing[key] = append(d.missing[key], place{&jobs[i], unit})
			if len(d.missing[key]) == 1 {
				d.order = append(d.order, key)
			}
		}
	}
	if s.MaxJobs > 0 {
		s.turn.Lock()
		defer s.turn.Unlock()
	}
	return d.await(ctx)
}

func (d *dispatch) await(ctx context.Context) error {
	start := time.Now()
	for answered := start; ; {
		// The queue is asked first: a shard that has left it has written all that it will.
		active, err := queued(ctx, d.names())
		if err == nil {
			answered = time.Now()
			err = d.advance(ctx, active)
		} else if time.Since(answered) < patience {
			d.runner.Log.Warn().Msgf("waiting for Slurm: %v", err)
			err = nil
		}
		if err != nil || len(d.missing) == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), d.collect())
		case <-time.After(min(max(time.Since(start)/20, 300*time.Millisecond), 30*time.Second)):
		}
	}
}

// advance takes the results that have come, and submits what no live shard covers.
func (d *dispatch) advance(ctx context.Context, active map[string]string) error {
	if err := d.collect(); err != nil {
		return err
	}
	covered, lastLog := map[cache.Key]bool{}, map[cache.Key]func() string{}
	for _, s := range d.submissions {
		for i, keys := range s.Shards {
			shard := fmt.Sprint(s.name(), " ", i)
			reason, live := active[shard]
			if live {
				delete(d.gone, shard)
			} else if d.gone[shard].IsZero() {
				d.gone[shard] = time.Now()
			}
			d.mention(reason)
			for _, key := range keys {
				if d.missing[key] != nil {
					covered[key] = covered[key] || live || time.Since(d.gone[shard]) < grace
					lastLog[key] = func() string { return s.logTail(i) }
				}
			}
		}
	}
	due := func() []cache.Key {
		return slices.DeleteFunc(slices.Clone(d.order), func(key cache.Key) bool { return d.missing[key] == nil || covered[key] })
	}
	keys := due()
	if len(keys) == 0 || d.MaxJobs > 0 && len(active) > 0 {
		return nil
	}
	if d.perUnit == 0 {
		if err := d.pilot(ctx, keys); err != nil {
			return err
		}
		keys = due()
		if len(keys) == 0 {
			return nil
		}
	}
	for _, key := range keys {
		d.tries[key]++
		if d.tries[key] > attempts {
			return fmt.Errorf("a shard failed %d times; %s", attempts, lastLog[key]())
		}
	}
	if d.tries[keys[0]] > 1 {
		d.runner.Log.Warn().Msg("a shard ended without all its results, and is tried again; " + lastLog[keys[0]]())
	}
	return d.submitKeys(ctx, keys)
}

func (d *dispatch) submitKeys(ctx context.Context, keys []cache.Key) error {
	most, err := largestArray(ctx)
	if err != nil {
		return err
	}
	size := max(max(1, int(d.ShardTime/d.perUnit))*d.CPUs, (len(keys)+most-1)/most)
	return d.submitShards(ctx, d.runner, slices.Collect(slices.Chunk(keys, size)))
}

// mention gives Slurm's reason for a wait once, unless it is an everyday one.
func (d *dispatch) mention(reason string) {
	if !slices.Contains(d.reasons, reason) {
		d.reasons = append(d.reasons, reason)
		d.runner.Log.Warn().Msgf("Slurm keeps shards waiting: %s; Ctrl-C cancels them", reason)
	}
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

// collect reads the result files that are new. A damaged one counts as missing.
func (d *dispatch) collect() error {
	for _, s := range d.submissions {
		for i, keys := range s.Shards {
			path := s.file(i, "result")
			if !slices.ContainsFunc(keys, func(key cache.Key) bool { return d.missing[key] != nil }) {
				continue
			}
			info, err := os.Stat(path)
			if err != nil || d.read[path] == fmt.Sprint(info.Size(), info.ModTime()) {
				continue
			}
			d.read[path] = fmt.Sprint(info.Size(), info.ModTime())
			var values units
			if err := load(path, &values); err != nil {
				d.runner.Log.Warn().Msg(err.Error())
				continue
			}
			for key, value := range values {
				if err := d.deliver(key, value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (d *dispatch) deliver(key cache.Key, value []byte) (err error) {
	for _, p := range d.missing[key] {
		err = errors.Join(err, p.job.Deliver(p.unit, value))
	}
	delete(d.missing, key)
	if d.Uncached {
		d.delivered[key] = value
	}
	return err
}
