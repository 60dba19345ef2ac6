package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

func permtestSection(steps []Step) section {
	s := section{Title: "Permutation tests"}
	for _, step := range steps {
		result, ok := step.Result.(*results.Permtest)
		if !ok {
			continue
		}
		text := fmt.Sprintf("The %s test of %s, with %s. The smallest possible p-value is %s.",
			result.Method, step.Input, counted(result.Permutations, "permutation"), pValue(resample.PValue(0, result.Permutations)))
		b := block{Title: step.Name, Paragraphs: []string{text}}
		for d := range result.Correlations {
			b.Figures = append(b.Figures, nullFigure(test{step.Name, result}, d))
		}
		s.Blocks = append(s.Blocks, b)
	}
	return s
}

func nullFigure(t test, d int) *figure {
	null := slices.DeleteFunc(mat.Col(nil, d, t.Null), func(v float64) bool { return !finite(v) })
	caption := fmt.Sprintf("Dimension %d: permuted correlations (bars) and the observed %s (dashed line), p = %s.",
		d+1, decimal(t.Correlations[d]), pValue(t.PValues[d]))
	if d >= t.validDimensions() {
		caption += " The test is not valid for this dimension."
	}
	if failed := t.Permutations - len(null); failed > 0 {
		caption += fmt.Sprintf(" Not drawn: %s.", counted(failed, "failed permutation"))
	}
	return &figure{
		name: fmt.Sprintf("%s_null_dim%d", t.step, d+1), Caption: caption,
		xLabel: fmt.Sprintf("Correlation in dimension %d", d+1), yLabel: "Permutations",
		marks: histogram(null, t.Correlations[d]),
	}
}
