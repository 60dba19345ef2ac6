package results

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// Permtest is a permutation test of a model.
type Permtest struct {
	// Method is the one that was used, and Reason completes "because".
	Method, Reason string
	Permutations   int
	Words          TestWords
	// Exchange is "within", "whole" or "both" for blocks, "table" for the user's permutations, "time" or "none".
	Exchange string
	// BlockSigns is set if whole blocks changed sign in place of moving, Shifted if rows were shifted in time, and InFolds if none left its folds.
	BlockSigns, Shifted, InFolds bool
	// WithinBlocks is set if the blocks' means were removed, and FirstOnly if only dimension 1 has a valid p-value.
	WithinBlocks, FirstOnly bool
	// Confounded is set if the shuffles allowed for confounds.
	Confounded bool
	// Correlations are the observed ones and PValues their p-values, per dimension. Both are nil if only an outcome was tested.
	Correlations, PValues []float64
	// Null has the correlations of each permutation in a row, NaN where the refit failed. Under cv it has only dimension 1.
	Null *mat.Dense
	// Statistics are the studentised statistics of cv and holdout, and NullLargest what they are all
	// compared with. Both are nil for other methods, as are Pairs and ByView.
	Statistics, NullLargest []float64
	Pairs                   []Pair
	ByView                  []TestedView
	// Overall is nil unless that test was made.
	Overall *OverallTest
	// Replicated lists the dimensions, from 0, whose scores correlate clearly in the test rows, each taken by itself.
	Replicated []int
	// Unshared, if not "", says that a factor model has a shared factor behind one that is not, as in "factor 1 belongs to genes alone".
	Unshared string
	// Outcome is nil unless the prediction of one was tested.
	Outcome *OutcomeTest
	// MayHaveMore is set if every dimension is significant, and the model could have had more.
	MayHaveMore bool
	// Views is nil if features were not tested. Conditional is set if that
	// test held tuned settings fixed.
	Views       []PermtestView
	Conditional bool
	Warnings
}

// OverallTest says whether the views share anything linear. First is z of one dimension, and All that of all together.
type OverallTest struct {
	First, All, PValue float64
	// Conditional is set if a search chose the recipes on the same rows.
	Conditional bool
}

// Condition is what to add after the p-value, if anything.
func (o *OverallTest) Condition() string {
	if o.Conditional {
		return ", conditional on the recipe that the search chose"
	}
	return ""
}

// OutcomeTest says whether a model predicts its outcome better than chance.
type OutcomeTest struct {
	// Survival is set if the outcome is a time and an event.
	Survival          bool
	Name              string
	Statistic, PValue float64
	// Exchange is as in [Permtest]. OwnFolds is set if the folds were drawn anew, without regard to the classes.
	Exchange string
	OwnFolds bool
}

