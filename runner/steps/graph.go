// Package steps holds the step types. A step checks itself against the data,
// describes everything that its result depends on, and runs.
package steps

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// Build says which ccaflow is running.
type Build struct {
	Version string
	// Identity changes whenever the code does.
	Identity string
}

// Node is a step bound to its data and inputs.
type Node struct {
	*workflow.Step
	// Parents are the steps among the inputs.
	Parents []*Node
	// Result and its Digest are set by Restore.
	Result results.Result
	Digest cache.Digest

	build Build
	seed  uint64
	// source is the data and recipe that the step works on, and hands on.
	source *source
	kind   kind
	// alone is set if no other step brings an estimator of its own.
	alone bool
}

// kind is what differs between step types.
type kind interface {
	// describe adds all that the result depends on. The parents have results by then.
	describe(cache.Description) (cache.Description, error)
	run(context.Context, *Work) (results.Result, error)
	// blank returns an empty result to decode into.
	blank() results.Result
}

// Graph binds a workflow's steps to the loaded data. Its error lists all the
// mistakes that only the data reveal.
func Graph(flow *workflow.Workflow, data map[string]*Data, build Build) ([]*Node, error) {
	var (
		nodes    []*Node
		problems = problems{seen: map[string]bool{}, failed: map[*Node]bool{}}
	)
	byName := map[string]*Node{}
	for _, step := range flow.Steps {
		n := &Node{Step: step, build: build, seed: flow.Seed}
		for _, input := range step.Inputs {
			if parent, ok := byName[input]; ok {
				n.Parents = append(n.Parents, parent)
				n.source = parent.source
			} else {
				n.source = data[input].raw
			}
		}
		problems.node = n
		if len(n.Parents) == 1 && problems.failed[n.Parents[0]] {
			problems.failed[n] = true
		}
		switch settings := step.Settings.(type) {
		case *workflow.Preprocess:
			n.kind = newPreprocess(n, settings, &problems)
		case *workflow.Fit:
			n.kind = newFit(n, settings, &problems)
		case *workflow.Search:
			n.kind = newSearch(n, settings, &problems)
		case *workflow.Permtest:
			n.kind = newPermtest(n, settings, &problems)
		case *workflow.Bootstrap:
			n.kind = newBootstrap(n, settings, &problems)
		case *workflow.Report:
			n.kind = newReport(n, settings, flow, &problems)
		}
		nodes, byName[step.Name] = append(nodes, n), n
	}
	if problems.found != nil {
		return nil, problems.found
	}
	learners := slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool {
		step, ok := n.kind.(modelStep)
		return !ok || step.base().node != n
	})
	if len(learners) == 1 {
		learners[0].alone = true
	}
	return nodes, nil
}

// problems collects mistakes, each only at the first step that meets it.
type problems struct {
	node  *Node
	found workflow.Problems
	seen  map[string]bool
	// failed are the steps with a mistake, or below one.
	failed map[*Node]bool
}

func (p *problems) add(key string, err error) {
	if err == nil {
		return
	}
	if p.failed[p.node] = true; !p.seen[err.Error()] {
		p.seen[err.Error()] = true
		p.found = append(p.found, p.node.Problem(key, err))
	}
}

// Describe lists all that the step's result depends on. Its hash is the cache
// key, and comparing two descriptions explains a re-run.
func (n *Node) Describe() (cache.Description, error) {
	return n.kind.describe(n.about(n.Type))
}

// Needs returns the steps whose results Describe reads.
func (n *Node) Needs() []*Node {
	if r, ok := n.kind.(*reporter); ok {
		return r.shown
	}
	// A step that borrows a search's learner takes its winner too.
	if step, ok := n.kind.(interface{ base() *learner }); ok && step.base().node != n {
		if _, tuned := step.base().node.kind.(*search); tuned {
			return []*Node{step.base().node}
		}
	}
	return nil
}

// about starts the description of a step or of a unit of its work.
func (n *Node) about(what string) cache.Description {
	return cache.Description{}.
		With("type", what).
		With("ccaflow", n.build.Identity).
		With("architecture", runtime.GOARCH)
}

// Run computes the step's result, encoded for the cache and for Restore.
func (n *Node) Run(ctx context.Context, work *Work) ([]byte, error) {
	result, err := n.kind.run(ctx, work)
	if err != nil {
		return nil, err
	}
	return results.Encode(result)
}

// Restore sets the step's result. Fresh and cached results both come this
// way, so they cannot differ.
func (n *Node) Restore(encoded []byte) error {
	result := n.kind.blank()
	if err := results.Decode(encoded, result); err != nil {
		return fmt.Errorf("decoding the result: %w", err)
	}
	n.Result, n.Digest = result, sha256.Sum256(encoded)
	return nil
}

// Files are the contents of the step's folder.
func (n *Node) Files() []results.File {
	files := n.Result.Files()
	if p, ok := n.kind.(*preprocess); ok && p.Export {
		files = append(files, p.exports()...)
	}
	return files
}
