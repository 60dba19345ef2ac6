package steps

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
)

// learner is an estimator on a source: all that a fit needs but parameters.
type learner struct {
	*source
	node      *Node
	estimator *catalog.Estimator
	// identity is that of the plugin's code.
	identity string
}

func (l *learner) base() *learner { return l }

// newLearner also appends regress_out to the node's recipe for each parameter that names confounds.
func newLearner(n *Node, model workflow.Model, problems *problems) *learner {
	for _, param := range model.Estimator.Params {
		if param.Type != sdk.Confounds {
			continue
		}
		// The workflow has checked the value already.
		if columns, _ := param.Check(model.Params[param.Name]); columns != nil {
			op := &prep.RegressOut{Columns: columns.([]string)}
			n.source = n.source.then([]prep.Op{{Operation: op}})
			problems.add("params."+param.Name, n.source.checkConfounds(prep.Recipe{op}))
		}
	}
	if !problems.failed[n] {
		n.source.checkComplete("input", true, problems)
	}
	identity, err := model.Estimator.Family.Identity()
	problems.add("estimator", err)
	return &learner{source: n.source, node: n, estimator: model.Estimator, identity: identity}
}

// describe adds the data, recipe, estimator and seed.
func (l *learner) describe(d cache.Description) cache.Description {
	return l.source.describe(d).
		With("estimator", l.estimator.Name).
		With("plugin "+l.estimator.Family.Name, l.identity).
		With("seed", l.node.seed)
}

// unit starts the description of a piece of work that steps can share.
func (l *learner) unit(what string) cache.Description {
	return l.describe(l.node.about(what))
}

func describeValues[V any](d cache.Description, prefix string, values map[string]V) cache.Description {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		d = d.With(prefix+name, asJSON(values[name]))
	}
	return d
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // Settings are checked, and so finite.
	return string(text)
}

func hashOf(value any) cache.Digest { return sha256.Sum256([]byte(asJSON(value))) }

// keyWithin is the key of one of many units whose common part has the key base.
func keyWithin(base cache.Key, unit any) cache.Key {
	return cache.Description{}.With("within", base).With("unit", unit).Key()
}

func (l *learner) task(params sdk.Params, views []host.View) host.Task {
	return host.Task{Views: views, Params: params, Seed: params.Seed(l.node.seed)}
}

// fitAll runs tasks one after another on the caller's core.
func (l *learner) fitAll(ctx context.Context, w *Work, want host.Want, tasks []host.Task, each func(int, host.Result) error) error {
	batch := host.Batch{Estimator: l.estimator, ViewNames: l.data.ViewNames(), Want: want, Tasks: tasks}
	// Only a fit to all rows has no others of its step to run beside, and only a large one may keep other steps waiting.
	const large = 4 << 20
	for want.Details && (l.node.alone || l.data.values() > large) && w.Budget.cores.TryAcquire(1) {
		batch.SpareCores++
	}
	defer w.Budget.cores.Release(int64(batch.SpareCores))
	return w.Host.Run(ctx, batch, each)
}
