package workflow

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// graph joins steps to their inputs. An input that is refused is left out of
// Step.Inputs, so that no later check trips over it.
type graph struct {
	data  map[string]*Data
	steps map[string]*Step
	// variants has the names of the steps that a name in the file stands for, if it is not itself one.
	variants map[string][]string
	types    []*StepType
	// names has the data sets and then the steps, as written.
	names []string
	// order has the steps as written, except that each follows its inputs.
	order  []*Step
	placed map[*Step]bool
}

func link(data []*Data, steps []*Step, types []*StepType) *graph {
	g := &graph{types: types, data: map[string]*Data{}, steps: map[string]*Step{}, variants: map[string][]string{}, placed: map[*Step]bool{}}
	for _, d := range data {
		g.data[d.Name] = d
		g.names = append(g.names, d.Name)
	}
	for _, step := range steps {
		g.steps[step.Name] = step
		g.names = append(g.names, step.Name)
		if step.IsVariant() {
			g.variants[step.Written] = append(g.variants[step.Written], step.Name)
		}
	}
	for _, step := range steps {
		if step.Kind == nil {
			continue
		}
		step.Ports = map[string][]string{}
		for _, port := range step.Kind.Ports {
			step.Ports[port.Key] = g.readInputs(step, port)
			step.Inputs = lists.AppendNew(step.Inputs, step.Ports[port.Key]...)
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
		return g.gives(step.Name)&Rows != 0 && !slices.ContainsFunc(g.order, func(other *Step) bool {
			return slices.Contains(other.Inputs, step.Name) && !other.Kind.Ports[0].Many
		})
	})
	for _, step := range g.order {
		o := step.origin
		if unused >= 0 && step.Data != nil && step.Kind.Gives&Rows == 0 && o.value.get("input") == nil {
			o.errorf(o.locate("input"), `missing "input"; write "input: %s" for the preprocessed data, or "input: %s" for the raw data`,
				g.order[unused].Written, step.Data.Name)
		}
	}
}

// gives returns 0 for a name that is unknown or used twice, and for a step of unknown type.
func (g *graph) gives(name string) Product {
	switch data, step := g.data[name], g.steps[name]; {
	case data != nil && step == nil:
		return Rows | DataSet
	case g.isStep(name):
		return step.Kind.Gives
	}
	return 0
}

func (g *graph) isStep(name string) bool {
	return g.data[name] == nil && g.steps[name] != nil && g.steps[name].Kind != nil
}

// isKnown reports whether a name stands for one thing, of a known type.
func (g *graph) isKnown(name string) bool { return g.isStep(name) || g.gives(name) != 0 }

// offers lists the names that a step could take at a port.
func (g *graph) offers(step *Step, port Port) []string {
	return slices.DeleteFunc(slices.Clone(g.names), func(name string) bool {
		return g.written(name) == step.Written || g.gives(name)&port.Takes == 0
	})
}

// written returns the name in the file of a step or a data set.
func (g *graph) written(name string) string {
	if step := g.steps[name]; step != nil {
		return step.Written
	}
	return name
}

// choices lists the offers by their names in the file.
func (g *graph) choices(step *Step, port Port) []string {
	return lists.AppendNew(nil, lists.Map(g.offers(step, port), g.written)...)
}

// resolve returns what a name stands for at a port.
func (g *graph) resolve(name string, port Port) []string {
	switch variants := g.variants[name]; {
	case variants == nil:
		return []string{g.orUnread(name)}
	case port.Many:
		return variants
	default: // The step would have been repeated, but for a cycle, which one variant is enough to show.
		return variants[:1]
	}
}

// orUnread takes an unknown name for that of a step whose variants a mistake has left unknown.
func (g *graph) orUnread(name string) string {
	if slices.Contains(g.names, name) {
		return name
	}
	for _, other := range g.names {
		if strings.HasPrefix(name, other+"-") && !g.isKnown(other) {
			return other
		}
	}
	return name
}

func (g *graph) readInputs(step *Step, port Port) []string {
	o := step.origin
	written := o.value.get(port.Key)
	if written == nil {
		if !o.value.lacks(port.Key) {
			return nil
		}
		return g.defaultInputs(step, port)
	}
	items := written.list()
	if len(items) == 0 || len(items) > 1 && !port.Many {
		o.errorf(written, "%s needs one %s, not %d", aStep(step.Type), port.Key, len(items))
		return nil
	}
	var inputs []string
	for _, item := range items {
		if _, ok := o.text(port.Key, item); ok {
			inputs = g.addInputs(inputs, step, port, item)
		}
	}
	return inputs
}

// addInputs appends what one item names, up to the first mistake.
func (g *graph) addInputs(inputs []string, step *Step, port Port, item *node) []string {
	o := step.origin
	for _, name := range g.resolve(item.text, port) {
		switch {
		case g.data[name] == nil && g.steps[name] == nil:
			if len(g.data) > 0 { // Otherwise the lack of data sets is the mistake.
				known := lists.AppendNew(g.choices(step, port), g.offers(step, port)...)
				o.errorf(item, "unknown %s %q; %s", port.Key, name, suggest.Hint(name, known))
			}
		case g.isKnown(name) && g.gives(name)&port.Takes == 0:
			o.errorf(item, "%q is %s, but %s takes %s", g.written(name), g.describe(name), aStep(step.Type), g.givers(port.Takes))
		case slices.Contains(inputs, name):
			o.errorf(item, "the input %q is given twice", name)
		default:
			inputs = append(inputs, name)
			continue
		}
		break
	}
	return inputs
}

func (g *graph) defaultInputs(step *Step, port Port) []string {
	o := step.origin
	offers := g.offers(step, port)
	switch {
	case port.Many && len(offers) > 0:
		return offers
	case port.Takes&Rows != 0 && len(g.data) <= 1:
		return slices.Clone(g.names[:len(g.data)])
	case len(offers) > 0:
		o.errorf(o.locate(port.Key), `missing %q; choose from %s`, port.Key, suggest.List(g.choices(step, port), 12))
	case !slices.ContainsFunc(g.names, func(name string) bool { return !g.isKnown(name) }):
		o.errorf(o.key, "%s takes %s, and the workflow has none", aStep(step.Type), g.givers(port.Takes))
	}
	return nil
}

const aDataSet = "a data set"

func aStep(kind string) string {
	if strings.ContainsAny(kind[:1], "aeiou") {
		return "an " + kind + " step"
	}
	return "a " + kind + " step"
}

func (g *graph) describe(name string) string {
	if g.isStep(name) {
		return aStep(g.steps[name].Type)
	}
	return aDataSet
}

// givers words the types that give some products, as in "a data set or a fit step".
func (g *graph) givers(products Product) string {
	var phrases []string
	if products&(Rows|DataSet) != 0 {
		phrases = append(phrases, aDataSet)
	}
	for _, t := range g.types {
		if t.Gives&products != 0 {
			phrases = append(phrases, aStep(t.Name))
		}
	}
	return english.WordSeries(phrases, "or")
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
		if g.data[name] == nil {
			g.place(g.steps[name], append(path, step.Name))
		}
	}
	if first := step.Ports["input"]; first != nil && !step.Kind.Ports[0].Many {
		step.Data = g.data[first[0]]
		if step.Data == nil {
			step.Data = g.steps[first[0]].Data
		}
	}
	g.placed[step] = true
	g.order = append(g.order, step)
}
