package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// The statuses that only a plan has.
const (
	WillRun Status = "will run"
	Depends Status = "depends"
)

// Planned is what a run would do with one step.
type Planned struct {
	Status Status `json:"status"`
	Reason string `json:"reason"`
	// Key is "" while it depends on a result that is still to come.
	Key string `json:"key"`
}

// Remote is a shared store of whole steps' results, behind the local cache.
// It deals with its own failures: to a run they are misses.
type Remote interface {
	Get(ctx context.Context, key cache.Key) ([]byte, bool)
	// Put leaves a value that is there already, and Replace does not.
	Put(ctx context.Context, key cache.Key, value []byte)
	Replace(ctx context.Context, key cache.Key, value []byte)
}

// lookup is a step's place in the caches.
type lookup struct {
	description cache.Description
	key         cache.Key
	// encoded is the result, which the node then has; nil if it must be computed.
	encoded []byte
	remote  bool
	reason  string
}

// lookUp is the one decision behind both a plan and a run.
func (o Options) lookUp(ctx context.Context, study *Study, node *step.Node) (l lookup, err error) {
	if l.description, err = node.Describe(); err != nil {
		return l, err
	}
	l.key = l.description.Key()
	if isNamed(node, o.Force) {
		l.reason = "forced"
	} else if encoded, ok := o.Cache.Get(l.key); ok && node.Restore(encoded) == nil {
		l.encoded, l.reason = encoded, "nothing changed"
	} else if encoded, ok := o.fetch(ctx, l.key); ok && node.Restore(encoded) == nil {
		l.encoded, l.remote, l.reason = encoded, true, "the remote cache has it"
	} else {
		l.reason = history{o.Cache, study.Flow.Name}.explain(node, l.description)
	}
	return l, nil
}

func (o Options) fetch(ctx context.Context, key cache.Key) ([]byte, bool) {
	if o.Remote == nil {
		return nil, false
	}
	return o.Remote.Get(ctx, key)
}

const notSelected = "left out by --only"

// isNamed takes a step's name in the file to stand for all its variants.
func isNamed(node *step.Node, names []string) bool {
	return slices.Contains(names, node.Name) || slices.Contains(names, node.Written)
}

// selection returns the steps that Only names, with their ancestors.
func (o Options) selection(study *Study) (map[*step.Node]bool, error) {
	var names []string
	for _, node := range study.Nodes {
		names = lists.AppendNew(names, node.Written, node.Name)
	}
	for _, name := range slices.Concat(o.Force, o.Only) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no step %q; %s", name, suggest.Hint(name, names))
		}
	}
	selected := map[*step.Node]bool{}
	for _, node := range slices.Backward(study.Nodes) {
		if selected[node] || len(o.Only) == 0 || isNamed(node, o.Only) || isNamed(node, o.Force) {
			selected[node] = true
			for _, parent := range node.Parents {
				selected[parent] = true
			}
		}
	}
	return selected, nil
}

// Plan says what [Run] would do with each step, and computes nothing.
func Plan(ctx context.Context, study *Study, opts Options) (map[string]Planned, error) {
	selected, err := opts.selection(study)
	if err != nil {
		return nil, err
	}
	plan := map[string]Planned{}
	for _, node := range study.Nodes {
		var awaited []string
		for _, needed := range node.Needs {
			if plan[needed.Name].Status != Cached {
				awaited = append(awaited, needed.Name)
			}
		}
		switch {
		case !selected[node]:
			plan[node.Name] = Planned{Status: Skipped, Reason: notSelected}
		case awaited != nil && isNamed(node, opts.Force):
			plan[node.Name] = Planned{Status: WillRun, Reason: "forced"}
		case awaited != nil:
			plan[node.Name] = Planned{Status: Depends, Reason: "on the result of " + suggest.List(awaited, 4)}
		default:
			l, err := opts.lookUp(ctx, study, node)
			if err != nil {
				return nil, err
			}
			status := WillRun
			if l.encoded != nil {
				status = Cached
			}
			plan[node.Name] = Planned{status, l.reason, l.key.String()}
		}
	}
	return plan, ctx.Err()
}

// NeededKeys lists what the cache may hold for a study: its steps' results,
// the units of work behind them, and what explains a later miss.
func NeededKeys(study *Study, store *cache.Cache) (keys []cache.Key) {
	h := history{store, study.Flow.Name}
	for _, node := range study.Nodes {
		// A step that is out of date may reuse the units of its last run.
		last, _ := h.last(node.Name)
		key := last.Key()
		if !slices.ContainsFunc(node.Needs, func(needed *step.Node) bool { return needed.Result == nil }) {
			if l, err := (Options{Cache: store}).lookUp(context.Background(), study, node); err == nil && l.encoded != nil {
				key = l.key
			}
		}
		keys = append(append(keys, key, h.key(node.Name)), h.units(key)...)
	}
	return keys
}
