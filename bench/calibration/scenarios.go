// Package calibration measures the false-positive rate and power of ccaflow's permutation test.
// It uses the program as any user does: it writes simulated studies, runs them, and reads the results.
package calibration

import (
	"fmt"
	"slices"
	"strings"
)

// object is a map in a workflow.
type object = map[string]any

// Scenario is a kind of study, and a claim that the test may wrongly make about it.
type Scenario struct {
	Name        string
	Description string

	// null is the population in which the claim is false. The claim is that a dimension beyond its
	// factors is significant or, with features, that a feature outside them is.
	null     population
	features bool
	// effect is the canonical correlation of the further factor that makes the claim true.
	// With features there is none: power is the chance of finding a real feature of null.
	effect float64

	estimator string
	params    object
	grid      object // makes the model a search
	holdout   bool   // of half the rows
	exchange  string // of families
}

func (s Scenario) alternative() population {
	p := s.null
	p.factors = append(slices.Clone(p.factors), s.effect)
	return p
}

func dimensions(k int) object { return object{"latent_dimensions": k} }

// sparseParams bound the L1 norm at 0.55·√10 = 1.74, and three equal weights need √3 = 1.73.
var sparseParams = object{"latent_dimensions": 2, "tau": 0.55}

var families = population{rows: 100, views: 2, features: 4, support: 2, familySize: 4}

