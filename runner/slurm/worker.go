package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/internal/atomicfile"
	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/console"
	"github.com/ccaflow/ccaflow/runner/engine"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// refusal is a difference between a node and the submitter, which no further try would remove.
type refusal string

func (r refusal) Error() string { return string(r) }

const errOtherKeys = refusal("this node arrives at other units of work than the submitter, so its processor or its plugins compute differently")

// Work computes this array task's shard. It runs the step itself, on what the
// submitter knew, until the step asks for the shard's units. It opens no cache.
func Work(ctx context.Context, dir, version string, registry workflow.Registry, out *console.Console) error {
	index, err := strconv.Atoi(os.Getenv("SLURM_ARRAY_TASK_ID"))
	if err != nil || index < 0 {
		return errors.New("this command is for the array tasks that ccaflow submits")
	}
	t := &task{submission: &submission{dir: dir}, index: index}
	done := units{}
	// A requeued task goes on from what it saved.
	_ = load(t.file(resultFile), &done)
	err = t.work(ctx, done, version, registry, out)
	if reason, ok := errors.AsType[refusal](err); ok {
		return errors.Join(err, atomicfile.WriteBytes(t.file(refusalFile), atomicfile.Options{}, []byte(reason)))
	}
	// Whole units are sound even if the rest failed or ran out of time. With none, the file still says that no more will come.
	return errors.Join(err, save(t.file(resultFile), done))
}

// work adds the shard's units to done.
func (t *task) work(ctx context.Context, done units, version string, registry workflow.Registry, out *console.Console) error {
	if err := load(filepath.Join(t.dir, orderFile), t.submission); err != nil {
		return err
	}
	if t.index >= len(t.Shards) {
		return fmt.Errorf("there is no shard %d", t.index)
	}
	if err := t.checkNode(); err != nil {
		return err
	}
	var earlier known
	if err := load(t.Known, &earlier); err != nil {
		return err
	}
	_ = os.Chdir(t.Folder) // Only third-party plugins need it, and they say so.
	study, node, err := t.restore(ctx, earlier, version, registry, out)
	if err != nil {
		return err
	}
	memory, err := reserve(ctx, runner.NewBudget(study, 0), node.Memory())
	if err != nil {
		return err
	}

	plugins := host.New(host.Options{Jobs: t.CPUs, Log: out.Log})
	defer plugins.Close()
	bar := out.Start(t.Step)
	defer bar.Finish()
	w := &local.Runner{Build: t.Build, Cores: local.NewCores(t.CPUs), Memory: memory, Progress: bar, Log: out.Log}
	return t.compute(w, earlier.Units, done, func() error {
		_, err := node.Run(ctx, step.Env{Runner: w, Engines: engine.On(plugins)})
		return err
	})
}

// reserve refuses a step that cannot fit, since every other job has as little memory.
func reserve(ctx context.Context, budget *runner.Budget, need local.Need) (*local.Reservation, error) {
	err := budget.Check(need)
	if err != nil {
		return nil, refusal(err.Error() + " (--slurm-memory)")
	}
	return budget.Reserve(ctx, need)
}

// checkNode compares the parts of every key that a node brings with it.
func (s *submission) checkNode() error {
	build, err := runner.Identity()
	if err != nil {
		return err
	}
	if build != s.Build {
		return refusal(fmt.Sprintf("this node runs build %s of ccaflow, and the submitter %s; do not replace the program while jobs wait", build, s.Build))
	}
	if own := work.Architecture(); own != s.Architecture {
		return refusal(fmt.Sprintf("this node's processor is %s, and the submitter's %s; "+
			"choose nodes of the submitter's kind with --slurm-partition or --slurm-arg=--constraint=FEATURE", own, s.Architecture))
	}
	return nil
}

// restore loads the study, and checks that the step is the submitter's in every respect.
func (s *submission) restore(ctx context.Context, earlier known, version string, registry workflow.Registry, out *console.Console) (*runner.Study, *step.Node, error) {
	flow, err := s.Flow.Load(registry)
	if err != nil {
		return nil, nil, err
	}
	study, err := runner.Load(ctx, flow, version, s.CPUs, 0, out.Log)
	if err != nil {
		return nil, nil, err
	}
	for _, node := range study.Nodes {
		if encoded, ok := earlier.Steps[node.Name]; ok {
			err = errors.Join(err, node.Restore(encoded))
		}
	}
	if err != nil {
		return nil, nil, err
	}
	node := study.Nodes[slices.IndexFunc(study.Nodes, func(n *step.Node) bool { return n.Name == s.Step })]
	description, err := node.Describe()
	if changes := description.Changes(s.Description); err == nil && len(changes) > 0 {
		err = refusal("this node differs from the submitter in: " + strings.Join(changes, ", "))
	}
	return study, node, err
}
