// Package calibration measures the false-positive rate and power of ccaflow's permutation test.
// It uses the program as any user does: it writes simulated studies, runs them, and reads the results.
package calibration

import (
	"fmt"
	"slices"
	"strings"
)

// Scenario is a kind of study, and a claim that the test may wrongly make about it.
type Scenario struct {
	Name        string
	Description string

	null  population // in which the claim is false
	claim claim

	steps chain  // between the study's preprocess step and the test
	data  object // further keys of the data set
	test  object // further keys of the permtest step
	// rivals, if set, are models that a compare step takes, in place of the steps and the test.
	rivals []object
}

// unrelated is two views that share nothing. The support is that of a factor added later.
func unrelated(rows, features, support int) population {
	return population{rows: rows, views: 2, features: features, support: support}
}

// related is two views that share one factor.
func related(rows, features, support int, correlation float64) population {
	p := unrelated(rows, features, support)
	p.factors = []float64{correlation}
	return p
}

// tauForThree bounds the L1 norm of ten weights at 0.55·√10 = 1.74, and three equal ones need √3 = 1.73.
const tauForThree = 0.55

var (
	unequalSites = sites(1, 1, 1.5, 2)

	poor      = unrelated(100, 5, 1).with(poorSamples(3, 4))
	relatives = unrelated(100, 5, 1).with(confounds(10, normal), families(4))
	skewed    = population{rows: 60, views: 2, features: 8, support: 2, noise: logNormal}.with(confounds(10, exponential))
	second    = related(100, 5, 1, 0.8)
	twoGroups = population{rows: 100, views: 2, features: 5, support: 2, factors: []float64{0.8}, binary: true, spread: 3}

	labelled = population{rows: 90, views: 2, features: 6, support: 2, factors: []float64{0.7}, classes: 3}

	donors  = population{rows: 24, views: 2, features: 4, support: 1, repeat: cells(8)}
	series  = unrelated(200, 5, 1).with(memory(0.8))
	quarter = unrelated(60, 5, 1).with(poorSamples(15, 3))

	smallTrees  = fit("TreeCCA", 1, object{"n_estimators": 10, "max_depth": 2, "learning_rate": 0.3})
	tunedSparse = search("grid", "SpanCCA", 1, object{"span": []int{1, 3}})

	within      = object{"exchange": "within"}
	guided      = object{"outcome": object{"column": outcomeColumn, "categorical": true}}
	inTurn      = object{"sequential": true, "cv": 3}
	halfHeldOut = object{"holdout": 0.5}
	// threeFolds spares a slow estimator four fifths of the default's fits.
	threeFolds = object{"cv": 3}
)

