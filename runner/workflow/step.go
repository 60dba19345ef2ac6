package workflow

import (
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// dataSet stands for a data set among the types that a step takes.
const dataSet = "data set"

// stepType declares a type of step.
type stepType struct {
	name string
	// takes are the types of input that it accepts.
	takes []string
	// gathers is set if it takes any number of inputs, by default all it can.
	gathers bool
	// settings returns the struct that declares its keys.
	settings func(seed uint64) any
}

var stepTypes = []stepType{
	{
		name: "preprocess", takes: []string{dataSet, "preprocess"},
		settings: func(uint64) any { return &Preprocess{} },
	},
	{
		name: "fit", takes: []string{dataSet, "preprocess", "search"},
		settings: func(uint64) any { return &Fit{} },
	},
	{
		name: "search", takes: []string{dataSet, "preprocess"},
		settings: func(seed uint64) any { return &Search{RandomState: seed} },
	},
	{
		name: "permtest", takes: []string{"fit", "search"},
		settings: func(seed uint64) any { return &Permtest{RandomState: seed} },
	},
	{
		name: "report", takes: []string{"preprocess", "fit", "search", "permtest"}, gathers: true,
		settings: func(uint64) any { return &Report{} },
	},
}

func findStepType(name string) (stepType, bool) {
	i := slices.IndexFunc(stepTypes, func(t stepType) bool { return strings.EqualFold(t.name, name) })
	if i < 0 {
		return stepType{}, false
	}
	return stepTypes[i], true
}

// readStep reads the keys that need no knowledge of other steps. A step whose
// type is unknown is left without one, and nothing more is said about it.
func (l *loader) readStep(e entry) *Step {
	r := l.about("step", e.key.text)
	step := &Step{Name: e.key.text, origin: origin{r, e}}
	if !r.isMap("a step", e.value) {
		return step
	}
	var names []string
	for _, t := range stepTypes {
		names = append(names, t.name)
	}
	written := e.value.get("type")
	if written == nil {
		r.errorf(e.key, `missing "type"; choose from %s`, strings.Join(names, ", "))
		return step
	}
	name, ok := r.text("type", written)
	if !ok {
		return step
	}
	t, ok := findStepType(name)
	if !ok {
		r.errorf(written, "unknown type %q; %s", name, suggest.Hint(name, names))
		return step
	}
	step.Type, step.Settings = t.name, t.settings(l.flow.Seed)
	r.decode(e, step, step.Settings)
	return step
}

// complete reads the keys that depend on a step's input and data set.
func (l *loader) complete(step *Step, g *graph) {
	switch settings := step.Settings.(type) {
	case *Preprocess:
		settings.Ops = readOps(step)
	case *Search:
		settings.Model, settings.Grids = l.readModel(step)
	case *Fit:
		o := step.origin
		switch input := g.inputType(step); {
		case input == "search":
			for _, key := range []string{"estimator", "params"} {
				if o.value.get(key) != nil {
					o.errorf(o.locate(key), "the search %q supplies the estimator and its parameters; remove %q", step.Inputs[0], key)
				}
			}
		case input != "" || o.value.get("estimator") != nil:
			settings.Model, _ = l.readModel(step)
		}
	}
}

// readModel reads a step's estimator, its parameters and, for a search, its grids.
func (l *loader) readModel(step *Step) (model Model, grids []map[string][]any) {
	o := step.origin
	if model.Estimator = l.readEstimator(o); model.Estimator == nil {
		return model, nil
	}
	clean := o.mark()
	p := paramReader{reporter: o.reporter, spec: model.Estimator.Spec, data: step.Data, views: step.Data.viewNames()}
	if p.spec.TwoViewsOnly != "" && len(p.views) > 2 {
		o.errorf(o.value.get("estimator"), "%s takes two views, not %d; use %s", p.spec.Name, len(p.views), p.spec.TwoViewsOnly)
	}
	given := p.params(o.value.get("params"))
	if step.Type == "search" {
		grids = p.grids(o.value.get("param_grid"))
	}
	if !clean() || p.views == nil || len(o.value.misspelt) > 0 {
		return model, grids
	}
	var err error
	if model.Params, err = tune.Merge(p.spec, p.views, given); err != nil {
		o.errorf(o.locate("params"), "%w", err)
	}
	p.checkRequired(o.locate("params"), model.Params, grids)
	return model, grids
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
	estimator, err := l.estimators.Find(name)
	if err != nil {
		o.errorf(written, "%w", err)
	}
	return estimator
}
