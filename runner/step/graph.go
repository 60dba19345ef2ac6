package step

import (
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/output"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// Graph binds a workflow's steps to the loaded data. Its error lists all the mistakes that only the data reveal.
func Graph(flow *workflow.Workflow, data map[string]*Data, build Build) ([]*Node, error) {
	var nodes []*Node
	problems := &Problems{seen: map[string]bool{}, failed: map[*Node]bool{}}
	byName := map[string]*Node{}
	estimators := 0
	for _, declared := range flow.Steps {
		n := &Node{Step: declared, Flow: flow, Build: build, Sources: map[string]Source{}, step: declared.Settings.(Step)}
		for _, input := range n.Inputs {
			if parent, ok := byName[input]; ok {
				n.Parents = append(n.Parents, parent)
				n.Sources[input] = parent.Source
			} else {
				n.Sources[input] = Source{data[input], make([]prep.Recipe, len(data[input].Views))}
			}
		}
		n.Source = n.Sources[n.Inputs[0]]
		if first, ok := byName[n.Inputs[0]]; ok {
			n.Model = first.Model
		}
		for _, parent := range n.Parents {
			problems.failed[n] = problems.failed[n] || problems.failed[parent]
			if parent.Model != nil && parent.Model.Search != nil {
				n.Needs = lists.AppendNew(n.Needs, parent.Model.Search)
			}
		}
		inherited := n.Model
		problems.node = n
		n.step.Bind(n, problems)
		problems.Add("", output.Distinct(n.Names()))
		if inherited == nil && n.Model != nil {
			estimators++
		}
		nodes = append(nodes, n)
		byName[n.Name] = n
	}
	if problems.found != nil {
		return nil, problems.found
	}
	for _, n := range nodes {
		n.alone = estimators == 1
	}
	return nodes, nil
}

// Problems collects mistakes, each only at the first step that meets it.
type Problems struct {
	node   *Node
	found  workflow.Problems
	seen   map[string]bool
	failed map[*Node]bool
}

// Add reports an error, unless it is nil, at a dotted path inside the step that is being bound.
func (p *Problems) Add(path string, err error) {
	if err == nil {
		return
	}
	p.failed[p.node] = true
	if !p.seen[err.Error()] {
		p.seen[err.Error()] = true
		p.found = append(p.found, p.node.Problem(path, err))
	}
}

// Any reports whether the step has a mistake so far, or one of its inputs has.
func (p *Problems) Any() bool { return p.failed[p.node] }
