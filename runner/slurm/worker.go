package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/console"
	"github.com/ccaflow/ccaflow/runner/engine"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// Work computes this array task's shard. It runs the step itself, on what the
// submitter knew, until the step asks for the shard's units. It opens no cache.
func Work(ctx context.Context, dir, version string, registry workflow.Registry, out *console.Console) error {
	order, earlier := &submission{dir: dir}, known{}
	if err := errors.Join(load(filepath.Join(dir, orderFile), order), load(filepath.Join(dir, knownFile), &earlier)); err != nil {
		return err
	}
	index, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil || index < 0 || index >= len(order.Shards) {
		return errors.New("this command is for the array tasks that ccaflow submits")
	}
	if build, err := runner.Identity(); err != nil || build != order.Build {
		return errors.Join(fmt.Errorf("this node runs build %s of ccaflow, and the submitter %s; do not replace the program while jobs wait", build, order.Build), err)
	}
	_ = os.Chdir(order.Folder) // Only third-party plugins need it, and they say so.
	node, err := order.restore(ctx, earlier, version, registry, out)
	if err != nil {
		return err
	}

	plugins := host.New(host.Options{Jobs: order.CPUs, Log: out.Log})
	defer plugins.Close()
	bar := out.Start(order.Step)
	defer bar.Finish()
	shard := &shard{wanted: map[cache.Key]bool{}, done: units{}}
	// A requeued task goes on from what it saved.
	_ = load(order.file(index, "result"), &shard.done)
	for _, key := range order.Shards[index] {
		shard.wanted[key] = true
	}
	units := &local.Runner{Build: order.Build, Cores: local.NewCores(order.CPUs), Cache: earlier.Units, Executor: shard, Progress: bar, Log: out.Log}
	_, err = node.Run(ctx, step.Env{Runner: units, Engines: engine.On(plugins)})
	if errors.Is(err, errShardDone) {
		err = nil
	}
	// Whole units are sound even if the rest failed or ran out of time.
	return errors.Join(err, save(order.file(index, "result"), shard.done))
}

// restore loads the study, and checks that the step is the submitter's in every respect.
func (s *submission) restore(ctx context.Context, earlier known, version string, registry workflow.Registry, out *console.Console) (*step.Node, error) {
	flow, err := s.Flow.Load(registry)
	if err != nil {
		return nil, err
	}
	study, err := runner.Load(ctx, flow, version, s.CPUs, out.Log)
	if err != nil {
		return nil, err
	}
	for _, node := range study.Nodes {
		if encoded, ok := earlier.Steps[node.Name]; ok {
			err = errors.Join(err, node.Restore(encoded))
		}
	}
	if err != nil {
		return nil, err
	}
	node := study.Nodes[slices.IndexFunc(study.Nodes, func(n *step.Node) bool { return n.Name == s.Step })]
	description, err := node.Describe()
	if changes := description.Changes(s.Description); err == nil && len(changes) > 0 {
		err = fmt.Errorf("this node differs from the submitter in: %s", strings.Join(changes, ", "))
	}
	return node, err
}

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
	wanted map[cache.Key]bool
	mutex  sync.Mutex
	done   units
}

// Execute computes earlier work that the submitter could not supply, and stops the step at the shard's own.
func (s *shard) Execute(ctx context.Context, w *local.Runner, jobs []local.Job) error {
	var own []local.Job
	for _, job := range jobs {
		if !slices.ContainsFunc(job.Units, func(unit int) bool { return s.wanted[job.Key(unit)] }) {
			continue
		}
		job.Units = slices.DeleteFunc(slices.Clone(job.Units), func(unit int) bool {
			key := job.Key(unit)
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
	if own == nil {
		return w.Cores.Execute(ctx, w, jobs)
	}
	return cmp.Or(w.Cores.Execute(ctx, w, own), errShardDone)
}
