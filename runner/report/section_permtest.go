package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/resample"
)

// statistics say what each method compares.
var statistics = map[string]string{
	"simple":   "each dimension's training correlation",
	"stepwise": "the training correlation of one dimension fitted to what the earlier dimensions' scores leave",
	"cv":       "each dimension's cross-validated correlation, compared with the largest of each permutation",
	"holdout":  "each dimension's correlation in the held-out samples",
}

func permtestSection(models []*model) section {
	s := section{Title: "Permutation tests"}
	for _, m := range models {
		for _, t := range m.tests {
			text := fmt.Sprintf("The %s test of %s, used because %s. Its statistic is %s. With %s, the smallest possible p-value is %s.",
				t.Method, m.name(), t.Reason, statistics[t.Method], counted(t.Permutations, "permutation"), pValue(resample.PValue(0, t.Permutations)))
			if t.Method != "simple" && len(t.PValues) > 1 {
				text += " No p-value is below that of an earlier dimension."
			}
			if len(t.PValues) > mostDimensions {
				text += fmt.Sprintf(" The first %d dimensions are drawn.", mostDimensions)
			}
			b := block{Title: t.step, Paragraphs: []string{text}}
			for d := range min(len(t.PValues), mostDimensions) {
				b.Figures = append(b.Figures, nullFigure(t, d))
			}
			s.Blocks = append(s.Blocks, b)
		}
	}
	return s
}

func nullFigure(t test, d int) *figure {
	null, what := mat.Col(nil, d, t.Null), "permuted correlations"
	if t.NullLargest != nil {
		null, what = slices.Clone(t.NullLargest), "each permutation's largest correlation"
	}
	null = slices.DeleteFunc(null, func(v float64) bool { return !finite(v) })
	caption := fmt.Sprintf("Dimension %d: %s (bars) and the observed %s (line), p = %s.", d+1, what, decimal(t.Correlations[d]), pValue(t.PValues[d]))
	if d >= t.validDimensions() {
		caption += " The test is not valid for this dimension."
	}
	if failed := t.Permutations - len(null); failed > 0 {
		caption += fmt.Sprintf(" Not drawn: %s.", counted(failed, "failed permutation"))
	}
	return &figure{
		name: fmt.Sprintf("%s_null_dim%d", t.step, d+1), Caption: caption,
		chart: chart.Histogram{XLabel: fmt.Sprintf("Correlation, dimension %d", d+1), YLabel: "Permutations", Values: null, Observed: t.Correlations[d]},
	}
}
