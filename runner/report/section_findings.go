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
		if sentences := predictionFindings(m); sentences != nil {
			b.Paragraphs = append(b.Paragraphs, strings.Join(sentences, " "))
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (t test) kind() string {
	if t.Method == "cv" {
		return "cross-validated (cv) test"
	}
	return t.Method + " test"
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
		text, level, t.kind(), counted(t.Permutations, "permutation"), relation, pValue(t.PValues[max(significant-1, 0)]))
}

func verdict(t test) string {
	text := claim(t) + " That test was used because " + t.Reason + "."
	for d := range t.SignificantDimensions() {
		if views := t.Participation(d); views != "" {
			text += fmt.Sprintf(" In dimension %d, %s.", d+1, views)
		}
	}
	if t.Views != nil && t.SignificantDimensions() > 0 {
		text += fmt.Sprintf(" In dimension 1, the family-wise test finds %s.", counted(t.SignificantFeatures(0), "significant feature"))
	}
	if t.WithinBlocks {
		text += " The test concerns differences within blocks."
	}
	if t.MayHaveMore {
		text += " Every fitted dimension is significant, so there may be more."
	}
	if t.Assumes != "" {
		text += " The test assumes " + t.Assumes + "."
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

// strength quotes the least optimistic estimate that the model has.
func strength(m *model) string {
	all := m.estimates()
	best := all[len(all)-1]
	where := []string{"On the training samples", "In cross-validation", "In nested cross-validation", "On " + counted(m.data.HeldOut, "held-out sample")}
	text := fmt.Sprintf("%s, the correlation in dimension 1 is %s.", where[best.kind], decimal(best.values[0]))
	if best.kind == nested {
		text += " That scores the search as a whole, whose folds may choose other settings."
	} else if best.caveat != "" {
		text += " Expect less in new samples."
	}
	return text
}

func correlationTable(m *model) table {
	dimensions, notes := lists.Range(m.dimensions()), []string{"Correlations between the views' scores."}
	if len(m.data.Views) > 2 {
		notes = append(notes, "All are means over pairs of views.")
	}
	columns := []column{numberColumn("Dimension", dimensions, func(d int) string { return integer(d + 1) })}
	for _, e := range m.estimates() {
		columns = append(columns, numberColumn(estimateNames[e.kind], dimensions, func(d int) string { return decimal(at(e.values, d)) }))
		if e.caveat != "" {
			notes = append(notes, e.caveat)
		}
	}
	const invalid = "† The test is not valid for this dimension, so its p-value supports no claim."
	for _, t := range m.tests {
		c := numberColumn(m.header("p-value", t), dimensions, func(d int) string { return pValue(at(t.PValues, d)) })
		for d := t.ValidDimensions(); d < len(c.Cells); d++ {
			c.Cells[d] = "† " + c.Cells[d]
			notes = append(notes, invalid)
		}
		columns = append(columns, c)
	}
	return table{strings.Join(slices.Compact(notes), " "), columns}
}

// warning is listed once, with all the steps that gave it.
type warning struct{ Steps, Text string }

func warningsOf(study Study) (all []warning) {
	add := func(name string, texts []string) {
		for _, text := range texts {
			if i := slices.IndexFunc(all, func(w warning) bool { return w.Text == text }); i >= 0 {
				all[i].Steps += ", " + name
			} else {
				all = append(all, warning{name, text})
			}
		}
	}
	for _, data := range study.Data {
		add(data.Name, data.Warnings)
	}
	for _, step := range study.Steps {
		add(step.Name, step.Result.Warned())
	}
	return all
}
