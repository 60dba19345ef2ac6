package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

func dataSection(study Study) block {
	s := block{Title: "Data", Folded: true}
	for _, data := range study.Data {
		b := block{Title: data.Name, Paragraphs: []string{describeSamples(data)}, Tables: []Table{viewTable(data)}}
		if data.Patterns != nil {
			b.Tables = append(b.Tables, patternTable(data))
		}
		for _, step := range study.Steps {
			if result, ok := step.Result.(*results.Preprocess); ok && step.Data == data.Name {
				b.Tables = append(b.Tables, recipeTable(step, result))
			}
		}
		s.Blocks = append(s.Blocks, b)
	}
	return s
}

func describeSamples(data Data) string {
	text := counted(data.Samples, "training sample")
	if data.Cohort {
		text = counted(data.Samples, "sample") + ", used only to evaluate"
	}
	if data.HeldOut > 0 {
		text += fmt.Sprintf(" and %s held out", integer(data.HeldOut))
	}
	text += "."
	if data.Patterns != nil {
		text += fmt.Sprintf(" Of those, %s have all views, and the others are used with those that they have.", integer(data.complete().total()))
	}
	if data.Dropped != nil {
		text += fmt.Sprintf(" Left out for lack of a view: %s.", counted(len(data.Dropped), "sample"))
	}
	if data.Blocks != "" {
		text += fmt.Sprintf(" Related samples are grouped by the column “%s”.", data.Blocks)
	}
	switch data.Time {
	case "":
	case "rows":
		text += " The samples are a series in time, in the order of their rows."
	default:
		text += fmt.Sprintf(" The samples are a series in time, ordered by the column “%s”.", data.Time)
	}
	if data.Independent && data.Blocks == "" {
		text += " The workflow declares the samples independent."
	}
	return text
}

func viewTable(data Data) Table {
	return Table{Caption: "Views as read, before any preprocessing.", Columns: []TableColumn{
		textColumn("View", data.Views, func(v ViewSummary) string { return v.Name }),
		numberColumn("Features", data.Views, func(v ViewSummary) string { return integer(v.Features) }),
		numberColumn("Missing values", data.Views, func(v ViewSummary) string { return integer(v.Missing) }),
	}}
}

func (op Operation) options() string {
	if op.Options == nil {
		return ""
	}
	return " (" + strings.Join(op.Options, "; ") + ")"
}

func recipeTable(step Step, result *results.Preprocess) Table {
	return Table{Caption: fmt.Sprintf("The recipe after the step %s, learnt on training rows only.", quoted(step.Name)), Columns: []TableColumn{
		textColumn("View", result.Views, func(v results.PreprocessView) string { return v.Name }),
		textColumn("Operations", step.Recipes, func(ops []Operation) string {
			return cmp.Or(strings.Join(lists.Map(ops, func(op Operation) string { return op.Name + op.options() }), ", then "), "none")
		}),
		numberColumn("Columns out", result.Views, func(v results.PreprocessView) string { return integer(v.Features) }),
	}}
}
