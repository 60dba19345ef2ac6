package workflow

import (
	"fmt"
	"strings"

	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk"
)

// paramReader checks the parameters that one step gives its estimator.
type paramReader struct {
	reporter
	loader *loader
	spec   sdk.Spec
	// data is nil, and views too, when an earlier mistake has hidden them.
	data  *Data
	views []string
	// among is set if the step has other estimators too.
	among bool
}

// slot is a parameter, or one view's share of it.
type slot struct {
	param string
	view  int
}

// target interprets a name, and refuses a second name for the same slot.
func (p paramReader) target(key *node, name string, taken map[slot]string) (tune.Target, bool) {
	views := p.views
	if _, view, _ := strings.Cut(name, tune.ViewSeparator); views == nil {
		views = []string{view} // Any view may exist.
	}
	target, err := tune.FindTarget(p.spec, name, views)
	if err != nil {
		if p.among {
			err = fmt.Errorf("for %s: %w; a list of grids can give each estimator its own", p.spec.Name, err)
		}
		if !p.missingSpace(key) {
			p.errorf(key, "%w", err)
		}
		return target, false
	}
	s := slot{target.Param.Name, target.View}
	if other, ok := taken[s]; ok && p.views != nil {
		p.errorf(key, "%s and %s set the same view; keep one", other, name)
	}
	taken[s] = name
	return target, true
}

// value checks what was written for a target: one value, or a list by view.
func (p paramReader) value(name string, target tune.Target, n *node) any {
	param := target.Param
	if param.Type == sdk.Links {
		return p.links(name, param, n)
	}
	if !param.PerView || target.View != tune.AllViews || n.kind != listNode {
		return p.check(name, param, n)
	}
	if p.views != nil && len(n.items) != len(p.views) {
		p.errorf(n, "%s has %s for %d views; give one value, or a list with one for each of %s",
			name, plural(len(n.items), "value"), len(p.views), strings.Join(p.views, ", "))
	}
	values := make([]any, len(n.items))
	for i, item := range n.items {
		values[i] = p.check(name, param, item)
	}
	return values
}

// links also checks a design against the views, so that a mistake is shown where it was written.
func (p paramReader) links(name string, param sdk.Param, n *node) any {
	value := p.check(name, param, n)
	if value == nil || p.views == nil {
		return value
	}
	if _, err := sdk.LinkMatrix(value, p.views); err != nil {
		p.errorf(n, "%s %w", name, err)
	}
	return value
}

// params reads the map under "params". Its names are still as written.
func (p paramReader) params(n *node) map[string]any {
	given, taken := map[string]any{}, map[slot]string{}
	for _, e := range p.entries("params", n) {
		name := e.key.text
		target, ok := p.target(e.key, name, taken)
		if !ok {
			continue
		}
		if target.Param.PerView && target.View == tune.AllViews && e.value.kind == mapNode {
			for _, view := range e.value.entries {
				name := name + tune.ViewSeparator + view.key.text
				if target, ok := p.target(view.key, name, taken); ok {
					given[name] = p.value(name, target, view.value)
				}
			}
			continue
		}
		given[name] = p.value(name, target, e.value)
		if target.Param.Type == sdk.Confounds && e.value.kind != nullNode {
			p.needSamples(p.data, e.key, name)
		}
	}
	return given
}

// checkRequired looks for parameters that neither params nor a candidate supplies.
func (p paramReader) checkRequired(at *node, base map[string]any, examples []tune.Candidate) {
	for _, example := range examples {
		if _, err := tune.Apply(p.spec, base, example, p.views, 0); err != nil {
			p.errorf(at, "%s's parameter %w", p.spec.Name, err)
			return
		}
	}
}
