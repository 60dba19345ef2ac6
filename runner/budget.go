package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

// programBytes is what ccaflow and a plugin take with little data, garbage included.
const programBytes = 80 << 20

// MemoryLimit returns a stated limit in bytes or, for 0, the lesser of [table.MemoryLimit] and a Slurm job's allocation.
func MemoryLimit(stated int64) int64 {
	return cmp.Or(stated, min(int64(table.MemoryLimit()), slurmMemory()))
}

// Budget holds a study's steps to a limit on memory.
type Budget struct {
	limit int64
	// origin says where the limit comes from.
	origin string
	// resident is what the program and the data take throughout.
	resident int64
	memory   *local.Memory
}

// NewBudget takes a limit as [MemoryLimit] does.
func NewBudget(study *Study, limit int64) *Budget {
	b := &Budget{limit: MemoryLimit(limit), origin: "--memory allows", resident: programBytes}
	if limit == 0 {
		b.origin = "this machine or job has"
	}
	for _, data := range study.Data {
		b.resident += data.Bytes()
	}
	b.memory = local.NewMemory(max(0, b.limit-b.resident))
	// The rest is for plugins.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(b.limit/4*3, b.resident))
	}
	return b
}

// Check says why a step cannot fit even alone, with one batch at a time.
func (b *Budget) Check(need local.Need) error {
	if need.Least() == 0 || b.resident+need.Least() <= b.limit {
		return nil
	}
	if b.resident > b.limit {
		need.Remedy = "ccaflow and the data alone take more, so choose fewer features with `columns`"
	}
	return fmt.Errorf("it needs about %s of memory, but %s %s; %s, or run with more memory",
		humanize.IBytes(uint64(b.resident+need.Least())), b.origin, humanize.IBytes(uint64(b.limit)), need.Remedy)
}

func (b *Budget) describe(need local.Need) string {
	return fmt.Sprintf("memory: about %s with the data, and %s for each further core",
		humanize.IBytes(uint64(b.resident+need.Least())), humanize.IBytes(uint64(need.Batch)))
}

// Reserve waits until a step fits beside the others.
func (b *Budget) Reserve(ctx context.Context, need local.Need) (*local.Reservation, error) {
	err := b.Check(need)
	if err != nil {
		return nil, err
	}
	return b.memory.Reserve(ctx, need)
}

// need leaves the work of a cluster for its nodes to judge.
func (o Options) need(node *step.Node) local.Need {
	if o.onCluster(node) {
		return local.Need{}
	}
	return node.Memory()
}

// refuseTooLarge names the steps that would have to run and cannot fit, before anything is fitted.
func (o Options) refuseTooLarge(ctx context.Context, study *Study, selected map[*step.Node]bool, budget *Budget) error {
	tooLarge := func(node *step.Node) bool { return selected[node] && budget.Check(o.need(node)) != nil }
	if !slices.ContainsFunc(study.Nodes, tooLarge) {
		return nil
	}
	plan, err := Plan(ctx, study, o)
	if err != nil {
		return err
	}
	var refusals []error
	for _, node := range study.Nodes {
		status := plan[node.Name].Status
		// A search that runs again may find the same winner, and the step is then cached after all.
		_, ranBefore := history{o.Cache, study.Flow.Name}.last(node.Name)
		mustRun := status == WillRun || status == Depends && !ranBefore && o.Remote == nil
		if mustRun && tooLarge(node) {
			refusals = append(refusals, fmt.Errorf("step %q: %w", node.Name, budget.Check(o.need(node))))
		}
	}
	if refusals == nil {
		return nil
	}
	return errors.Join(append(refusals, errors.New("nothing was fitted; a higher --memory overrules the estimate"))...)
}
