package audit

import (
	"cmp"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// trait is a set of facts about a view, as read or part of the way through a recipe.
type trait uint

const (
	counts   trait = 1 << iota // it was read as counts
	positive                   // it has amounts, which may be zero, and no logarithm has been taken
	zeros                      // a zero still means that nothing was found
	gaps
	scaled
	reduced // its columns are principal components
)

// operation is one way to write an operation, and where in a recipe it makes sense.
// These rules come from the manual, and not from the program's own, which they check.
type operation struct {
	name    string
	options object
	chance  float64
	// A view must have all of needs and none of refuses. It then gains gives, and loses takes.
	needs, refuses, gives, takes trait
	// given, if set, lists ingredients of which the study must have one.
	given []string
	// confounds adds the world's as the option columns.
	confounds bool
}

// operations stand in their usual order.
var operations = []operation{
	{name: "drop_missing", options: object{"max_fraction": 0.45}, chance: 0.3, needs: gaps},
	{name: "drop_rare", options: object{"min_prevalence": 0.3}, chance: 0.5, needs: zeros},
	{name: "drop_constant", chance: 0.15, refuses: reduced},
	{name: "impute", options: object{"strategy": "half_min"}, chance: 0.5, needs: gaps | positive, takes: gaps},
	{name: "total_sum", options: object{"total": 1000}, chance: 0.25, needs: positive},
	{name: "clr", options: object{"pseudocount": 1, "min_prevalence": 0.3}, chance: 0.4, needs: counts | positive, takes: positive | zeros},
	{name: "clr", options: object{"pseudocount": 1}, chance: 0.4, needs: positive, refuses: gaps, takes: positive | zeros},
	{name: "tmm", chance: 0.25, needs: counts | positive, refuses: gaps, takes: positive | zeros},
	{name: "log1p", chance: 0.7, needs: positive, takes: positive},
	{name: "top_variance", options: object{"count": 5}, chance: 0.2, refuses: scaled | reduced},
	{name: "rank_normal", chance: 0.15, gives: scaled, takes: positive | zeros},
	{name: "combat", options: object{"batch": "site"}, chance: 0.5, refuses: counts, takes: positive | zeros, given: []string{"sites", "new-sites"}},
	{name: "regress_out", chance: 0.9, needs: gaps, takes: positive | zeros, given: []string{"impute-last"}, confounds: true},
	{name: "impute", options: object{"strategy": "median"}, chance: 0.4, needs: gaps, takes: gaps},
	{name: "impute", chance: 0.8, needs: gaps, takes: gaps},
	{name: "regress_out", options: object{"totals": true}, chance: 0.6, needs: counts, refuses: reduced, takes: positive | zeros},
	{name: "regress_out", chance: 0.9, refuses: gaps, takes: positive | zeros, confounds: true},
	{name: "center_within", options: object{"column": "subject"}, chance: 0.8, takes: positive | zeros, given: []string{"paired"}},
	{
		name: "center_within", options: object{"column": "site", "scale": true}, chance: 0.9,
		gives: scaled, takes: positive | zeros, given: []string{"site-scaling"},
	},
	{name: "center", chance: 0.15, takes: positive | zeros},
	{name: "robust_scale", chance: 0.2, gives: scaled, takes: positive | zeros},
	{name: "standardize", chance: 0.5, gives: scaled, takes: positive | zeros},
	{name: "pca", options: object{"components": 4}, chance: 0.25, refuses: gaps, gives: reduced, takes: positive | zeros},
}

// closing makes any recipe fit for an estimator with shrinkage.
var closing = []operation{
	{name: "impute", chance: 1, needs: gaps, takes: gaps},
	{name: "standardize", chance: 1, refuses: scaled, gives: scaled},
}

// randomRecipe moves the operations some places from their usual order, and applies each, by chance, to views that it suits.
func (w *world) randomRecipe() (ops []any) {
	places := lists.Map(lists.Range(len(operations)), func(i int) float64 { return float64(i) + 2.5*w.random.NormFloat64() })
	order := lists.Range(len(operations))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
	traits := lists.Map(w.views, func(v *view) trait { return v.traits })
	for _, op := range slices.Concat(lists.Pick(operations, order), closing) {
		if w.random.Float64() >= op.chance || !w.suits(op.given, nil) || op.confounds && w.confounds == nil {
			continue
		}
		if op.gives&reduced != 0 && w.estimator.grouped {
			continue // Components have no annotations.
		}
		var views []string
		for i, v := range w.views {
			// Views should sometimes differ in their recipes.
			spared := op.chance < 1 && w.random.Float64() < 0.15
			if traits[i]&op.needs == op.needs && traits[i]&op.refuses == 0 && !spared {
				views = append(views, v.name)
				traits[i] = traits[i]&^op.takes | op.gives
			}
		}
		options := with(op.options, object{"views": views})
		if op.confounds {
			options = with(options, w.confoundOptions())
		}
		if views != nil {
			ops = append(ops, object{op.name: options})
		}
	}
	return ops
}
