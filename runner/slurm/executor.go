package slurm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

// executor is that of one step. Its folder outlasts a failure, so that the next run finds its shards.
type executor struct {
	*Cluster
	study  *runner.Study
	node   *step.Node
	dir    string
	copies func() (map[string]string, error)
	// tasks are this run's and those that earlier runs left, oldest first.
	tasks []*task
	// delivered stands in for the cache, if there is none.
	delivered units
}

// Execute implements [local.Executor].
func (s *executor) Execute(ctx context.Context, w *local.Runner, jobs []local.Job) error {
	return s.dispatch(ctx, w, jobs, func() (submission, error) { return s.draft(w) })
}

// adopt takes over the submissions that earlier runs left.
func (s *executor) adopt() {
	entries, _ := os.ReadDir(s.dir) // Without them, their units are computed again.
	for _, entry := range entries {
		earlier := &submission{dir: filepath.Join(s.dir, entry.Name()), adopted: true}
		if load(filepath.Join(earlier.dir, orderFile), earlier) == nil {
			s.tasks = append(s.tasks, earlier.tasks()...)
		}
	}
}

// cancel ends the arrays that may still have work to do.
func (s *executor) cancel() error {
	unfinished := map[*submission]bool{}
	for _, t := range s.tasks {
		if !t.complete && !t.cancelled() {
			unfinished[t.submission] = true
		}
	}
	var failures error
	for array := range unfinished {
		if err := s.scancel(array); err != nil {
			failures = errors.Join(failures, fmt.Errorf("the jobs named %s may still run: %w", array.name(), err))
			continue
		}
		_ = os.WriteFile(filepath.Join(array.dir, cancelledFile), nil, 0o600) // It only spares the next run a wait.
	}
	return failures
}

// draft returns all of a submission but its shards.
func (s *executor) draft(w *local.Runner) (order submission, err error) {
	order = submission{
		Build: s.study.Build.Identity, Architecture: work.Architecture(), Flow: s.study.Flow.Snapshot, Step: s.node.Name,
		Known: filepath.Join(s.dir, "known-"+rand.Text()), Asked: w.Units(), CPUs: s.CPUs,
	}
	if order.Folder, err = os.Getwd(); err != nil {
		return order, err
	}
	if order.Flow.Copies, err = s.copies(); err != nil {
		return order, err
	}
	if order.Description, err = s.node.Describe(); err != nil {
		return order, err
	}
	earlier, err := s.known(w)
	if err != nil {
		return order, err
	}
	return order, save(order.Known, earlier)
}

func (s *executor) known(w *local.Runner) (k known, err error) {
	k = known{Steps: map[string][]byte{}, Units: maps.Clone(s.delivered)}
	for _, ancestor := range s.node.Ancestors() {
		if k.Steps[ancestor.Name], err = results.Encode(ancestor.Result); err != nil {
			return k, err
		}
	}
	for keys := range w.Keys(256) {
		for i, value := range w.Cache.GetMany(keys) {
			if value != nil {
				k.Units[keys[i]] = value
			}
		}
	}
	return k, err
}
