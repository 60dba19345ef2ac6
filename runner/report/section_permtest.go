package report

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

// PermtestSection is the [Step.Section] of a permutation test: its statistic, and that of the permutations.
func PermtestSection(step Step, model string) Section {
	t := step.Result.(*results.Permtest)
	statistic := cmp.Or(t.Words.Statistic, "the studentised product of the outcome and its predictions")
	text := fmt.Sprintf("The %s test of the model %s, used because %s. Its statistic is %s. With %s, the smallest possible p-value is %s.",
		t.Method, quoted(model), t.Reason, statistic, counted(t.Permutations, "permutation"), pValue(resample.PValue(0, t.Permutations)))
	if t.ValidDimensions() > 1 {
		text += " No p-value is below that of an earlier dimension."
	}
	if len(t.PValues) > mostDimensions {
		text += fmt.Sprintf(" The first %d dimensions are drawn.", mostDimensions)
	}
	s := Section{Heading: "Permutation tests", Paragraphs: []string{text}, Tables: viewTables(t)}
	for d := range min(len(t.PValues), mostDimensions) {
		s.Figures = append(s.Figures, nullFigure(t, d))
	}
	return s
}

// viewTables say which of three or more views take part, and how strongly each pair is linked.
func viewTables(t *results.Permtest) []Table {
	if len(t.ByView) <= 2 {
		return nil
	}
	views := Table{Caption: "Each view's p-value. A small one shows that the view takes part in the dimension.", Columns: []TableColumn{
		textColumn("View", t.ByView, func(v results.TestedView) string { return v.Name }),
	}}
	pairs := Table{Caption: "Correlations in the test rows, for each pair of views.", Columns: []TableColumn{
		textColumn("Views", t.Pairs, func(p results.Pair) string { return p.Views[0] + " and " + p.Views[1] }),
	}}
	for d := range min(len(t.PValues), mostDimensions) {
		header := fmt.Sprint("Dimension ", d+1)
		views.Columns = append(views.Columns, numberColumn(header, t.ByView, func(v results.TestedView) string { return pValue(v.PValues[d]) }))
		pairs.Columns = append(pairs.Columns, numberColumn(header, t.Pairs, func(p results.Pair) string { return decimal(at(p.Correlations, d)) }))
	}
	return []Table{views, pairs}
}

func nullFigure(t *results.Permtest, d int) *Figure {
	histogram := chart.Histogram{YLabel: "Permutations"}
	what := "permuted correlations"
	if t.Statistics != nil {
		what = "the permutations' statistics"
		histogram.XLabel = "Studentised statistic z"
		histogram.Values = slices.Clone(t.NullLargest)
		histogram.Observed = t.Statistics[d]
	} else {
		histogram.XLabel = fmt.Sprint("Correlation, dimension ", d+1)
		histogram.Values = mat.Col(nil, d, t.Null)
		histogram.Observed = t.Correlations[d]
	}
	histogram.Values = slices.DeleteFunc(histogram.Values, func(v float64) bool { return !finite(v) })
	caption := fmt.Sprintf("Dimension %d: %s (bars) and the observed %s (line), p = %s.", d+1, what, decimal(histogram.Observed), pValue(t.PValues[d]))
	if d >= t.ValidDimensions() {
		caption += " The test is not valid for this dimension."
	}
	if failed := t.Permutations - len(histogram.Values); failed > 0 {
		caption += fmt.Sprintf(" Not drawn: %s.", counted(failed, "failed permutation"))
	}
	return &Figure{Name: fmt.Sprint("null_dim", d+1), Caption: caption, Chart: histogram}
}
