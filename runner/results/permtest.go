package results

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Permtest is a permutation test of a model.
type Permtest struct {
	// Method is the one that was used.
	Method       string
	Permutations int
	// Correlations is the observed statistic and PValues its p-value, per dimension.
	Correlations, PValues []float64
	// Null has a row per permutation, NaN where the refit failed.
	Null  *mat.Dense
	Views []PermtestView
	Warnings
}

// PermtestView has a row per feature and a column per dimension in each matrix.
type PermtestView struct {
	Name     string
	Features []string
	Loadings *mat.Dense
	// LoadingPValues are unadjusted; FeaturePValues are family-wise.
	LoadingPValues, FeaturePValues *mat.Dense
	// NullLoadings has a row per permutation, holding its aligned loadings
	// feature by feature. It is nil unless it was asked for.
	NullLoadings *mat.Dense
}

// Files implements [Result].
func (p *Permtest) Files() []File {
	k := len(p.Correlations)
	files := []File{Table("null_correlations.csv", "permutation", numbered("", 1, p.Permutations), numbered("dim", 1, k), p.Null)}
	for _, v := range p.Views {
		files = slices.Concat(files,
			ViewTable("loadings", v.Name, "feature", v.Features, v.Loadings),
			ViewTable("loading_p_values", v.Name, "feature", v.Features, v.LoadingPValues),
			ViewTable("feature_p_values", v.Name, "feature", v.Features, v.FeaturePValues),
		)
		if v.NullLoadings != nil {
			shape := []int{p.Permutations, len(v.Features), k}
			files = append(files, npyFile("null_loadings_"+v.Name+".npy", shape, v.NullLoadings.RawMatrix().Data))
		}
	}
	return append(files, resultFile(object{
		"method":         p.Method,
		"n_permutations": p.Permutations,
		"correlations":   numbers(p.Correlations),
		"p_values":       p.PValues,
	}, p.Warnings))
}

// Summary implements [Result].
func (p *Permtest) Summary() []string {
	return []string{
		fmt.Sprintf("%s test, %d permutations", p.Method, p.Permutations),
		line("correlations", "%.4f", p.Correlations),
		line("p-values", "%.3g", p.PValues),
	}
}
