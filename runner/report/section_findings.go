package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

// level is the largest p-value that counts as significant.
const level = results.Level

// findingsOf leads with what a model found and its key figures, and then gives the evidence.
func findingsOf(m *model, figures []*Figure) block {
	var evidence block
	if !m.oneView() {
		evidence.Paragraphs = lists.Map(m.tests, m.verdict)
		evidence.Tables = []Table{correlationTable(m)}
	}
	if m.data.Patterns != nil && m.fit != nil && !m.oneView() {
		evidence.Tables = append(evidence.Tables, pairTable(m))
	}
	evidence.addParagraph(predictionFindings(m))
	for _, e := range m.evaluations {
		evidence.addParagraph(evaluationFindings(m, e))
	}
	evidence.Paragraphs = append(evidence.Paragraphs, m.stepFindings...)
	if m.factored() {
		evidence.Paragraphs = append(evidence.Paragraphs, belongings(m))
	}
	for d := range m.featured() {
		if found := describeDimension(m, d); found.Text != "" {
			evidence.Items = append(evidence.Items, found)
		}
	}
	if m.fit != nil {
		evidence.Items = append(evidence.Items, outliers(m)...)
	}
	return block{Title: m.title(), Lead: leadOf(m), Tables: leadingTables(m), Blocks: []block{{Figures: figures}, evidence}}
}

func (b *block) addParagraph(sentences []string) {
	if sentences != nil {
		b.Paragraphs = append(b.Paragraphs, joinSentences(sentences))
	}
}

func joinSentences(sentences []string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

func describeDimension(m *model, d int) item {
	if m.factored() {
		return describeFactor(m, d)
	}
	sentences := append([]string{follows(m.source.Associations, d)}, artefacts(m, d)...)
	if !m.oneView() {
		sentences = slices.Concat([]string{correlationSentence(m, d), participation(m, d)}, sentences, []string{significantFeatures(m, d)})
	}
	return item{Lead: fmt.Sprint("Dimension ", d+1), Text: joinSentences(sentences)}
}

func correlationSentence(m *model, d int) string {
	text := "the " + strength(m, d)
	if t := m.mainTest(); t != nil {
		if tested := decimal(at(t.Correlations, d)); tested != decimal(at(m.fairest().values, d)) {
			text += fmt.Sprintf(", and %s in the test", tested)
		}
		text += fmt.Sprintf(" (p = %s)", pValue(t.PValues[d]))
	}
	return text + "."
}

func significantFeatures(m *model, d int) string {
	t := m.mainTest()
	if t == nil || t.Views == nil {
		return ""
	}
	text := "The family-wise test finds " + counted(t.SignificantFeatures(d), "significant feature")
	if m.curved() {
		text += ", but it sees only straight lines"
	}
	return text + "."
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
		return fmt.Sprintf("It links %s and %s, the only views tested.", quoted(t.ByView[0].Name), quoted(t.ByView[1].Name))
	}
	return fmt.Sprintf("In it, %s.", t.Participation(d))
}

func claim(t test) string {
	significant, text := t.SignificantDimensions(), "Dimension 1 is not significant"
	if significant == 1 {
		text = "Dimension 1 is significant"
	} else if significant > 1 {
		text = fmt.Sprintf("The first %d dimensions are significant", significant)
	}
	return fmt.Sprintf("%s at the %g level by the %s with %s (%s).", text, level, t.Words.Title, counted(t.Permutations, "permutation"), largestP(t))
}

// largestP bounds the p-values of the significant dimensions, or is that of the first.
func largestP(t test) string {
	if significant := t.SignificantDimensions(); significant > 1 {
		return "p ≤ " + pValue(t.PValues[significant-1])
	}
	return "p = " + pValue(t.PValues[0])
}

func (m *model) verdict(t test) string {
	text := claim(t)
	if means := t.NullMeans(); means != nil {
		text += fmt.Sprintf(" Its correlation in dimension 1 is %s, and the given permutations average %s.", decimal(t.Correlations[0]), decimal(means[0]))
	}
	if t.Overall != nil {
		text += fmt.Sprintf(" The overall test, of any linear link between the views, gives p = %s%s.", pValue(t.Overall.PValue), t.Overall.Condition())
		if m.curved() {
			text += " Unlike this model, it cannot see a curved link."
		}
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
	if best.kind == crossValidated && m.tuned() {
		text += ", which is optimistic because the same samples chose the settings"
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
	return theViews(lists.Map(present, func(v results.FitView) string { return v.Name }))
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
	columns = append(columns, m.covarianceColumns()...)
	return Table{Caption: strings.Join(slices.Compact(notes), " "), Columns: columns}
}
