package slurm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

// GetMany implements [local.Store].
func (u units) GetMany(keys []cache.Key) [][]byte {
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i] = u[key]
	}
	return values
}

// Put keeps nothing, since a worker asks for no unit twice.
func (units) Put(cache.Key, []byte) error { return nil }

var errShardDone = errors.New("the shard is done")

// shard is a worker's executor.
type shard struct {
	asked  int
	wanted map[cache.Key]bool
	mutex  sync.Mutex
	done   units
}

// compute adds the task's units to done. runStep must run the step on w.
func (t *task) compute(w *local.Runner, earlier, done units, runStep func() error) error {
	own := &shard{asked: t.Asked, wanted: map[cache.Key]bool{}, done: done}
	for _, key := range t.keys() {
		own.wanted[key] = true
		// A forced step submits units that the cache has.
		delete(earlier, key)
	}
	w.Cache = earlier
	w.Executor = own
	err := runStep()
	if errors.Is(err, errShardDone) {
		return nil
	}
	return cmp.Or[error](err, errOtherKeys)
}

// Execute computes earlier work that the submitter could not supply, and stops the step where the submitter stood.
func (s *shard) Execute(ctx context.Context, w *local.Runner, jobs []local.Job) error {
	if w.Units() < s.asked {
		return w.Cores.Execute(ctx, w, jobs)
	}
	unmet := maps.Clone(s.wanted)
	var own []local.Job
	for _, job := range jobs {
		job.Units = slices.DeleteFunc(slices.Clone(job.Units), func(unit int) bool {
			key := job.Key(unit)
			delete(unmet, key)
			return !s.wanted[key] || s.done[key] != nil
		})
		deliver := job.Deliver
		job.Deliver = func(unit int, encoded []byte) error {
			s.mutex.Lock()
			s.done[job.Key(unit)] = encoded
			s.mutex.Unlock()
			// The series must take its units, since that is how it knows when to free a fold.
			return deliver(unit, encoded)
		}
		own = append(own, job)
	}
	if len(unmet) > 0 {
		return errOtherKeys
	}
	return cmp.Or(w.Cores.Execute(ctx, w, own), errShardDone)
}
