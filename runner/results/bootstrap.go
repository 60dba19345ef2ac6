package results

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Bootstrap is a model's stability under resampling.
type Bootstrap struct {
	Resamples int
	// Level is the intervals' coverage.
	Level float64
	// Conditional is set if the settings were tuned, and then held fixed.
	Conditional bool
	Views       []BootstrapView
	Warnings
}

// BootstrapView has a row per feature and a column per dimension in each matrix.
type BootstrapView struct {
	Name                   string
	Features               []string
	Loadings, Lower, Upper *mat.Dense
	// Frequency is the share of half-samples that give a weight. It is nil unless the model is sparse.
	Frequency *mat.Dense
	// WeightsLower, WeightsUpper and Ratios are nil if the model has no weights on the features.
	// A ratio is a weight over its standard deviation, and is NaN if a weight other than 0 never varies.
	WeightsLower, WeightsUpper, Ratios *mat.Dense
	// SplitHalf is, per dimension, the median correlation between the loadings of two disjoint halves.
	SplitHalf []float64
}

// BootstrapJSON is the result.json of a bootstrap.
type BootstrapJSON struct {
	Resamples   int                   `json:"n_resamples"`
	Level       float64               `json:"level"`
	Conditional bool                  `json:"conditional_on_search"`
	SplitHalf   map[string][]Nullable `json:"split_half"`
}

// Files implements [Result].
func (b *Bootstrap) Files() []File {
	content := BootstrapJSON{Resamples: b.Resamples, Level: b.Level, Conditional: b.Conditional, SplitHalf: map[string][]Nullable{}}
	for _, v := range b.Views {
		content.SplitHalf[v.Name] = nullables(v.SplitHalf)
	}
	files := []File{ResultFile(content, b.Warnings)}
	for _, v := range b.Views {
		files = slices.Concat(files,
			ViewTable("loadings", v.Name, "feature", v.Features, v.Loadings),
			ViewTable("loadings_lower", v.Name, "feature", v.Features, v.Lower),
			ViewTable("loadings_upper", v.Name, "feature", v.Features, v.Upper),
			ViewTable("weights_lower", v.Name, "feature", v.Features, v.WeightsLower),
			ViewTable("weights_upper", v.Name, "feature", v.Features, v.WeightsUpper),
			ViewTable("bootstrap_ratios", v.Name, "feature", v.Features, v.Ratios),
			ViewTable("selection_frequency", v.Name, "feature", v.Features, v.Frequency),
		)
	}
	return files
}

// Summary implements [Result].
func (b *Bootstrap) Summary() []string {
	_, k := b.Views[0].Loadings.Dims()
	counts := make([]float64, k)
	for _, v := range b.Views {
		for j := range v.Features {
			for d := range counts {
				if v.Lower.At(j, d) > 0 || v.Upper.At(j, d) < 0 {
					counts[d]++
				}
			}
		}
	}
	lines := []string{fmt.Sprintf("%d resamples, %.0f%% intervals", b.Resamples, 100*b.Level), Line("loadings clear of 0", "%.0f", counts)}
	for _, v := range b.Views {
		lines = append(lines, Line("split-half r, "+v.Name, "%.2f", v.SplitHalf))
	}
	return lines
}
