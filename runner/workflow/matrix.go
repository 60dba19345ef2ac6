package workflow

import (
	"cmp"
	"slices"
	"strings"
)

const matrixKey = "matrix"

// axis is one path of a matrix.
type axis struct {
	path string
	// key is where the path was written.
	key    *node
	values []*node
	// labels stand for the values in names.
	labels []string
}

// template is a step as it was written.
type template struct {
	origin
	axes []axis
	// broken is set if the matrix has a mistake, which leaves the variants unknown.
	broken bool
	// started guards against a cycle of inputs, which the graph reports.
	started  bool
	variants []variant
}

// variant is a step that a template stands for. A step that does not vary is its own, with no suffix.
type variant struct {
	suffix string
	value  *node
}

// expansion turns templates into variants, within the limits.
type expansion struct {
	*loader
	templates     map[string]*template
	steps, values int
}

// readSteps reads a step for each variant of those written.
func (l *loader) readSteps(written []entry) (steps []*Step) {
	x := expansion{loader: l, templates: map[string]*template{}, steps: len(written)}
	for _, e := range written {
		t := &template{origin: origin{l.about("step", e.key.text), e}}
		x.templates[e.key.text] = t
		x.readMatrix(t)
	}
	for _, e := range written {
		x.expand(x.templates[e.key.text])
	}
	for _, e := range written {
		t := x.templates[e.key.text]
		if t.broken {
			steps = append(steps, &Step{Name: e.key.text, Written: e.key.text, origin: t.origin})
			continue
		}
		for _, v := range t.variants {
			key := e.key.saying(e.key.text + v.suffix)
			if v.suffix != "" && checkName(e.key.text) == nil {
				l.names.claim(t.reporter, key)
			}
			steps = append(steps, l.readStep(e.key.text, entry{key, v.value}))
		}
	}
	return steps
}

// readMatrix reads a template's axes and counts their combinations.
func (x *expansion) readMatrix(t *template) {
	clean := t.mark()
	for _, e := range t.entries(matrixKey, t.value.get(matrixKey)) {
		x.readAxes(t, e.key.text, e)
	}
	t.broken = !clean()
	count := 1
	for _, a := range t.axes {
		x.addSteps(t, count*(len(a.values)-1))
		count *= len(a.values)
	}
}

// readAxes takes a map to continue the path, since that is how --set writes a new one.
func (x *expansion) readAxes(t *template, path string, e entry) {
	overridden := func(set string) bool { return isWithin(set, "steps."+t.key.text+"."+path) }
	switch values := e.value.list(); {
	case e.value.kind == nullNode:
	case e.value.kind == mapNode:
		for _, inner := range e.value.entries {
			x.readAxes(t, path+"."+inner.key.text, inner)
		}
	case strings.Contains(path, ":"):
		t.missingSpace(e.key.saying(path))
	case slices.Contains(strings.Split(path, "."), "") || isWithin(path, matrixKey):
		t.errorf(e.key, "a matrix cannot vary %q; write a path inside the step, such as params.c", path)
	case len(values) == 0:
		t.errorf(e.value, "the matrix has no values for %s", path)
	case slices.ContainsFunc(t.axes, func(a axis) bool { return a.path == path }):
		t.errorf(e.key, "the matrix has %s twice", path)
	case slices.ContainsFunc(x.overridden, overridden):
		t.errorf(e.key, "the matrix would undo --set; set %s.matrix.%s instead", t.key.text, path)
	default:
		t.axes = append(t.axes, axis{path: path, key: e.key, values: values})
	}
}

func isWithin(path, outer string) bool { return strings.HasPrefix(path+".", outer+".") }

// addSteps counts steps before they are made.
func (x *expansion) addSteps(t *template, count int) {
	x.steps += count
	if x.steps > maxSteps {
		t.fatalf(t.locate(matrixKey), "its variants take the workflow over the limit of %d steps", maxSteps)
	}
}

