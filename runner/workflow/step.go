package workflow

import (
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// Product is a set of things that steps hand on to others.
type Product uint

// The products.
const (
	// Rows are a data set with any recipes so far.
	Rows Product = 1 << iota
	// Pipeline is a choice of estimator and parameters.
	Pipeline
	// FittedModel is a pipeline with the rows that it is fitted to.
	FittedModel
	// Results are what a report can show.
	Results
	// DataSet is one as it was declared, without recipes.
	DataSet
)

// Port is a key that names inputs.
type Port struct {
	// Key is "input" for the first port. Settings declare any other, as a custom key.
	Key string
	// Takes has the products of which an input must give one.
	Takes Product
	// Many is set if it takes any number of inputs, by default all that it can.
	Many bool
}

// Input is the ports of a type that takes one input.
func Input(takes Product) []Port { return []Port{{Key: "input", Takes: takes}} }

// StepType declares a type of step.
type StepType struct {
	Name  string
	Ports []Port
	Gives Product
	// Settings returns a pointer to the struct whose tags declare the keys. If that has a
	// method Read([Reader]), it is called once the step's inputs are known.
	Settings func(seed uint64) any
	// Result is a value of the struct that it writes as result.json.
	Result any
	// Distributed is set if the step's work is worth sending to a cluster.
	Distributed bool
}

// keysOf returns the structs that declare a step's keys.
func keysOf(step *Step, settings any) []any {
	if own, ok := settings.(interface{ furtherKeys() any }); ok {
		return []any{step, settings, own.furtherKeys()}
	}
	return []any{step, settings}
}

// readStep reads the keys that need no knowledge of other steps. A step whose
// type is unknown is left without one, and nothing more is said about it.
func (l *loader) readStep(writtenName string, e entry) *Step {
	r := l.about("step", e.key.text)
	r.written = writtenName
	step := &Step{Name: e.key.text, Written: writtenName, origin: origin{r, e}}
	if !r.isMap("a step", e.value) {
		return step
	}
	names := lists.Map(l.registry.Steps, func(t *StepType) string { return t.Name })
	written := e.value.get("type")
	if written == nil {
		r.errorf(e.key, `missing "type"; choose from %s`, strings.Join(names, ", "))
		return step
	}
	name, ok := r.text("type", written)
	if !ok {
		return step
	}
	step.Kind = l.findType(written)
	if step.Kind == nil {
		r.errorf(written, "unknown type %q; %s", name, suggest.Hint(name, names))
		return step
	}
	step.Type = step.Kind.Name
	step.Settings = step.Kind.Settings(l.flow.Seed)
	r.decode(e, keysOf(step, step.Settings)...)
	return step
}

// findType returns nil if a value, which may be nil, names no type.
func (l *loader) findType(written *node) *StepType {
	for _, t := range l.registry.Steps {
		if written != nil && strings.EqualFold(t.Name, written.text) {
			return t
		}
	}
	return nil
}
