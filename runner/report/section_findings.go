package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// level is the largest p-value that counts as significant.
const level = results.Level

// findingsOf says in words what a model found.
func findingsOf(m *model) block {
	if m.oneView() {
		return oneViewFindings(m)
	}
	b := block{Title: m.title(), Paragraphs: lists.Map(m.tests, verdict), Blocks: []block{{Tables: []Table{correlationTable(m)}}}}
	if m.data.Patterns != nil && m.fit != nil {
		b.Blocks[0].Tables = append(b.Blocks[0].Tables, pairTable(m))
	}
	if m.tests == nil {
		b.Paragraphs = []string{"This report has no permutation test of the model, so it does not say whether the association exceeds chance."}
	}
	if m.featured() == 0 {
		b.Paragraphs = append(b.Paragraphs, "Its "+strength(m, 0)+".")
	}
	if sentences := predictionFindings(m); sentences != nil {
		b.Paragraphs = append(b.Paragraphs, strings.Join(sentences, " "))
	}
	if m.factored() {
		b.Paragraphs = append(b.Paragraphs, belongings(m))
	}
	for d := range m.featured() {
		b.Items = append(b.Items, describeDimension(m, d))
	}
	if m.fit != nil {
		b.Items = append(b.Items, outliers(m)...)
	}
	return b
}

// oneViewFindings have only the prediction to judge the model by.
func oneViewFindings(m *model) block {
	sentences := predictionFindings(m)
	if m.tests == nil {
		sentences = append(sentences, "This report has no permutation test of the model, so it does not say whether the prediction exceeds chance.")
	}
	b := block{Title: m.title(), Paragraphs: []string{strings.Join(sentences, " ")}}
	if m.fit == nil {
		return b
	}
	for d := range m.featured() {
		sentences := slices.Concat([]string{m.describeView(0, d), follows(m.source.Associations, d)}, artefacts(m, d))
		b.Items = append(b.Items, item{Lead: fmt.Sprint("Dimension ", d+1), Text: joinSentences(sentences)})
	}
	b.Items = append(b.Items, outliers(m)...)
	return b
}