// expand makes a template's variants, after those of its inputs.
func (x *expansion) expand(t *template) {
	if t.started || t.broken {
		return
	}
	t.started = true
	var variants []variant
	for _, v := range x.combine(t) {
		variants = append(variants, x.repeat(t, v)...)
	}
	taken := distinctNames{}
	for i, v := range variants {
		variants[i].suffix = taken.add(v.suffix, maxNameBytes-len(t.key.text))
	}
	t.variants = variants
}

// combine makes a variant of each combination of a template's own values. The last axis varies fastest.
func (x *expansion) combine(t *template) []variant {
	if t.axes == nil {
		return []variant{{value: t.value}}
	}
	clean := t.mark()
	choices := [][]int{nil}
	order := make([]int, len(t.axes))
	for i, a := range t.axes {
		order[i] = i
		t.axes[i].labels = t.labels(a)
		var longer [][]int
		for _, choice := range choices {
			for value := range a.values {
				longer = append(longer, append(slices.Clip(choice), value))
			}
		}
		choices = longer
	}
	// A path is set after any that it lies within.
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(len(t.axes[i].path), len(t.axes[j].path)) })
	rest := *t.value
	rest.entries = slices.DeleteFunc(slices.Clone(rest.entries), func(e entry) bool { return e.key.text == matrixKey })
	var variants []variant
	for _, choice := range choices {
		v := variant{value: x.clone(t, &rest)}
		for i, a := range t.axes {
			v.suffix += "-" + a.labels[choice[i]]
		}
		for _, i := range order {
			a := t.axes[i]
			if err := v.value.put(a.path, a.key, x.clone(t, a.values[choice[i]])); err != nil {
				t.errorf(a.key, "%w", err)
			}
		}
		t.broken = !clean()
		if t.broken {
			return nil
		}
		variants = append(variants, v)
	}
	return variants
}

// repeat makes a variant for each of those at the ports that take one input.
func (x *expansion) repeat(t *template, own variant) []variant {
	variants := []variant{own}
	kind := x.findType(own.value.get("type"))
	if kind == nil {
		return variants
	}
	for _, port := range kind.Ports {
		names := own.value.get(port.Key).list()
		if port.Many || len(names) != 1 || x.templates[names[0].text] == nil {
			continue
		}
		input := x.templates[names[0].text]
		x.expand(input)
		if len(input.variants) == 0 || input.variants[0].suffix == "" {
			continue
		}
		x.addSteps(t, len(variants)*(len(input.variants)-1))
		var repeated []variant
		for _, v := range variants {
			for _, from := range input.variants {
				value := x.clone(t, v.value)
				value.get(port.Key).list()[0].text += from.suffix
				repeated = append(repeated, variant{v.suffix + from.suffix, value})
			}
		}
		variants = repeated
	}
	return variants
}

// clone copies a value, and counts it like one that an alias repeats.
func (x *expansion) clone(t *template, n *node) *node {
	x.values += 1 + len(n.entries)
	if x.values > maxValues {
		t.fatalf(t.locate(matrixKey), "its variants take the workflow over the limit of %d values", maxValues)
	}
	copied := *n
	copied.items = slices.Clone(n.items)
	for i, item := range n.items {
		copied.items[i] = x.clone(t, item)
	}
	copied.entries = slices.Clone(n.entries)
	for i, e := range n.entries {
		copied.entries[i].value = x.clone(t, e.value)
	}
	return &copied
}

// labels names an axis's values, and refuses one that is there twice.
func (r reporter) labels(a axis) (labels []string) {
	taken := distinctNames{}
	for i, value := range a.values {
		if slices.ContainsFunc(a.values[:i], value.equal) {
			r.errorf(value, "the matrix has this value of %s twice", a.path)
		}
		labels = append(labels, taken.add(label(value), maxLabelBytes))
	}
	return labels
}
