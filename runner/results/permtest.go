package results

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Permtest is a permutation test of a model.
type Permtest struct {
	// Method is the one that was used, and Reason completes "because".
	Method, Reason string
	Permutations   int
	// Exchange is "within" or "whole" for blocks, "table" for the user's permutations, or "".
	Exchange string
	// Confounded is set if the shuffles allowed for confounds.
	Confounded bool
	// Correlations is the observed statistic and PValues its p-value, per dimension.
	Correlations, PValues []float64
	// Null has a row per permutation, NaN where the refit failed.
	Null *mat.Dense
	// NullLargest, for the cv method, is what the statistic is compared with.
	NullLargest []float64
	// Views is nil if features were not tested. Conditional is set if that
	// test held tuned settings fixed.
	Views       []PermtestView
	Conditional bool
	Warnings
}

// PermtestView has a row per feature and a column per dimension in each matrix.
type PermtestView struct {
	Name                    string
	Features                []string
	Loadings, CrossLoadings *mat.Dense
	// LoadingPValues are unadjusted, LoadingQValues their Benjamini-Hochberg
	// values, and FeaturePValues family-wise.
	LoadingPValues, LoadingQValues, FeaturePValues *mat.Dense
	// NullLoadings has a row per permutation, holding its aligned loadings
	// feature by feature. It is nil unless it was asked for.
	NullLoadings *mat.Dense
}

// Files implements [Result].
func (p *Permtest) Files() []File {
	k := len(p.Correlations)
	files := []File{Table("null_correlations.csv", "permutation", numbered("", 1, p.Permutations), numbered("dim", 1, k), p.Null)}
	if p.NullLargest != nil {
		files = append(files, Table("null_largest.csv", "permutation", numbered("", 1, p.Permutations), []string{"largest"}, mat.NewDense(p.Permutations, 1, p.NullLargest)))
	}
	for _, v := range p.Views {
		files = slices.Concat(files,
			ViewTable("loadings", v.Name, "feature", v.Features, v.Loadings),
			ViewTable("loading_p_values", v.Name, "feature", v.Features, v.LoadingPValues),
			ViewTable("loading_q_values", v.Name, "feature", v.Features, v.LoadingQValues),
			ViewTable("cross_loadings", v.Name, "feature", v.Features, v.CrossLoadings),
			ViewTable("feature_p_values", v.Name, "feature", v.Features, v.FeaturePValues),
		)
		if v.NullLoadings != nil {
			shape := []int{p.Permutations, len(v.Features), k}
			files = append(files, npyFile("null_loadings_"+v.Name+".npy", shape, v.NullLoadings.RawMatrix().Data))
		}
	}
	return append(files, resultFile(object{
		"method":                         p.Method,
		"reason":                         p.Reason,
		"features_conditional_on_search": p.Conditional,
		"n_permutations":                 p.Permutations,
		"correlations":                   numbers(p.Correlations),
		"p_values":                       p.PValues,
	}, p.Warnings))
}

// Summary implements [Result].
func (p *Permtest) Summary() []string {
	lines := []string{
		fmt.Sprintf("%s test, %d permutations, because %s", p.Method, p.Permutations, p.Reason),
		line("correlations", "%.4f", p.Correlations),
		line("p-values", "%.3g", p.PValues),
	}
	if p.Views != nil {
		counts := make([]float64, len(p.PValues))
		for d := range counts {
			counts[d] = float64(p.SignificantFeatures(d))
		}
		lines = append(lines, line("family-wise features", "%.0f", counts))
	}
	return lines
}

// Level is the largest p-value that counts as significant.
const Level = 0.05

// SignificantFeatures counts those with a family-wise p-value within the level, if the dimension's is too.
func (p *Permtest) SignificantFeatures(dimension int) (count int) {
	for _, v := range p.Views {
		for _, value := range mat.Col(nil, dimension, v.FeaturePValues) {
			if max(value, p.PValues[dimension]) <= Level {
				count++
			}
		}
	}
	return count
}