var scenarios = []Scenario{
	// The first dimension, where rows differ in spread.
	{
		Name: "sites", Description: "Four sites of unequal spread, regressed out, CCA",
		null: unrelated(200, 10, 2).with(unequalSites), claim: furtherDimension(0.46),
		steps: chain{fit("CCA", 1, nil)},
	},
	{
		Name: "sites-wide", Description: "Unequal sites, 100 features in 40 rows, rCCA",
		null: unrelated(40, 100, 30).with(unequalSites), claim: furtherDimension(0.85),
		steps: chain{fit("rCCA", 1, object{"c": 0.5})}, test: threeFolds,
	},
	{
		Name: "sites-trees", Description: "Unequal sites, TreeCCA",
		null: unrelated(120, 3, 2).with(unequalSites), claim: furtherDimension(0.6),
		steps: chain{smallTrees}, test: threeFolds,
	},
	{
		Name: "sites-kernel", Description: "Unequal sites, KCCA",
		null: unrelated(100, 3, 2).with(unequalSites), claim: furtherDimension(0.56),
		steps: chain{fit("KCCA", 1, object{"c": 0.1, "n_inducing": 15})}, test: threeFolds,
	},
	{
		Name: "sites-deep", Description: "Unequal sites, half held out, DCCAEY",
		null: unrelated(200, 4, 2).with(unequalSites), claim: furtherDimension(0.42),
		steps: chain{fit("DCCAEY", 1, object{"hidden_layers": []int{16}, "max_epochs": 50, "lr": 0.01})}, data: halfHeldOut,
	},
	{
		Name: "motion", Description: "Noise grows with a confound, CCA",
		null: unrelated(200, 10, 2).with(motion(0.3)), claim: furtherDimension(0.46),
		steps: chain{fit("CCA", 1, nil)},
	},
	{
		Name: "poor", Description: "3 of 100 samples four times as noisy, CCA",
		null: poor, claim: furtherDimension(0.45),
		steps: chain{fit("CCA", 1, nil)},
	},
	{
		Name: "poor-holdout", Description: "Three noisy samples, half held out, CCA",
		null: poor, claim: furtherDimension(0.45),
		steps: chain{fit("CCA", 1, nil)}, data: halfHeldOut,
	},
	{
		Name: "quarter", Description: "A quarter of 60 samples three times as noisy, CCA",
		null: quarter, claim: furtherDimension(0.75),
		steps: chain{fit("CCA", 1, nil)},
	},

	// The first dimension, with confounds, blocks or a search.
	{
		Name: "skewed", Description: "Skewed data, 10 confounds in 60 rows, SpanCCA",
		null: skewed, claim: furtherDimension(0.89),
		steps: chain{fit("SpanCCA", 1, object{"span": 2})},
	},
	{
		Name: "families", Description: "25 families, 10 confounds, shuffled within, CCA",
		null: relatives, claim: furtherDimension(0.72),
		steps: chain{fit("CCA", 1, nil)}, data: within,
	},
	{
		Name: "families-whole", Description: "The same families, swapped whole, CCA",
		null: relatives, claim: furtherDimension(0.72),
		steps: chain{fit("CCA", 1, nil)},
	},
	{
		Name: "families-both", Description: "The same families, swapped and shuffled, CCA",
		null: relatives, claim: furtherDimension(0.72),
		steps: chain{fit("CCA", 1, nil)}, data: object{"exchange": "both"},
	},
	{
		Name: "families-holdout", Description: "The same families, half held out, CCA",
		null: relatives, claim: furtherDimension(0.66),
		steps: chain{fit("CCA", 1, nil)}, data: halfHeldOut,
	},
	{
		Name: "ridge", Description: "Shrinkage tuned on the same rows, rCCA",
		null: unrelated(60, 10, 5), claim: furtherDimension(0.6),
		steps: chain{search("grid", "rCCA", 1, object{"c": []float64{0.01, 0.5, 1}})},
	},
	{
		Name: "halving", Description: "Shrinkage tuned by halving, rCCA",
		null: unrelated(150, 6, 3), claim: furtherDimension(0.38),
		steps: chain{search("halving-grid", "rCCA", 1, object{"c": []float64{0.01, 0.1, 0.5, 1}})},
	},
	{
		Name: "recipe", Description: "Number of principal components tuned, unequal sites, CCA",
		null: unrelated(80, 16, 8).with(unequalSites), claim: furtherDimension(0.7),
		steps: chain{
			{"type": "preprocess", "ops": object{"pca": 2}},
			with(search("grid", "CCA", 1, object{"pca.components": []int{1, 3, 8}}), threeFolds),
		},
	},

	// Studies whose permutations are solved together, by iteration or from the strata's products.
	{
		Name: "strata-wide", Description: "Unequal sites, 120 features in 120 rows, PLS",
		null: unrelated(120, 120, 30).with(unequalSites), claim: furtherDimension(0.7),
		steps: chain{fit("PLS", 1, nil)},
	},
	{
		Name: "strata-tall", Description: "Unequal sites, 1,000 rows, CCA",
		null: unrelated(1000, 16, 2).with(unequalSites), claim: furtherDimension(0.23),
		steps: chain{fit("CCA", 1, nil)},
	},

	// Blocks of unequal size, and series.
	{
		Name: "donors", Description: "24 donors with very different numbers of cells, CCA",
		null: donors, claim: furtherDimension(0.8),
		steps: chain{fit("CCA", 1, nil)},
	},
	{
		Name: "donors-trees", Description: "The same donors, TreeCCA",
		null: donors, claim: furtherDimension(0.9),
		steps: chain{smallTrees}, test: threeFolds,
	},
	{
		Name: "donors-tuned", Description: "The same donors, tuned sparsity, SpanCCA",
		null: donors, claim: furtherDimension(0.8),
		steps: chain{with(tunedSparse, threeFolds)},
	},
	{
		Name: "series", Description: "Two series of 200 with a lag-one correlation of 0.8, CCA",
		null: series, claim: furtherDimension(0.6),
		steps: chain{fit("CCA", 1, nil)},
	},
	{
		Name: "series-trees", Description: "The same series, TreeCCA",
		null: series, claim: furtherDimension(0.75),
		steps: chain{smallTrees}, test: threeFolds,
	},
	{
		Name: "series-tuned", Description: "The same series, tuned sparsity, SpanCCA",
		null: series, claim: furtherDimension(0.6),
		steps: chain{with(tunedSparse, threeFolds)},
	},
	{
		Name: "series-holdout", Description: "The same series, the later half held out, CCA",
		null: series, claim: furtherDimension(0.6),
		steps: chain{fit("CCA", 1, nil)}, data: halfHeldOut,
	},

	// The overall test.
	{
		Name: "overall-sites", Description: "Any link, unequal sites; the power is for three correlations of 0.25",
		null: unrelated(200, 10, 1).with(unequalSites), claim: anyLink(0.25, 0.25, 0.25),
		steps: chain{fit("CCA", 1, nil)},
	},
	{
		Name: "overall-holdout", Description: "The same, half held out",
		null: unrelated(200, 10, 1).with(unequalSites), claim: anyLink(0.4, 0.4, 0.4),
		steps: chain{fit("CCA", 1, nil)}, data: halfHeldOut,
	},

	// A null second dimension beside a real first one.
	{
		Name: "second", Description: "Null second dimension, CCA",
		null: second, claim: furtherDimension(0.45),
		steps: chain{fit("CCA", 2, nil)},
	},
	{
		Name: "second-holdout", Description: "Null second dimension, half held out, CCA",
		null: related(200, 5, 1, 0.8), claim: furtherDimension(0.45),
		steps: chain{fit("CCA", 2, nil)}, data: halfHeldOut,
	},
	{
		Name: "second-pmd", Description: "Null second dimension, PMDCCA",
		null: related(100, 10, 3, 0.8), claim: furtherDimension(0.42),
		steps: chain{fit("PMDCCA", 2, object{"tau": tauForThree})}, test: threeFolds,
	},
	{
		Name: "second-pursuit", Description: "Null second dimension, matching pursuit",
		null: second, claim: furtherDimension(0.46),
		steps: chain{fit("OrthogonalMatchingPursuitCCA", 2, object{"n_nonzero_coefs": 2})}, test: threeFolds,
	},
	{
		Name: "second-gam", Description: "Null second dimension, GAMCCA",
		null: population{rows: 100, views: 2, features: 2, support: 1, factors: []float64{0.8}, binary: true}, claim: furtherDimension(0.45),
		steps: chain{fit("GAMCCA", 2, nil)}, test: threeFolds,
	},
	{
		Name: "strong-penalty", Description: "Null second dimension, strong penalty, IPLSCCA",
		null: second, claim: furtherDimension(0.45),
		steps: chain{fit("IPLSCCA", 2, object{"alpha": 0.25})},
	},
	{
		Name: "tuned", Description: "Null second dimension, tuned sparsity, SpanCCA",
		null: second, claim: furtherDimension(0.45),
		steps: chain{search("grid", "SpanCCA", 2, object{"span": []int{1, 2, 3, 5}})},
	},
	{
		Name: "sequential", Description: "Null second dimension, each tuned in turn, SpanCCA",
		null: second, claim: furtherDimension(0.45),
		steps: chain{with(search("grid", "SpanCCA", 2, object{"span": []int{1, 3}}), inTurn)},
	},
	{
		Name: "own-factor", Description: "Null second dimension, each view dominated by its own factor, PLS",
		null: related(200, 20, 5, 0.88).with(ownFactor(2)), claim: furtherDimension(0.8),
		steps: chain{fit("PLS", 2, nil)},
	},
	{
		Name: "heavy", Description: "Null second dimension, heavy tails, CCA",
		null: second.with(heavyTails(5)), claim: furtherDimension(0.45),
		steps: chain{fit("CCA", 2, nil)},
	},
	{
		Name: "three", Description: "Null second dimension, three views, MCCA",
		null: population{rows: 100, views: 3, features: 8, support: 2, factors: []float64{0.74}}, claim: furtherDimension(0.38),
		steps: chain{fit("MCCA", 2, object{"c": 0.1})},
	},
	{
		Name: "small", Description: "Null second dimension, 30 rows, CCA",
		null: related(30, 4, 1, 0.94), claim: furtherDimension(0.76),
		steps: chain{fit("CCA", 2, nil)},
	},
	{
		Name: "spread", Description: "Null second dimension, a binary first triples the spread, CCA",
		null: twoGroups, claim: furtherDimension(0.48),
		steps: chain{fit("CCA", 2, nil)},
	},
	{
		Name: "spread-pairs", Description: "The same, shuffled within 50 pairs, CCA",
		null: twoGroups.with(blocks(2)), claim: furtherDimension(0.7),
		steps: chain{fit("CCA", 2, nil)}, data: within,
	},

	// Views and features.
	{
		Name: "noise-view", Description: "A noise view beside two related ones, MCCA",
		null: population{rows: 100, views: 3, features: 5, support: 2, factors: []float64{0.7}, muted: 1}, claim: lastView(0.36),
		steps: chain{fit("MCCA", 1, object{"c": 0.1})},
	},
	{
		Name: "features-sites", Description: "Any false feature beside real ones, unequal sites, CCA",
		null: related(200, 8, 2, 0.42).with(unequalSites), claim: anyFeature,
		steps: chain{fit("CCA", 2, nil)},
	},
	{
		Name: "features-confounds", Description: "Any false feature beside real ones, 10 confounds in 60 rows, CCA",
		null: related(60, 8, 2, 0.7).with(confounds(10, normal)), claim: anyFeature,
		steps: chain{fit("CCA", 2, nil)},
	},

	// An outcome that related views do not predict.
	{
		Name: "outcome", Description: "A random outcome, tuned DIABLO",
		null: labelled, claim: predictsOutcome(0.6),
		steps: chain{with(search("grid", "DIABLO", 1, object{"keep": []int{2, 6}}), guided)}, test: threeFolds,
	},
	{
		Name: "outcome-confound", Description: "A confound drives outcome and views, DIABLO",
		null: labelled.with(confounds(1, normal)), claim: predictsOutcome(0.7),
		steps: chain{with(fit("DIABLO", 1, object{"keep": 2}), guided)}, test: threeFolds,
	},
	{
		Name: "outcome-holdout", Description: "The same, half held out, CCA",
		null: labelled.with(confounds(1, normal)), claim: predictsOutcome(0.9),
		steps: chain{with(fit("CCA", 1, nil), guided)}, data: halfHeldOut,
	},
	{
		Name: "outcome-donors", Description: "A random outcome of 24 donors with different numbers of cells, DIABLO",
		null: population{rows: 24, views: 2, features: 4, support: 1, factors: []float64{0.7}, classes: 2, repeat: cells(8)}, claim: predictsOutcome(2),
		steps: chain{with(fit("DIABLO", 1, object{"keep": 2}), guided)}, test: threeFolds,
	},

	// Two models that are equally good, since the views are alike.
	{
		Name: "compare", Description: "An interval of compare misses zero, for rCCA that shrinks one view or the other",
		null: related(100, 15, 5, 0.7), claim: modelsDiffer,
		rivals: []object{fit("rCCA", 1, object{"c": []float64{0, 1}}), fit("rCCA", 1, object{"c": []float64{1, 0}})},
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
