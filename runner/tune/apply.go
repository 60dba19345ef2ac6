package tune

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/sdk"
)

// ViewSeparator joins a parameter's name to a view's, as in c__gene.
const ViewSeparator = "__"

// AllViews is the view of a [Target] that names none.
const AllViews = -1

// Target is what a name such as c or c__gene sets.
type Target struct {
	Param sdk.Param
	// View is an index, or [AllViews].
	View int
}

// FindTarget interprets a parameter's name as it was written.
func FindTarget(spec sdk.Spec, name string, views []string) (Target, error) {
	if param, ok := spec.Param(name); ok {
		return Target{Param: param, View: AllViews}, nil
	}
	base, view, _ := strings.Cut(name, ViewSeparator)
	param, ok := spec.Param(base)
	if !ok {
		var names []string
		for _, p := range spec.AllParams() {
			names = append(names, p.Name)
		}
		return Target{}, fmt.Errorf("unknown parameter %q; %s", base, suggest.Hint(base, names))
	}
	if !param.PerView {
		return Target{}, fmt.Errorf("%s has one value for all views; write %q, not %q", base, base, name)
	}
	index, err := FindView(view, views)
	if err != nil {
		return Target{}, fmt.Errorf("%s: %w", name, err)
	}
	return Target{Param: param, View: index}, nil
}

// FindView returns the index of a view given by name or, failing that, by index.
func FindView(view string, views []string) (int, error) {
	if index := slices.Index(views, view); index >= 0 {
		return index, nil
	}
	index, err := strconv.Atoi(view)
	if err != nil {
		return 0, fmt.Errorf("unknown view %q; %s", view, suggest.Hint(view, views))
	}
	if index < 0 || index >= len(views) {
		return 0, fmt.Errorf("there is no view %s; the views are numbered 0 to %d", view, len(views)-1)
	}
	return index, nil
}

// Apply resolves the parameters of one candidate on top of the base values.
func Apply(spec sdk.Spec, base map[string]any, candidate Candidate, views []string, seed uint64) (sdk.Params, error) {
	given, err := Merge(spec, views, base, candidate)
	if err != nil {
		return nil, err
	}
	params, err := spec.Resolve(given, len(views), seed)
	if err != nil {
		return nil, err
	}
	return params, spec.CheckViews(params, views)
}

// Merge lays sets of values over one another and folds per-view names into
// lists, for [sdk.Spec.Resolve]. Within a layer, c applies before c__gene. A
// view that nothing sets holds nil, which stands for the default.
func Merge(spec sdk.Spec, views []string, layers ...map[string]any) (map[string]any, error) {
	merged := map[string]any{}
	for _, layer := range layers {
		// Sorting puts c before c__gene.
		for _, name := range slices.Sorted(maps.Keys(layer)) {
			target, err := FindTarget(spec, name, views)
			if err != nil {
				return nil, err
			}
			if target.View == AllViews {
				merged[name] = layer[name]
				continue
			}
			values := spread(merged[target.Param.Name], len(views))
			if len(values) != len(views) {
				return nil, fmt.Errorf("%s has %d values for %d views", target.Param.Name, len(values), len(views))
			}
			values[target.View] = layer[name]
			merged[target.Param.Name] = values
		}
	}
	return merged, nil
}

// spread returns a new per-view list, repeating a lone value.
func spread(value any, views int) []any {
	switch list := value.(type) {
	case []any:
		return slices.Clone(list)
	case sdk.PerView:
		return slices.Clone(list)
	}
	return slices.Repeat([]any{value}, views)
}
