package workflow

import (
	"slices"
	"sync"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk"
)

// Model reads the keys estimator and params into a model.
func (r Reader) Model(model *Model) {
	clean := r.origin.mark()
	model.Estimator = r.ownEstimator()
	if model.Estimator == nil {
		return
	}
	p := r.readParams(model, []*catalog.Estimator{model.Estimator})[0]
	if clean() && r.knowsParams() {
		p.checkRequired(r.origin.locate("params"), model.Params, []tune.Candidate{{}})
	}
}

// knowsParams is false if another mistake may have hidden some.
func (r Reader) knowsParams() bool {
	return r.Data.viewNames() != nil && len(r.origin.value.misspelt) == 0
}

// readParams checks the key params, and the data set, against every estimator that a step may fit.
func (r Reader) readParams(model *Model, estimators []*catalog.Estimator) (readers []paramReader) {
	o := r.origin
	if model.Outcome != nil {
		o.needSamples(r.Data, o.locate("outcome"), "outcome")
		r.stratifyHoldout(*model.Outcome)
	}
	for _, e := range estimators {
		at := o.locate("estimator")
		if written := o.value.get("estimator"); written != nil {
			at = written
		}
		if e.TakesOutcome && o.value.lacks("outcome") {
			o.errorf(at, `%s is guided by an outcome; add "outcome" with a column of samples`, e.Name)
		}
		p := paramReader{reporter: o.reporter, loader: r.loader, spec: e.Spec, data: r.Data, views: r.Data.viewNames(), among: len(estimators) > 1}
		if e.TwoViewsOnly != "" && len(p.views) > 2 {
			o.errorf(at, "%s takes two views, not %d; use %s", e.Name, len(p.views), e.TwoViewsOnly)
		}
		if len(p.views) == 1 && !e.TakesOutcome {
			o.errorf(at, "%s relates views, and data set %q has only one; add another, or use DIABLO with an outcome", e.Name, r.Data.Name)
		}
		clean := o.mark()
		given := p.params(o.value.get("params"))
		if e == model.Estimator && clean() && r.knowsParams() {
			var err error
			if model.Params, err = tune.Merge(p.spec, p.views, given); err != nil {
				o.errorf(o.locate("params"), "%w", err)
			}
		}
		readers = append(readers, p)
	}
	return readers
}

func (r Reader) ownEstimator() *catalog.Estimator {
	o := r.origin
	written := o.value.get("estimator")
	if written == nil {
		if o.value.lacks("estimator") {
			o.errorf(o.locate("estimator"), "missing \"estimator\"; `ccaflow estimators` lists them")
		}
		return nil
	}
	return r.findEstimator(written)
}

func (r Reader) findEstimator(written *node) *catalog.Estimator {
	name, ok := r.origin.text("estimator", written)
	if !ok {
		return nil
	}
	estimator, err := r.loader.registry.Find(name, r.loader.flow.Plugins)
	if err != nil && r.loader.pluginsOpen {
		r.origin.errorf(written, "%w", err)
	}
	return estimator
}

// readSearched reads a search's estimators, its params and the spaces under a key. Each name must suit all the estimators that it meets.
func (r Reader) readSearched(search *Search, key string) {
	o, strategy := r.origin, &search.Strategy
	clean := o.mark()
	written := o.value.get(key)
	bySpace := r.estimatorsOf(written.list())
	all := lists.AppendNew(nil, slices.Concat(bySpace...)...)
	if slices.Contains(all, nil) {
		return
	}
	search.Estimator = all[0]
	readers := r.readParams(&search.Model, all)
	var checks []func()
	for i, item := range written.list() {
		var space tune.Space
		for _, e := range slices.Backward(bySpace[i]) {
			p := readers[slices.Index(all, e)]
			space = p.space(key, item, strategy)
			example := space.Example()
			if h := strategy.Halving; h != nil && h.Resource != "" {
				p.checkResource(o.locate("resource"), h, example)
			}
			checks = append(checks, func() { p.checkRequired(o.locate("params"), search.Params, []tune.Candidate{tune.ParamsOf(example)}) })
		}
		if item.get(tune.EstimatorName) != nil {
			space[tune.EstimatorName] = tune.Choice{Values: lists.Map(bySpace[i], func(e *catalog.Estimator) any { return strategy.Enrol(e) })}
		}
		strategy.Spaces = append(strategy.Spaces, space)
	}
	readers[0].checkSpaces(key, written, strategy.Spaces)
	for _, p := range readers {
		if search.Sequential {
			p.checkSequential(o.locate("sequential"), strategy)
		}
		if search.Select == "one_se" && (!p.spec.Sparse || !p.spec.Linear) {
			o.errorf(o.locate("select"), "one_se prefers fewer features, and %s keeps them all; use a sparse estimator, or remove select", p.spec.Name)
		}
		if p.among && slices.ContainsFunc(p.spec.Params, func(param sdk.Param) bool { return param.Type == sdk.Confounds }) {
			o.errorf(o.locate(key), "%s removes confounds, so it cannot be searched beside others; use regress_out for all of them", p.spec.Name)
		}
	}
	for _, check := range checks {
		if clean() && r.knowsParams() {
			check()
		}
	}
}

// estimatorsOf lists those of each space, which are the step's own unless it names some. One that is unknown is nil.
func (r Reader) estimatorsOf(spaces []*node) (bySpace [][]*catalog.Estimator) {
	own := sync.OnceValue(r.ownEstimator)
	for _, space := range spaces {
		estimators := lists.Map(space.get(tune.EstimatorName).list(), r.findEstimator)
		if len(estimators) == 0 {
			estimators = append(estimators, own())
		}
		bySpace = append(bySpace, estimators)
	}
	if bySpace == nil || r.Has("estimator") && own() == nil {
		return append(bySpace, []*catalog.Estimator{own()})
	}
	return bySpace
}
