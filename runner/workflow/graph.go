package workflow

import (
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/suggest"
)

// graph joins steps to their inputs. An input that is refused is left out of
// Step.Inputs, so that no later check trips over it.
type graph struct {
	data  map[string]*Data
	steps map[string]*Step
	// names has the data sets and then the steps, as written.
	names []string
	// order has the steps as written, except that each follows its inputs.
	order  []*Step
	placed map[*Step]bool
}

func link(data []*Data, steps []*Step) *graph {
	g := &graph{data: map[string]*Data{}, steps: map[string]*Step{}, placed: map[*Step]bool{}}
	for _, d := range data {
		g.data[d.Name] = d
		g.names = append(g.names, d.Name)
	}
	for _, step := range steps {
		g.steps[step.Name] = step
		g.names = append(g.names, step.Name)
	}
	for _, step := range steps {
		if t, ok := findStepType(step.Type); ok {
			step.Inputs = g.readInputs(step, t)
		}
	}
	for _, step := range steps {
		g.place(step, nil)
	}
	g.checkForgottenInputs()
	return g
}

// checkForgottenInputs refuses a model that falls back on the raw data while
// a preprocess step leads nowhere: its confounds would silently stay in.
func (g *graph) checkForgottenInputs() {
	unused := slices.IndexFunc(g.order, func(step *Step) bool {
		return step.Type == "preprocess" && !slices.ContainsFunc(g.order, func(other *Step) bool {
			return other.Type != "report" && slices.Contains(other.Inputs, step.Name)
		})
	})
	for _, step := range g.order {
		o := step.origin
		if unused >= 0 && (step.Type == "fit" || step.Type == "search") && step.Data != nil && o.value.get("input") == nil {
			o.errorf(o.locate("input"), `missing "input"; write "input: %s" for the preprocessed data, or "input: %s" for the raw data`,
				g.order[unused].Name, step.Data.Name)
		}
	}
}

// typeOf returns "" for a name that is unknown or used twice, and for a step of
// unknown type.
func (g *graph) typeOf(name string) string {
	switch data, step := g.data[name], g.steps[name]; {
	case data != nil && step == nil:
		return dataSet
	case step != nil && data == nil:
		return step.Type
	}
	return ""
}

// inputType returns the type of a step's one input, or "" if that is not known.
func (g *graph) inputType(step *Step) string {
	if len(step.Inputs) != 1 {
		return ""
	}
	return g.typeOf(step.Inputs[0])
}

// offers lists the names that a step could take as its input.
func (g *graph) offers(step *Step, t stepType) []string {
	return slices.DeleteFunc(slices.Clone(g.names), func(name string) bool {
		return name == step.Name || !slices.Contains(t.takes, g.typeOf(name))
	})
}

func (g *graph) readInputs(step *Step, t stepType) []string {
	o := step.origin
	written := o.value.get("input")
	if written == nil {
		if !o.value.lacks("input") {
			return nil
		}
		return g.defaultInputs(step, t)
	}
	items := written.list()
	if len(items) == 0 || len(items) > 1 && !t.gathers {
		o.errorf(written, "a %s step needs one input, not %d", t.name, len(items))
		return nil
	}
	var inputs []string
	for _, item := range items {
		name, ok := o.text("input", item)
		switch given := g.typeOf(name); {
		case !ok:
		case g.data[name] == nil && g.steps[name] == nil:
			if len(g.data) > 0 { // Otherwise the lack of data sets is the mistake.
				o.errorf(item, "unknown input %q; %s", name, suggest.Hint(name, g.offers(step, t)))
			}
		case given != "" && !slices.Contains(t.takes, given):
			o.errorf(item, "%q is %s, but a %s step takes %s", name, anyOf(given), t.name, anyOf(t.takes...))
		case slices.Contains(inputs, name):
			o.errorf(item, "the input %q is given twice", name)
		default:
			inputs = append(inputs, name)
		}
	}
	return inputs
}

func (g *graph) defaultInputs(step *Step, t stepType) []string {
	o, offers := step.origin, g.offers(step, t)
	takesData := slices.Contains(t.takes, dataSet)
	switch {
	case t.gathers && len(offers) > 0:
		return offers
	case takesData && len(g.data) <= 1:
		return slices.Clone(g.names[:len(g.data)])
	case len(offers) > 0:
		o.errorf(o.locate("input"), `missing "input"; choose from %s`, suggest.List(offers, 12))
	case !slices.ContainsFunc(g.names, func(name string) bool { return g.typeOf(name) == "" }):
		o.errorf(o.key, "a %s step takes %s, and the workflow has none", t.name, anyOf(t.takes...))
	}
	return nil
}

// anyOf words types as "a data set or a fit step".
func anyOf(types ...string) string {
	phrases := make([]string, len(types))
	for i, name := range types {
		phrases[i] = "a " + name
		if name != dataSet {
			phrases[i] += " step"
		}
	}
	last := len(phrases) - 1
	if last == 0 {
		return phrases[0]
	}
	return strings.Join(phrases[:last], ", ") + " or " + phrases[last]
}

// place appends a step to the order after its inputs, and finds its data set.
// The steps on the path wait for this one.
func (g *graph) place(step *Step, path []string) {
	if g.placed[step] {
		return
	}
	if i := slices.Index(path, step.Name); i >= 0 {
		o := step.origin
		o.errorf(o.locate("input"), "the inputs form a cycle: %s -> %s", strings.Join(path[i:], " -> "), step.Name)
		return
	}
	for _, name := range step.Inputs {
		if step.Data = g.data[name]; step.Data == nil {
			g.place(g.steps[name], append(path, step.Name))
			step.Data = g.steps[name].Data
		}
	}
	if t, _ := findStepType(step.Type); t.gathers {
		step.Data = nil
	}
	g.placed[step] = true
	g.order = append(g.order, step)
}
