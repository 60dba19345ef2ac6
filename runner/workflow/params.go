package workflow

import (
	"strings"

	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk"
)

// paramReader checks the parameters that one step gives its estimator.
type paramReader struct {
	reporter
	spec sdk.Spec
	// data is nil, and views too, when an earlier mistake has hidden them.
	data  *Data
	views []string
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

// grids reads the map, or list of maps, under "param_grid".
func (p paramReader) grids(n *node) []map[string][]any {
	if n == nil {
		return nil
	}
	var grids []map[string][]any
	for _, item := range n.list() {
		grids = append(grids, p.grid(item))
	}
	if len(grids) == 0 {
		p.errorf(n, "param_grid is an empty list; give a map from parameters to lists of values")
	}
	if tune.Exceeds(grids, maxCandidates) {
		p.errorf(n, "param_grid is over the limit of %d candidates", maxCandidates)
	}
	return grids
}

func (p paramReader) grid(n *node) map[string][]any {
	grid, taken := map[string][]any{}, map[slot]string{}
	for _, e := range p.entries("param_grid", n) {
		name := e.key.text
		target, ok := p.target(e.key, name, taken)
		switch {
		case !ok:
		case target.Param.Type == sdk.Confounds:
			p.errorf(e.key, "%s names confounds, which cannot be searched; move it to params", name)
		case len(e.value.list()) == 0:
			p.errorf(e.key, "%s has no values to try", name)
		case e.value.kind == mapNode && target.Param.PerView && target.View == tune.AllViews:
			p.errorf(e.value, "%s must be a list of values, not a map; to search one view, write %s%sVIEW",
				name, name, tune.ViewSeparator)
		default:
			for _, item := range e.value.list() {
				grid[name] = append(grid[name], p.value(name, target, item))
			}
		}
	}
	return grid
}

// checkRequired looks for parameters that neither params nor a grid supplies.
// All candidates of a grid set the same names, so its first speaks for them.
func (p paramReader) checkRequired(at *node, base map[string]any, grids []map[string][]any) {
	if grids == nil {
		grids = []map[string][]any{{}}
	}
	for _, grid := range grids {
		first := tune.Candidate{}
		for name, values := range grid {
			first[name] = values[0]
		}
		if _, err := tune.Apply(p.spec, base, first, p.views, 0); err != nil {
			p.errorf(at, "%s's parameter %w", p.spec.Name, err)
			return
		}
	}
}
