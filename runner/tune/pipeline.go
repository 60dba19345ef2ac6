package tune

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/sdk"
)

// EstimatorName is the searched name whose values are estimators.
const EstimatorName = "estimator"

// Option is what a searched name such as pca.components or pca.components__brain sets.
type Option struct {
	Operation, Key string
	// View is as it was written, or "" for every view that has the operation.
	View string
}

// ParseOption reports false for the name of a parameter.
func ParseOption(name string) (option Option, ok bool) {
	name, option.View, _ = strings.Cut(name, ViewSeparator)
	option.Operation, option.Key, ok = strings.Cut(name, ".")
	return option, ok
}

// Places finds the operation in each view's recipe; -1 where the option does not apply.
func (o Option) Places(recipes []prep.Recipe, views []string) ([]int, error) {
	chosen, where := lists.Range(len(views)), "the input's recipe"
	if o.View != "" {
		view, err := FindView(o.View, views)
		if err != nil {
			return nil, err
		}
		chosen, where = []int{view}, "the recipe of view "+views[view]
	}
	named := func(op prep.Operation) bool { return strings.EqualFold(op.Name(), o.Operation) }
	places := slices.Repeat([]int{-1}, len(views))
	for _, view := range chosen {
		places[view] = slices.IndexFunc(recipes[view], named)
		if slices.ContainsFunc(recipes[view][places[view]+1:], named) {
			return nil, fmt.Errorf("the recipe of view %s has %s twice, so it is unclear which to tune; remove one", views[view], o.Operation)
		}
	}
	if slices.Max(places) < 0 {
		return nil, fmt.Errorf("%s has no %s; add it to the preprocess step, with any %s", where, o.Operation, o.Key)
	}
	return places, nil
}

// Pipeline returns a candidate as it stands in a round.
func (p *Plan) Pipeline(candidate, round int) (pipeline fit.Pipeline, err error) {
	pipeline = p.Base
	values := p.values(candidate, round)
	// Sorting puts pca.components before PCA.components__brain.
	byName := func(a, b string) int {
		return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
	}
	for _, name := range slices.SortedFunc(maps.Keys(values), byName) {
		option, isOption := ParseOption(name)
		switch {
		case name == EstimatorName:
			pipeline.Estimator = p.Strategy.Estimators[values[name].(string)]
		case isOption:
			if err := p.set(&pipeline, option, values[name]); err != nil {
				return pipeline, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	pipeline.Params, err = Apply(pipeline.Estimator.Spec, p.Base.Params, ParamsOf(values), p.views, p.Base.Seed)
	return pipeline, err
}

// set changes an option in a pipeline's recipes. Equal changes give the very same operation, by which trials know that they can share views.
func (p *Plan) set(pipeline *fit.Pipeline, option Option, value any) error {
	type change struct {
		op         prep.Operation
		key, value string
	}
	places, err := option.Places(pipeline.Recipes, p.views)
	if err != nil {
		return err
	}
	pipeline.Recipes = slices.Clone(pipeline.Recipes)
	for view, at := range places {
		if at < 0 {
			continue
		}
		recipe := slices.Clone(pipeline.Recipes[view])
		op := recipe[at]
		recipe[at], err = fit.MemoizeErr(p.operations, change{op, option.Key, digest.Of(value)}, func() (prep.Operation, error) { return prep.WithOption(op, option.Key, value) })
		if err != nil {
			return err
		}
		if err := recipe.CheckOrder(); err != nil {
			return err
		}
		pipeline.Recipes[view] = recipe
	}
	return nil
}

// AllEstimators lists those that a candidate may have, the base pipeline's first.
func (s Strategy) AllEstimators(base *catalog.Estimator) []*catalog.Estimator {
	all := []*catalog.Estimator{base}
	for _, name := range slices.Sorted(maps.Keys(s.Estimators)) {
		all = lists.AppendNew(all, s.Estimators[name])
	}
	return all
}

// Enrol adds a searched estimator, and returns the name by which candidates know it.
func (s *Strategy) Enrol(e *catalog.Estimator) string {
	if s.Estimators == nil {
		s.Estimators = map[string]*catalog.Estimator{}
	}
	name := e.Name
	if other := s.Estimators[name]; other != nil && other != e {
		name = e.FullName()
	}
	s.Estimators[name] = e
	return name
}

// Allow records the values that a searched option may take.
func (s *Strategy) Allow(name string, values sdk.Range) {
	if s.ranges == nil {
		s.ranges = map[string]sdk.Range{}
	}
	s.ranges[name] = values
}

func isParam(name string) bool {
	_, isOption := ParseOption(name)
	return !isOption && name != EstimatorName
}

// ParamsOf leaves out a candidate's estimator and options.
func ParamsOf(candidate Candidate) Candidate {
	params := maps.Clone(candidate)
	maps.DeleteFunc(params, func(name string, _ any) bool { return !isParam(name) })
	return params
}

// withParams returns a candidate with other parameters, and its own estimator and options.
func withParams(candidate Candidate, params map[string]any) Candidate {
	changed := maps.Clone(candidate)
	maps.DeleteFunc(changed, func(name string, _ any) bool { return isParam(name) })
	maps.Copy(changed, params)
	return changed
}
