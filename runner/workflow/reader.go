package workflow

import (
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// Reader reads those keys of a step that depend on its inputs and its data set, and reports mistakes at their lines.
type Reader struct {
	*Step
	loader *loader
	graph  *graph
}

// Has reports whether a key was given a value.
func (r Reader) Has(key string) bool { return r.origin.value.get(key) != nil }

// Errorf reports a mistake at as much of a dotted path as was written.
func (r Reader) Errorf(path, format string, args ...any) {
	r.origin.errorf(r.origin.locate(path), format, args...)
}

// InputGives returns the products of the step's first input, or 0 if a mistake has left that unknown.
func (r Reader) InputGives() Product {
	inputs := r.Ports["input"]
	if len(inputs) == 0 {
		return 0
	}
	return r.graph.gives(inputs[0])
}

// Table reads a key that names a table, and returns nil if it is absent.
func (r Reader) Table(key string) *table.Source {
	if !r.Has(key) {
		return nil
	}
	source := r.origin.readSource(r.origin.value.find(key))
	r.files = append(r.files, source.Path)
	return &source
}

// CheckExchange reports the key exchange where the data set has no blocks.
func (r Reader) CheckExchange() { r.origin.needBlocks(r.Data, r.origin.entry) }

// CheckFolds reports folds that name a column of a samples table that is not there.
func (r Reader) CheckFolds(key string) {
	o := r.origin
	for _, column := range []string{"groups", "stratify", "column"} {
		if o.value.get(key).get(column) != nil {
			o.needSamples(r.Data, o.locate(key+"."+column), column)
		}
	}
}

// Model reads the keys estimator and params into a model.
func (r Reader) Model(model *Model) { r.loader.readModel(r.Step, model, nil) }

// readModel reads a step's estimator and its parameters. searched, if not nil,
// reads what a search varies, and returns a candidate for each set of names.
func (l *loader) readModel(step *Step, model *Model, searched func(paramReader) []tune.Candidate) {
	o := step.origin
	model.Estimator = l.readEstimator(o)
	if model.Estimator == nil {
		return
	}
	if model.Outcome != nil {
		o.needSamples(step.Data, o.locate("outcome"), "outcome")
	} else if model.Estimator.TakesOutcome && o.value.lacks("outcome") {
		o.errorf(o.value.get("estimator"), `%s is guided by an outcome; add "outcome" with a column of samples`, model.Estimator.Name)
	}
	clean := o.mark()
	p := paramReader{reporter: o.reporter, spec: model.Estimator.Spec, data: step.Data, views: step.Data.viewNames()}
	if p.spec.TwoViewsOnly != "" && len(p.views) > 2 {
		o.errorf(o.value.get("estimator"), "%s takes two views, not %d; use %s", p.spec.Name, len(p.views), p.spec.TwoViewsOnly)
	}
	given := p.params(o.value.get("params"))
	examples := []tune.Candidate{{}}
	if searched != nil {
		examples = searched(p)
	}
	if !clean() || p.views == nil || len(o.value.misspelt) > 0 {
		return
	}
	var err error
	if model.Params, err = tune.Merge(p.spec, p.views, given); err != nil {
		o.errorf(o.locate("params"), "%w", err)
	}
	p.checkRequired(o.locate("params"), model.Params, examples)
}

func (l *loader) readEstimator(o origin) *catalog.Estimator {
	written := o.value.get("estimator")
	if written == nil {
		if o.value.lacks("estimator") {
			o.errorf(o.locate("estimator"), "missing \"estimator\"; `ccaflow estimators` lists them")
		}
		return nil
	}
	name, ok := o.text("estimator", written)
	if !ok {
		return nil
	}
	estimator, err := l.registry.Find(name, l.flow.Plugins)
	if err != nil && l.pluginsOpen {
		o.errorf(written, "%w", err)
	}
	return estimator
}
