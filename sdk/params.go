package sdk

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

// Params are resolved parameter values by name: nil if unset, a [PerView] if
// per-view, and otherwise of the Go type listed with [Type].
//
// The typed getters panic on a parameter that is unset, undeclared or of
// another type, which is a mistake in the estimator and not in the workflow.
type Params map[string]any

// PerView holds a parameter's value for each view.
type PerView []any

// View returns the parameters with each per-view one replaced by view i's value.
func (p Params) View(i int) Params {
	own := make(Params, len(p))
	for name, value := range p {
		if values, ok := value.(PerView); ok {
			value = values[i]
		}
		own[name] = value
	}
	return own
}

// PerDimension holds one view's value for each latent dimension; see [Param.PerDimension].
type PerDimension = wire.PerDimension

// Dimension returns the parameters with each [PerDimension] replaced by its value for dimension d, counted from 0.
func (p Params) Dimension(d int) Params {
	return p.replaceLists(func(list PerDimension) any { return list[d] })
}

// Leading returns the parameters of a fit of only the first k dimensions.
func (p Params) Leading(k int) Params {
	leading := p.replaceLists(func(list PerDimension) any {
		if k == 1 {
			return list[0]
		}
		return list[:k]
	})
	leading[LatentDimensions] = k
	return leading
}

func (p Params) replaceLists(replace func(PerDimension) any) Params {
	var convert func(value any) any
	convert = func(value any) any {
		switch v := value.(type) {
		case PerDimension:
			return replace(v)
		case PerView:
			views := make(PerView, len(v))
			for i, item := range v {
				views[i] = convert(item)
			}
			return views
		}
		return value
	}
	replaced := maps.Clone(p)
	for name, value := range p {
		replaced[name] = convert(value)
	}
	return replaced
}

// CheckViews checks what [Spec.Resolve] cannot without the views' names: [Links] and [Param.Excludes].
func (s Spec) CheckViews(params Params, views []string) error {
	for _, p := range s.Params {
		if p.Type == Links {
			if _, err := LinkMatrix(params[p.Name], views); err != nil {
				return fmt.Errorf("%s %w", p.Name, err)
			}
		}
		if p.Excludes == "" {
			continue
		}
		other, _ := s.Param(p.Excludes)
		for i, view := range views {
			if own := params.View(i); p.departs(own[p.Name]) && other.departs(own[other.Name]) {
				return fmt.Errorf("%s is %v for view %s, so its %s must be %v, not %v", p.Name, own[p.Name], view, other.Name, other.Default, own[other.Name])
			}
		}
	}
	return nil
}

// departs reports whether one view's value is not the default, in any dimension.
func (p Param) departs(value any) bool {
	if list, ok := value.(PerDimension); ok {
		return slices.ContainsFunc(list, p.departs)
	}
	usual, _ := p.Check(nil) // A required one has no default.
	return !reflect.DeepEqual(value, usual)
}

// Has reports whether a parameter without a default was given.
func (p Params) Has(name string) bool { return p[name] != nil }

// Int returns an [Int] parameter.
func (p Params) Int(name string) int { return p[name].(int) }

// Float returns a [Float] parameter.
func (p Params) Float(name string) float64 { return p[name].(float64) }

// Bool returns a [Bool] parameter.
func (p Params) Bool(name string) bool { return p[name].(bool) }

// Text returns a [String] parameter.
func (p Params) Text(name string) string { return p[name].(string) }

// Ints returns an [IntList] parameter.
func (p Params) Ints(name string) []int { return p[name].([]int) }

// Floats returns a [FloatList] parameter.
func (p Params) Floats(name string) []float64 { return p[name].([]float64) }

// Dimensions returns latent_dimensions.
func (p Params) Dimensions() int { return p.Int(LatentDimensions) }

// Seed returns random_state if it is set, and otherwise the workflow's seed.
func (p Params) Seed(workflowSeed uint64) uint64 {
	if seed, ok := p[RandomState].(int); ok {
		return uint64(seed)
	}
	return workflowSeed
}
