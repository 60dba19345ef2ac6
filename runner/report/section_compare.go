package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/report/chart"
)

// comparison sets the models side by side, a row for each dimension of each.
func comparison(models []*model) block {
	type row struct {
		*model
		d int
	}
	const mostDimensions = 3
	var rows []row
	b := block{Title: "Models compared"}
	caption := "Correlations between the views' scores. Judge by rows that a model has not seen: training values favour flexible models."
	for _, m := range models {
		for d := range min(m.dimensions(), mostDimensions) {
			rows = append(rows, row{m, d})
		}
		b.Paragraphs = append(b.Paragraphs, m.name()+": "+headline(m))
	}
	if slices.ContainsFunc(models, func(m *model) bool { return m.dimensions() > mostDimensions }) {
		caption += fmt.Sprintf(" Only the first %d dimensions are shown.", mostDimensions)
	}
	columns := []column{
		textColumn("Model", rows, func(r row) string { return r.name() + " (" + r.estimator + ")" }),
		numberColumn("Dim.", rows, func(r row) string { return integer(r.d + 1) }),
	}
	dots := chart.Dots{XLabel: "Correlation", YLabel: "Model and dimension", Rows: lists.Map(rows, func(r row) string { return fmt.Sprint(r.name(), ", ", r.d+1) })}
	for kind, name := range estimateNames {
		values := lists.Map(rows, func(r row) float64 {
			for _, e := range r.estimates() {
				if e.kind == kind {
					return at(e.values, r.d)
				}
			}
			return math.NaN()
		})
		if slices.ContainsFunc(values, finite) {
			columns, dots.Series = append(columns, numberColumn(name, values, decimal)), append(dots.Series, chart.Curve{Name: name, Y: values})
		}
	}
	if slices.ContainsFunc(models, func(m *model) bool { return m.tests != nil }) {
		columns = append(columns, numberColumn("p-value", rows, func(r row) string {
			if r.tests == nil || r.d >= r.tests[0].ValidDimensions() {
				return absent
			}
			return pValue(r.tests[0].PValues[r.d])
		}))
		caption += " The p-values are those of each model's first test, and do not allow for trying several models."
	}
	b.Tables = []table{{caption, columns}}
	b.Figures = []*figure{{name: "comparison", chart: dots, Caption: "The correlations of each model and dimension."}}
	return b
}

// headline is a model's finding in a line.
func headline(m *model) string {
	if m.tests == nil {
		return strength(m) + " No permutation test was run."
	}
	return claim(m.tests[0]) + " " + strength(m)
}