func joinSentences(sentences []string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

func describeDimension(m *model, d int) item {
	if m.factored() {
		return describeFactor(m, d)
	}
	first := "the " + strength(m, d)
	t := m.mainTest()
	if t != nil {
		if tested := decimal(at(t.Correlations, d)); tested != decimal(at(m.fairest().values, d)) {
			first += fmt.Sprintf(", and %s in the test", tested)
		}
		first += fmt.Sprintf(" (p = %s)", pValue(t.PValues[d]))
	}
	sentences := []string{first + ".", participation(m, d), follows(m.source.Associations, d)}
	sentences = append(sentences, artefacts(m, d)...)
	if t != nil && t.Views != nil {
		sentences = append(sentences, fmt.Sprintf("The family-wise test finds %s.", counted(t.SignificantFeatures(d), "significant feature")))
	}
	found := item{Lead: fmt.Sprint("Dimension ", d+1), Text: joinSentences(sentences)}
	for v, f := range m.views {
		found.Parts = append(found.Parts, item{Lead: f.Name, Text: m.describeView(v, d)})
	}
	return found
}

func (m *model) describeView(v, d int) string {
	f := m.views[v]
	shares := f.VarianceExplained
	if m.factored() {
		shares = f.Shares
	}
	text := fmt.Sprintf("%s of the variance explained. %s", percent(at(shares, d)), f.describe(d))
	if m.bootstrap != nil {
		text += fmt.Sprintf(" Split-half r = %s.", decimal(at(m.bootstrap.Views[v].SplitHalf, d)))
	}
	return text
}

// artefacts say where a dimension follows how the samples were measured.
func artefacts(m *model, d int) (sentences []string) {
	if m.fit == nil {
		return nil
	}
	for _, artefact := range m.fit.Artefacts {
		if artefact.Dimension == d+1 {
			sentences = append(sentences, fmt.Sprintf("It %s.", artefact.Words()))
		}
	}
	return sentences
}

// participation says which views take part in a dimension.
func participation(m *model, d int) string {
	t := m.mainTest()
	switch {
	case len(m.data.Views) == 2:
		return "" // Both must.
	case t == nil || t.ByView == nil:
		return "No test here says which views take part."
	case len(t.ByView) == 2:
		return fmt.Sprintf("It links %s and %s, the only views tested.", t.ByView[0].Name, t.ByView[1].Name)
	}
	return fmt.Sprintf("In it, %s.", t.Participation(d))
}

// describe names a dimension's first few features.
func (f *viewFeatures) describe(d int) string {
	const named = 4
	format := "%.2f"
	if f.lead.key == f.weight.key {
		format = "%#.2g" // Weights come in the features' units.
	}
	top := lists.Map(f.leading(d, named), func(j int) string {
		value := fmt.Sprintf(format, f.lead.values.At(j, d))
		return fmt.Sprintf("%s (%s)", f.Features[j], strings.TrimSuffix(value, "."))
	})
	switch {
	case f.kept.values != nil && len(top) == 0:
		return "No feature is kept."
	case len(top) == 0:
		return "No single feature stands out."
	case f.kept.values != nil:
		return fmt.Sprintf("%s kept; leading by weight: %s.", counted(f.leaders[d], "feature"), strings.Join(top, ", "))
	}
	return fmt.Sprintf("Leading by %s: %s.", f.lead.key, strings.Join(top, ", "))
}

// outliers names the furthest sample, if a normal distribution would all but never give it.
func outliers(m *model) []item {
	const far = 6
	all := slices.DeleteFunc(m.extremes(), func(e extreme) bool { return math.Abs(e.z) < far })
	if len(all) == 0 {
		return nil
	}
	e := all[0]
	text := fmt.Sprintf("%s lies %.1f standard deviations from the mean of %s in dimension %d, and may sway the model.",
		m.data.nameOf(e.row), math.Abs(e.z), m.fit.Views[e.view].Name, e.d+1)
	if len(all) > 1 {
		text += fmt.Sprintf(" Also beyond %d: %s.", far, suggest.List(lists.Map(all[1:], func(e extreme) string { return m.data.nameOf(e.row) }), len(all)))
	}
	return []item{{Lead: "Outlier", Text: text}}
}

func claim(t test) string {
	significant, text := t.SignificantDimensions(), "Dimension 1 is not significant"
	if significant == 1 {
		text = "Dimension 1 is significant"
	} else if significant > 1 {
		text = fmt.Sprintf("The first %d dimensions are significant", significant)
	}
	relation := "="
	if significant > 1 {
		relation = "≤"
	}
	return fmt.Sprintf("%s at the %g level by the %s with %s (p %s %s).",
		text, level, t.Words.Title, counted(t.Permutations, "permutation"), relation, pValue(t.PValues[max(significant-1, 0)]))
}

func verdict(t test) string {
	text := claim(t)
	if means := t.NullMeans(); means != nil {
		text += fmt.Sprintf(" Its correlation in dimension 1 is %s, and the given permutations average %s.", decimal(t.Correlations[0]), decimal(means[0]))
	}
	if t.Overall != nil {
		text += fmt.Sprintf(" The overall test, of any linear link between the views, gives p = %s%s.", pValue(t.Overall.PValue), t.Overall.Condition())
	}
	for _, hint := range t.Hints() {
		text += " " + strings.ToUpper(hint[:1]) + hint[1:] + "."
	}
	if t.WithinBlocks {
		text += " The test concerns differences within blocks."
	}
	if t.MayHaveMore {
		text += " Every fitted dimension is significant, so there may be more."
	}
	if t.Words.Assumes != "" {
		text += " The test assumes " + t.Words.Assumes + "."
	}
	if floor := resample.PValue(0, t.Permutations); floor > level {
		text += fmt.Sprintf(" So few permutations cannot give a p-value below %s.", pValue(floor))
	}
	if t.ValidDimensions() < len(t.PValues) {
		text += " This test cannot judge later dimensions."
	}
	if len(t.Warnings) > 0 {
		text += " See its warnings."
	}
	return text
}

// strength quotes the least optimistic estimate that the model has, after "the" or "its".
func strength(m *model, d int) string {
	best := m.fairest()
	where := []string{"in the training samples", "in cross-validation", "in nested cross-validation", "in " + counted(m.data.HeldOut, "held-out sample")}
	text := fmt.Sprintf("correlation is %s %s", decimal(at(best.values, d)), where[best.kind])
	if best.kind == training {
		text += ", which is optimistic"
	}
	if views := m.partialHoldout(); views != "" {
		text += ", which have only " + views
	}
	return text
}

// partialHoldout names the views behind the held-out correlations, if those are not all of the model's.
func (m *model) partialHoldout() string {
	if m.fairest().kind != heldOut {
		return ""
	}
	present := slices.DeleteFunc(slices.Clone(m.fit.Views), func(v results.FitView) bool { return v.HoldoutScores == nil })
	if len(present) == len(m.fit.Views) {
		return ""
	}
	return series(lists.Map(present, func(v results.FitView) string { return v.Name }))
}

func correlationTable(m *model) Table {
	dimensions, notes := lists.Range(m.dimensions()), []string{"Correlations between the views' scores."}
	if views := m.partialHoldout(); views != "" {
		notes = append(notes, fmt.Sprintf("Held-out values concern only %s; the others are means over all pairs of views.", views))
	} else if len(m.data.Views) > 2 {
		notes = append(notes, "All are means over pairs of views.")
	}
	columns := []TableColumn{numberColumn("Dim.", dimensions, func(d int) string { return integer(d + 1) })}
	correlations := func(header string, values []float64) TableColumn {
		return numberColumn(header, dimensions, func(d int) string { return decimal(at(values, d)) })
	}
	for _, e := range m.estimates() {
		columns = append(columns, correlations(estimateNames[e.kind], e.values))
		if e.caveat != "" {
			notes = append(notes, e.caveat)
		}
	}
	const invalid = "† The test is not valid for this dimension, so its p-value supports no claim."
	for _, t := range m.tests {
		// A p-value stands beside the correlation that it tested, which may come from other folds than the model's.
		if tested := correlations(m.header("Tested", t), t.Correlations); !slices.Equal(tested.Cells, columns[len(columns)-1].Cells) {
			columns = append(columns, tested)
		}
		if means := t.NullMeans(); means != nil {
			columns = append(columns, correlations(m.header("Mean of the null", t), means))
		}
		c := numberColumn(m.header("p-value", t), dimensions, func(d int) string { return pValue(at(t.PValues, d)) })
		for d := t.ValidDimensions(); d < len(c.Cells); d++ {
			c.Cells[d] = "† " + c.Cells[d]
			notes = append(notes, invalid)
		}
		columns = append(columns, c)
	}
	return Table{Caption: strings.Join(slices.Compact(notes), " "), Columns: columns}
}