var scenarios = []Scenario{
	{
		Name: "no-signal", Description: "No signal, any of 3 dimensions, CCA",
		null:   population{rows: 60, views: 2, features: 5, support: 2},
		effect: 0.6, estimator: "CCA", params: dimensions(3),
	},
	{
		Name: "second-cca", Description: "Null second dimension, CCA",
		null:   population{rows: 100, views: 2, features: 5, support: 2, factors: []float64{0.8}},
		effect: 0.45, estimator: "CCA", params: dimensions(2),
	},
	{
		Name: "second-pmd", Description: "Null second dimension, PMDCCA",
		null:   population{rows: 100, views: 2, features: 10, support: 3, factors: []float64{0.8}},
		effect: 0.55, estimator: "PMDCCA", params: sparseParams,
	},
	{
		Name: "second-gam", Description: "Null second dimension, GAMCCA",
		null:   population{rows: 100, views: 2, features: 3, support: 1, factors: []float64{0.8}, binary: true},
		effect: 0.55, estimator: "GAMCCA", params: dimensions(2),
	},
	{
		Name: "correlated-pls", Description: "Null second dimension, correlated features in 1,000 rows, PLS",
		null:   population{rows: 1000, views: 2, features: 5, support: 2, factors: []float64{0.8}, nuisance: 1},
		effect: 0.2, estimator: "PLS", params: dimensions(2),
	},
	{
		Name: "spread-cca", Description: "Null second dimension, a binary first changes the spread, CCA",
		null: population{
			rows: 100, views: 2, features: 5, support: 2, factors: []float64{0.8}, binary: true, spread: 3,
		},
		effect: 0.55, estimator: "CCA", params: dimensions(2),
	},
	{
		Name: "spread-pmd", Description: "Null second dimension, a binary first changes the spread, PMDCCA",
		null: population{
			rows: 100, views: 2, features: 10, support: 3, factors: []float64{0.8}, binary: true, spread: 3,
		},
		effect: 0.55, estimator: "PMDCCA", params: sparseParams,
	},
	{
		Name: "spread-gam", Description: "Null second dimension, a binary first changes the spread, GAMCCA",
		null: population{
			rows: 200, views: 2, features: 3, support: 1, factors: []float64{0.8}, binary: true, spread: 3,
		},
		effect: 0.45, estimator: "GAMCCA", params: dimensions(2),
	},
	{
		Name: "confounds", Description: "10 confounds in 60 rows, CCA",
		null:   population{rows: 60, views: 2, features: 5, support: 2, confounds: 10},
		effect: 0.6, estimator: "CCA",
	},
	{
		Name: "tuned", Description: "Shrinkage tuned on the same rows, rCCA",
		null:   population{rows: 60, views: 2, features: 10, support: 5},
		effect: 0.65, estimator: "rCCA", grid: object{"c": []float64{0.01, 0.5, 1}},
	},
	{
		Name: "families-within", Description: "25 families of 4, shuffled within, CCA",
		null: families, effect: 0.65, estimator: "CCA", exchange: "within",
	},
	{
		Name: "families-whole", Description: "25 families of 4, swapped whole, CCA",
		null: families, effect: 0.75, estimator: "CCA", exchange: "whole",
	},
	{
		Name: "second-sites", Description: "Null second dimension, 4 sites of 100, shuffled within, CCA",
		null:   population{rows: 400, views: 2, features: 5, support: 2, factors: []float64{0.7}, familySize: 100},
		effect: 0.3, estimator: "CCA", params: dimensions(2), exchange: "within",
	},
	{
		Name: "spread-families", Description: "25 families of 4, shuffled within, a binary first factor changes the spread, CCA",
		null: population{
			rows: 100, views: 2, features: 5, support: 2, factors: []float64{0.9}, binary: true, spread: 3, familySize: 4,
		},
		effect: 0.7, estimator: "CCA", params: dimensions(2), exchange: "within",
	},
	{
		Name: "spread-pairs", Description: "50 pairs that share nothing, shuffled within, a binary first factor changes the spread, CCA",
		null: population{
			rows: 100, views: 2, features: 5, support: 2, factors: []float64{0.9}, binary: true, spread: 3, familySize: 2, unrelated: true,
		},
		effect: 0.7, estimator: "CCA", params: dimensions(2), exchange: "within",
	},
	{
		Name: "spread-sites", Description: "4 sites of 25, shuffled within, a binary first factor changes the spread, CCA",
		null: population{
			rows: 100, views: 2, features: 5, support: 2, factors: []float64{0.9}, binary: true, spread: 3, familySize: 25,
		},
		effect: 0.7, estimator: "CCA", params: dimensions(2), exchange: "within",
	},
	{
		Name: "families-holdout", Description: "25 families of 4, half held out, CCA",
		null: families, effect: 0.75, estimator: "CCA", exchange: "within", holdout: true,
	},
	{
		Name: "saturated", Description: "60 features in 30 rows, rCCA",
		null:   population{rows: 30, views: 2, features: 60, support: 30},
		effect: 0.92, estimator: "rCCA", params: object{"c": 0.1},
	},
	{
		Name: "three-views", Description: "Three views, null second dimension, MCCA",
		null:   population{rows: 60, views: 3, features: 4, support: 2, factors: []float64{0.8}},
		effect: 0.45, estimator: "MCCA", params: dimensions(2),
	},
	{
		Name: "trees", Description: "No signal, half held out, TreeCCA",
		null:   population{rows: 100, views: 2, features: 4, support: 2},
		effect: 0.7, estimator: "TreeCCA", params: object{"n_estimators": 50}, holdout: true,
	},
	{
		Name: "features", Description: "Any false feature on 3 dimensions, CCA",
		null:     population{rows: 100, views: 2, features: 8, support: 2, factors: []float64{0.6}},
		features: true, estimator: "CCA", params: dimensions(3),
	},
	{
		Name: "features-confounds", Description: "Any false feature on 3 dimensions, 10 confounds, CCA",
		null:     population{rows: 60, views: 2, features: 8, support: 2, factors: []float64{0.75}, confounds: 10},
		features: true, estimator: "CCA", params: dimensions(3),
	},
}

// Scenarios returns the named scenarios, or all of them if there are no names.
func Scenarios(names ...string) ([]Scenario, error) {
	if len(names) == 0 {
		return slices.Clone(scenarios), nil
	}
	var known []string
	for _, s := range scenarios {
		known = append(known, s.Name)
	}
	var chosen []Scenario
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("unknown row %q; choose from %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, scenarios[i])
	}
	return chosen, nil
}
