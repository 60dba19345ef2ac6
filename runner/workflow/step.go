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
	// further, if set, returns keys that complete folds into the settings.
	further func() any
}

var stepTypes = []stepType{
	{
		name: "preprocess", takes: []string{dataSet, "preprocess"},
		settings: func(uint64) any { return &Preprocess{} },
	},
	{
		name: "fit", takes: []string{dataSet, "preprocess", "search"},
		settings: func(seed uint64) any { return &Fit{RandomState: seed} },
	},
	{
		name: "search", takes: []string{dataSet, "preprocess"},
		settings: func(seed uint64) any { return &Search{RandomState: seed} },
		further:  func() any { return &strategyKeys{} },
	},
	{
		name: "permtest", takes: []string{"fit", "search"},
		settings: func(seed uint64) any { return &Permtest{RandomState: seed} },
	},
	{
		name: "bootstrap", takes: []string{"fit", "search"},
		settings: func(seed uint64) any { return &Bootstrap{RandomState: seed} },
	},
	{
		name: "report", takes: []string{"preprocess", "fit", "search", "permtest", "bootstrap"}, gathers: true,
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
	step.further = &struct{}{}
	if t.further != nil {
		step.further = t.further()
	}
	r.decode(e, step, step.Settings, step.further)
	return step
}

// complete reads the keys that depend on a step's input and data set.
func (l *loader) complete(step *Step, g *graph) {
	switch settings := step.Settings.(type) {
	case *Preprocess:
		settings.Ops = readOps(step)
	case *Search:
		l.completeSearch(step, settings)
		checkColumns(step, "cv", "outer_cv")
	case *Permtest:
		completePermtest(step, settings)
	case *Fit:
		checkColumns(step, "cv")
		o := step.origin
		switch input := g.inputType(step); {
		case input == "search":
			for _, key := range []string{"estimator", "params"} {
				if o.value.get(key) != nil {
					o.errorf(o.locate(key), "the search %q supplies the estimator and its parameters; remove %q", step.Inputs[0], key)
				}
			}
		case input != "" || o.value.get("estimator") != nil:
			settings.Model = l.readModel(step, nil)
		}
	}
}

// checkColumns reports folds that name a column of a samples table that is not there.
func checkColumns(step *Step, keys ...string) {
	o := step.origin
	for _, key := range keys {
		for _, column := range []string{"groups", "stratify", "column"} {
			if o.value.get(key).get(column) != nil {
				o.needSamples(step.Data, o.locate(key+"."+column), column)
			}
		}
	}
}

func completePermtest(step *Step, test *Permtest) {
	o := step.origin
	o.needBlocks(step.Data, o.entry)
	if test.Exchange == "" && step.Data != nil {
		test.Exchange = step.Data.Exchange
	}
	if o.value.get("permutations") != nil {
		test.Table = new(o.readSource(o.value.find("permutations")))
		if o.value.get("n_permutations") == nil {
			test.Permutations = 0
		}
	}
}

// readModel reads a step's estimator and its parameters. searched, if not nil,
// reads what a search varies, and returns a candidate for each set of names.
func (l *loader) readModel(step *Step, searched func(paramReader) []tune.Candidate) (model Model) {
	o := step.origin
	if model.Estimator = l.readEstimator(o); model.Estimator == nil {
		return model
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
		return model
	}
	var err error
	if model.Params, err = tune.Merge(p.spec, p.views, given); err != nil {
		o.errorf(o.locate("params"), "%w", err)
	}
	p.checkRequired(o.locate("params"), model.Params, examples)
	return model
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
	estimator, err := l.estimators.Find(name, l.flow.Plugins)
	if err != nil && l.pluginsOpen {
		o.errorf(written, "%w", err)
	}
	return estimator
}
