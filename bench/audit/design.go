package audit

import (
	"math/rand/v2"
	"slices"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// ingredient is one trait of a study: of its data, or of the way that it is analysed.
type ingredient struct {
	name   string
	chance float64
	// needs lists earlier ingredients of which a study must have one, and excludes those of which it may have none.
	needs, excludes []string
	// dependent says that it leaves the views uncorrelated but not independent, which a nonlinear model rightly finds.
	dependent bool
	// add changes the data. It is nil if the ingredient only changes the workflow.
	add func(*world)
}

// estimator is a model with settings that suit every world.
type estimator struct {
	name string
	// grid is what a search tries. A fit takes its first values.
	grid      map[string][]any
	params    object
	needs     []string
	excludes  []string
	nonlinear bool
	// guided says that the outcome guides the fit.
	guided bool
	// grouped gives each view an annotation "group".
	grouped bool
	// factors says that a fold's dimensions are put in the whole model's order.
	factors bool
}

var estimators = []estimator{
	{name: "MCCA", grid: map[string][]any{"c": {0.2, 0.9}}},
	{name: "rCCA", grid: map[string][]any{"c": {0.1, 1}}, excludes: []string{"three-views"}},
	{name: "GCCA", grid: map[string][]any{"c": {0.5, 0.9}}},
	{name: "PMDCCA", grid: map[string][]any{"tau": {0.7, 1}}},
	{name: "SpanCCA", grid: map[string][]any{"span": {2, 3}}},
	{name: "GRCCA", grid: map[string][]any{"mu": {0.1, 2}}, params: object{"c": 0.5, "feature_groups": "group"}, excludes: []string{"pca"}, grouped: true},
	{name: "RGCCA", grid: map[string][]any{"tau": {"auto", 0.5}}, params: object{"scale_views": true}},
	{name: "RGCCA", grid: map[string][]any{"sparsity": {0.7, 1}}, params: object{"scheme": "centroid"}},
	{name: "GFA", grid: map[string][]any{"tol": {1e-4, 1e-5}}, factors: true},
	{name: "DIABLO", grid: map[string][]any{"keep": {3, 2}}, needs: outcomes, guided: true},
	{name: "KCCA", grid: map[string][]any{"c": {0.1, 0.01}}, params: object{"n_inducing": 30}, nonlinear: true},
	{name: "TreeCCA", grid: map[string][]any{"max_depth": {2, 1}}, params: object{"n_estimators": 5}, excludes: []string{"wide"}, nonlinear: true},
}

// design is what a seed chose, before any data are drawn.
type design struct {
	seed        uint64
	ingredients []ingredient
	estimator   estimator
	// names are the ingredients' and the estimator's.
	names []string
}

func drawDesign(seed uint64, table []ingredient) design {
	random := numeric.NewRand(seed, "design", 0)
	d := design{seed: seed}
	for _, i := range table {
		if random.Float64() < i.chance && d.suits(i.needs, i.excludes) {
			d.ingredients = append(d.ingredients, i)
			d.names = append(d.names, i.name)
		}
	}
	if d.hasAny("init") {
		return d // The draft names the estimator.
	}
	dependent := slices.ContainsFunc(d.ingredients, func(i ingredient) bool { return i.dependent })
	d.estimator = pick(random, slices.DeleteFunc(slices.Clone(estimators), func(e estimator) bool {
		return !d.suits(e.needs, e.excludes) || e.nonlinear && dependent
	})...)
	d.names = append(d.names, d.estimator.name)
	return d
}

func (d design) suits(needs, excludes []string) bool {
	return (needs == nil || d.hasAny(needs...)) && !d.hasAny(excludes...)
}

func (d design) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(d.names, name) })
}

func (d design) hasAll(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !d.hasAny(name) })
}

func (d design) failure(rule, detail string) Failure {
	return Failure{Rule: rule, Detail: detail, Seed: d.seed, Ingredients: d.names}
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