// TestedView says, per dimension, whether one view takes part.
type TestedView struct {
	Name                string
	Statistics, PValues []float64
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

// PermtestJSON is the result.json of a permutation test.
type PermtestJSON struct {
	Method      string `json:"method"`
	Reason      string `json:"reason"`
	Assumes     string `json:"assumes,omitzero"`
	Conditional bool   `json:"features_conditional_on_search"`
	Exchange    string `json:"exchange"`
	BlockSigns  bool   `json:"block_signs,omitzero"`
	// OverallStatistics has z of the first dimension, and then of all together.
	OverallStatistics []float64 `json:"overall_statistics,omitzero"`
	OverallPValue     *float64  `json:"overall_p_value,omitzero"`
	// NullMeans are the mean correlations under the user's own permutations.
	NullMeans []Nullable `json:"null_mean_correlations,omitzero"`
	TestJSON
}

// TestJSON is what a test found, in a permtest or an evaluate step. A key is absent if its subject was not tested.
type TestJSON struct {
	Permutations     int        `json:"n_permutations"`
	Correlations     []Nullable `json:"correlations,omitzero"`
	PValues          []float64  `json:"p_values,omitzero"`
	OutcomeStatistic *Nullable  `json:"outcome_statistic,omitzero"`
	OutcomePValue    *float64   `json:"outcome_p_value,omitzero"`
	*StatisticsJSON
}

// StatisticsJSON has the keys that only the tests with studentised statistics write.
type StatisticsJSON struct {
	Statistics     []float64            `json:"statistics"`
	ViewStatistics map[string][]float64 `json:"view_statistics"`
	ViewPValues    map[string][]float64 `json:"view_p_values"`
	Pairs          []Pair               `json:"pairwise_correlations"`
}

// Files implements [Result].
func (p *Permtest) Files() []File {
	k := len(p.Correlations)
	var files []File
	if p.Null != nil {
		files = append(files, nullTable("null_correlations.csv", numbered("dim", 1, p.Null.RawMatrix().Cols), p.Null))
	}
	if p.NullLargest != nil {
		files = append(files, nullTable("null_largest.csv", []string{"largest"}, mat.NewDense(p.Permutations, 1, p.NullLargest)))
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
	content := PermtestJSON{Method: p.Method, Reason: p.Reason, Assumes: p.Words.Assumes, Conditional: p.Conditional, TestJSON: p.testJSON()}
	content.Exchange = p.Exchange
	content.BlockSigns = p.BlockSigns
	if p.Overall != nil {
		content.OverallStatistics = []float64{p.Overall.First, p.Overall.All}
		content.OverallPValue = &p.Overall.PValue
	}
	if means := p.NullMeans(); means != nil {
		content.NullMeans = nullables(means)
	}
	return append(files, ResultFile(content, p.Warnings))
}

// nullTable numbers its rows as it writes them, since there may be millions.
func nullTable(name string, columns []string, x *mat.Dense) File {
	return csvFile(name, func(w *csvWriter) {
		w.text("permutation")
		w.text(columns...)
		w.endRow()
		for b := range x.RawMatrix().Rows {
			w.numbers(float64(b + 1))
			w.numbers(x.RawRowView(b)...)
			w.endRow()
		}
	})
}

func (p *Permtest) testJSON() TestJSON {
	content := TestJSON{Permutations: p.Permutations, PValues: p.PValues}
	if p.PValues != nil {
		content.Correlations = nullables(p.Correlations)
	}
	if p.Outcome != nil {
		content.OutcomeStatistic = new(Nullable(p.Outcome.Statistic))
		content.OutcomePValue = &p.Outcome.PValue
	}
	if p.Statistics != nil {
		content.StatisticsJSON = &StatisticsJSON{
			Statistics: p.Statistics, ViewStatistics: map[string][]float64{}, ViewPValues: map[string][]float64{}, Pairs: p.Pairs,
		}
		for _, view := range p.ByView {
			content.ViewStatistics[view.Name] = view.Statistics
			content.ViewPValues[view.Name] = view.PValues
		}
	}
	return content
}

// Summary implements [Result].
func (p *Permtest) Summary() []string {
	return append([]string{fmt.Sprintf("%s test, %d permutations, because %s", p.Method, p.Permutations, p.Reason)}, p.findings()...)
}

func (p *Permtest) findings() (lines []string) {
	if p.PValues != nil {
		lines = append(lines, Line("correlations", "%.4f", p.Correlations))
		if means := p.NullMeans(); means != nil {
			lines = append(lines, Line("mean of the null", "%.4f", means))
		}
		lines = append(lines, Line("p-values", "%.3g", p.PValues))
	}
	if p.Overall != nil {
		lines = append(lines, fmt.Sprintf("overall test of any linear link: p = %.3g%s", p.Overall.PValue, p.Overall.Condition()))
	}
	lines = append(lines, p.Hints()...)
	if p.Views != nil {
		counts := make([]float64, len(p.PValues))
		for d := range counts {
			counts[d] = float64(p.SignificantFeatures(d))
		}
		lines = append(lines, Line("family-wise features", "%.0f", counts))
	}
	for d := range p.SignificantDimensions() {
		if text := p.Participation(d); text != "" {
			lines = append(lines, fmt.Sprintf("in dimension %d, %s", d+1, text))
		}
	}
	if p.Outcome != nil {
		lines = append(lines, fmt.Sprintf("prediction of %s against chance: p = %.3g", p.Outcome.Name, p.Outcome.PValue))
	}
	if p.WithinBlocks {
		lines = append(lines, "this test concerns differences within blocks")
	}
	if p.MayHaveMore {
		lines = append(lines, MayHaveMore)
	}
	if p.Words.Assumes != "" {
		lines = append(lines, "this test assumes "+p.Words.Assumes)
	}
	return lines
}

// NullMeans has the mean correlation of each dimension that the permutations fitted. It is nil unless they are
// the user's own, which may keep much of the correlation: unrelated brain maps are alike just by being smooth.
func (p *Permtest) NullMeans() []float64 {
	if p.Exchange != "table" || p.Null == nil {
		return nil
	}
	return lists.Map(lists.Range(p.Null.RawMatrix().Cols), func(d int) float64 {
		return stat.Mean(slices.DeleteFunc(mat.Col(nil, d, p.Null), math.IsNaN), nil)
	})
}

// Hints say where the views share more than the p-values of the dimensions show.
func (p *Permtest) Hints() (hints []string) {
	significant := p.SignificantDimensions()
	later := slices.DeleteFunc(slices.Clone(p.Replicated), func(d int) bool { return d <= significant })
	if p.Unshared != "" {
		hint := p.Unshared + ", and the test stops at the first dimension that is not shared, so its p-values can miss the factors behind that"
		if len(later) > 0 {
			replicating := lists.Map(later, func(d int) string { return fmt.Sprintf("dimension %d (r = %.2f)", d+1, p.Correlations[d]) })
			hint += "; taken one by one, " + english.WordSeries(replicating, "and") + english.PluralWord(len(later), " replicates", " replicate") + " in the test rows"
		}
		return []string{hint}
	}
	if p.Overall != nil && p.Overall.PValue <= Level && significant == 0 {
		hints = append(hints, "the views are linked, but no dimension is significant: the link is spread too thinly to pin down, or this model misses it")
	}
	if len(later) > 0 && !slices.Contains(p.Replicated, significant) {
		hints = append(hints, fmt.Sprintf("dimension %d replicates in the test rows (r = %.2f), but dimension %d does not, and no p-value can be below an earlier one; "+
			"the model may favour variation that the views do not share, so try less shrinkage, such as rCCA with a small c", later[0]+1, p.Correlations[later[0]], significant+1))
	}
	return hints
}

// Level is the largest p-value that counts as significant.
const Level = 0.05

// MayHaveMore words [Permtest.MayHaveMore].
const MayHaveMore = "every fitted dimension is significant, so there may be more; raise latent_dimensions to find out"

// ValidDimensions counts the leading dimensions whose p-values can support a claim.
func (p *Permtest) ValidDimensions() int {
	if p.FirstOnly {
		return min(1, len(p.PValues))
	}
	return len(p.PValues)
}

// SignificantDimensions counts the leading valid dimensions whose p-values are within the level.
func (p *Permtest) SignificantDimensions() (count int) {
	for count < p.ValidDimensions() && p.PValues[count] <= Level {
		count++
	}
	return count
}

// Participation says which views take part in a dimension. It is "" for two views, which must both do so.
func (p *Permtest) Participation(dimension int) string {
	var in, out []string
	for _, view := range p.ByView {
		if view.PValues[dimension] <= Level {
			in = append(in, view.Name)
		} else {
			out = append(out, view.Name)
		}
	}
	switch {
	case len(p.ByView) <= 2:
		return ""
	case out == nil:
		return "all views take part"
	case in == nil:
		return "no single view can be shown to take part"
	}
	return fmt.Sprintf("%s %s part, and there is no evidence for %s",
		english.WordSeries(in, "and"), english.PluralWord(len(in), "takes", "take"), english.WordSeries(out, "or"))
}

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
