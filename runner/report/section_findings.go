package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

// level is the largest p-value that counts as significant.
const level = results.Level

func findings(models []*model) []block {
	if models == nil {
		return []block{{Paragraphs: []string{"This report covers no model."}}}
	}
	var blocks []block
	for _, m := range models {
		b := block{Title: m.title(), Tables: []table{correlationTable(m)}}
		for _, t := range m.tests {
			b.Paragraphs = append(b.Paragraphs, verdict(t))
		}
		if m.tests == nil {
			b.Paragraphs = append(b.Paragraphs, "This report has no permutation test of the model, so it does not say whether the association exceeds chance.")
		}
		b.Paragraphs = append(b.Paragraphs, strength(m))
		blocks = append(blocks, b)
	}
	return blocks
}

// validDimensions counts the leading dimensions whose p-values can support a claim.
func (t test) validDimensions() int {
	if t.Method == "simple" {
		return 1
	}
	return len(t.PValues)
}

func verdict(t test) string {
	valid, significant := t.validDimensions(), 0
	for significant < valid && t.PValues[significant] <= level {
		significant++
	}
	claim := "Dimension 1 is not significant"
	if significant == 1 {
		claim = "Dimension 1 is significant"
	} else if significant > 1 {
		claim = fmt.Sprintf("The first %d dimensions are significant", significant)
	}
	text := fmt.Sprintf("%s at the %g level by the %s test with %s (p = %s).",
		claim, level, t.Method, counted(t.Permutations, "permutation"), pValue(t.PValues[max(significant-1, 0)]))
	text += " That test was used because " + t.Reason + "."
	if t.Views != nil && significant > 0 {
		text += fmt.Sprintf(" In dimension 1, the family-wise test finds %s.", counted(t.SignificantFeatures(0), "feature"))
	}
	if floor := resample.PValue(0, t.Permutations); floor > level {
		text += fmt.Sprintf(" So few permutations cannot give a p-value below %s.", pValue(floor))
	}
	if valid < len(t.PValues) {
		text += " This test cannot judge later dimensions."
	}
	if len(t.Warnings) > 0 {
		text += " See its warnings below."
	}
	return text
}

// strength quotes the least optimistic estimate that the model has.
func strength(m *model) string {
	switch {
	case m.fit != nil && m.fit.HoldoutCorrelations != nil:
		return fmt.Sprintf("On %s, the correlation in dimension 1 is %s.",
			counted(len(m.fit.HoldoutIDs), "held-out sample"), decimal(m.fit.HoldoutCorrelations[0]))
	case m.search != nil:
		return fmt.Sprintf("In cross-validation, the correlation in dimension 1 is %s.", decimal(m.search.Rows[m.search.Best].Correlations[0]))
	}
	return fmt.Sprintf("On the training samples, the correlation in dimension 1 is %s. Expect less in new samples.", decimal(m.fit.Correlations[0]))
}

func correlationTable(m *model) table {
	var (
		columns []column
		notes   = []string{"Correlations between the views' scores."}
	)
	if m.fit != nil {
		columns = append(columns, numberColumn("Training (optimistic)", m.fit.Correlations, decimal))
		notes = append(notes, "Training values come from the rows that the model was fitted to.")
		if len(m.fit.Views) > 2 {
			notes = append(notes, "All are means over pairs of views.")
		}
	}
	if m.search != nil {
		columns = append(columns, numberColumn("Cross-validated", m.search.Rows[m.search.Best].Correlations, decimal))
		if len(m.search.Rows) > 1 {
			notes = append(notes, "The same folds chose the settings, which flatters cross-validated values too.")
		}
	}
	if m.fit != nil && m.fit.HoldoutCorrelations != nil {
		columns = append(columns, numberColumn("Held-out", m.fit.HoldoutCorrelations, decimal))
	}
	const invalid = "† Too small: the test is not valid for this dimension."
	for _, t := range m.tests {
		c := numberColumn(m.header("p-value", t), t.PValues, pValue)
		for d := t.validDimensions(); d < len(c.Cells); d++ {
			c.Cells[d] = "† " + c.Cells[d]
			notes = append(notes, invalid)
		}
		columns = append(columns, c)
	}
	dimensions := numberColumn("Dimension", indices(len(columns[0].Cells)), func(d int) string { return integer(d + 1) })
	return table{strings.Join(slices.Compact(notes), " "), append([]column{dimensions}, columns...)}
}

// warning is listed once, with all the steps that gave it.
type warning struct{ Steps, Text string }

func warningsOf(steps []Step) []warning {
	var all []warning
	for _, step := range steps {
		for _, text := range step.Result.Warned() {
			if i := slices.IndexFunc(all, func(w warning) bool { return w.Text == text }); i >= 0 {
				all[i].Steps += ", " + step.Name
			} else {
				all = append(all, warning{step.Name, text})
			}
		}
	}
	return all
}
