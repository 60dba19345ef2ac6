package sdk

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Spec declares an estimator. It feeds validation, help and the docs.
type Spec struct {
	Name string
	// Title, if set, spells the name out for a report's methods, as in "partial least squares".
	Title string
	// Summary is one sentence on what the estimator does.
	Summary string
	// Citation is the paper to cite, as it would stand in a reference list.
	Citation string
	// Params are the estimator's own; see [Spec.AllParams].
	Params []Param
	// TwoViewsOnly, if set, limits the estimator to two views and names the
	// one to use for more.
	TwoViewsOnly string
	// Linear declares that models are [Weighted].
	Linear bool
	// MayBeLinear declares that some models are [Weighted], and the others are not linear.
	MayBeLinear bool
	// Sparse declares that a zero weight means that a feature was left out.
	Sparse bool
	// SparseBy, if set, names the parameter at whose default a Sparse estimator keeps all features. The protocol does not carry it.
	SparseBy string
	// PrepareUses names the parameters that a [Preparer]'s state depends on.
	// random_state stands for the seed.
	PrepareUses []string
	// Solves declares a [Solver].
	Solves bool
	// AlwaysCenters has a Solver see centred views whatever center is. That
	// then decides only whether the model subtracts the means.
	AlwaysCenters bool
	// Ridge, if set, declares that a Solver's dimensions are those of [numeric.Multiview.MCCA]: at its parameter c or, if it has
	// none, at this shrinkage. The runner then solves the permutations of a test itself, many at a time.
	Ridge *float64
	// TakesOutcome has the runner pass the outcome in every request. A Solver cannot take it.
	TakesOutcome bool
	// TakesAnnotations has the runner pass [Annotations] in every request. A Solver cannot take them.
	TakesAnnotations bool
	// TakesGaps has the runner leave NaN in missing cells, and a row of NaN for a sample that lacks a view. A Solver cannot take them.
	TakesGaps bool
}

// Names of parameters that mean the same to every estimator.
const (
	LatentDimensions = "latent_dimensions"
	Center           = "center"
	RandomState      = "random_state"
)

var commonParams = []Param{
	{Name: LatentDimensions, Title: "number of dimensions", Type: Int, Default: 1, Range: AtLeast(1), Help: "number of dimensions to find"},
	{Name: Center, Title: "centring", Type: Bool, Default: true, Help: "subtract the training means from each view"},
}

// SeedParam declares random_state for an estimator that draws random numbers.
// Its value arrives as the request's Seed.
var SeedParam = Param{
	Name: RandomState, Title: "seed", Type: Int, Range: AtLeast(0), DefaultsToSeed: true,
	Help: "seed of the random draws",
}

// AllParams returns latent_dimensions and center, which every estimator
// takes, and then the estimator's own parameters.
func (s Spec) AllParams() []Param {
	return slices.Concat(commonParams, s.Params)
}

// Param finds a parameter by name.
func (s Spec) Param(name string) (Param, bool) {
	for _, p := range s.AllParams() {
		if p.Name == name {
			return p, true
		}
	}
	return Param{}, false
}

// Resolve checks the given values, fills in defaults and gives each per-view
// parameter a value for every view.
func (s Spec) Resolve(given map[string]any, views int, seed uint64) (Params, error) {
	if s.TwoViewsOnly != "" && views != 2 {
		return nil, fmt.Errorf("%s takes two views, not %d; use %s", s.Name, views, s.TwoViewsOnly)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, ok := s.Param(name); !ok {
			return nil, fmt.Errorf("%s has no parameter %q", s.Name, name)
		}
	}
	params := Params{}
	for _, p := range s.AllParams() {
		value := given[p.Name]
		if value == nil && p.DefaultsToSeed {
			value = int(seed)
		}
		resolved, err := p.Resolve(value, views)
		if err != nil {
			return nil, fmt.Errorf("%s %w", p.Name, err)
		}
		params[p.Name] = resolved
		views, _ := resolved.(PerView)
		for _, own := range views {
			if list, ok := own.(PerDimension); ok && len(list) != params.Dimensions() {
				return nil, fmt.Errorf("%s has a list of %d for a view, but latent_dimensions is %d; give one value, or one for each dimension",
					p.Name, len(list), params.Dimensions())
			}
		}
	}
	return params, nil
}

// Selects reports whether a fit with these parameters leaves features out.
func (s Spec) Selects(params Params, views int) bool {
	if p, ok := s.Param(s.SparseBy); ok {
		usual, _ := p.Resolve(nil, views) // It has a default.
		return !reflect.DeepEqual(params[p.Name], usual)
	}
	return s.Sparse && s.Linear
}

// PrepareInputs returns the parameters and seed that one view's Prepare may see.
func (s Spec) PrepareInputs(params Params, view int, seed uint64) (Params, uint64) {
	own, used := params.View(view), Params{}
	for _, name := range s.PrepareUses {
		used[name] = own[name]
	}
	if !slices.Contains(s.PrepareUses, RandomState) {
		seed = 0
	}
	return used, seed
}
