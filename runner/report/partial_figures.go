package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
)

func partialFile(model, view string) string {
	return fmt.Sprintf("partial_dependence_%s_%s.csv", model, view)
}

// partialBlock draws how a view's leading features act on a nonlinear model's scores.
func partialBlock(m *model, view results.FitView) block {
	const mostLines, flat = 4, 0.1
	k := min(m.dimensions(), mostLines)
	cover := make([]float64, 2) // On a scale of its own, noise would look as strong as signal.
	var ranges []float64
	for _, curve := range view.Partial.Curves {
		drawn := curve.Values.Slice(0, len(curve.X), 0, k)
		ranges = append(ranges, mat.Max(drawn)-mat.Min(drawn))
		cover[0] = min(cover[0], mat.Min(drawn))
		cover[1] = max(cover[1], mat.Max(drawn))
	}
	noun := inputNoun(view)
	names := shortNames(lists.Map(view.Partial.Curves, func(c results.PartialCurve) string { return c.Input }))
	b := block{Title: fmt.Sprintf("How the leading %ss of %s act", noun, view.Name)}
	for j, curve := range view.Partial.Curves {
		if ranges[j] < flat*slices.Max(ranges) {
			continue
		}
		lines := chart.Lines{XLabel: names[j], YLabel: "Change in the score", Cover: cover}
		for d := range k {
			lines.Curves = append(lines.Curves, chart.Curve{Name: fmt.Sprint("dimension ", d+1), X: curve.X, Y: mat.Col(nil, d, curve.Values)})
		}
		b.Figures = append(b.Figures, &Figure{
			Name: fmt.Sprintf("%s_partial_%s_%s", m.name(), view.Name, curve.Input), Chart: lines,
			Caption: "The partial dependence on " + names[j] + ".", table: partialFile(m.name(), view.Name),
		})
	}
	b.Paragraphs = []string{fmt.Sprintf("Each curve shows how the mean score changes when one %[1]s is varied and the others stay as they are (partial dependence). "+
		"The units are the %[2]s ones, and curves that are all but flat are left out. "+
		"A curve describes the model, and is no evidence of a link. It misses what a %[1]s does only together with another.", noun, view.Partial.Units())}
	return b
}

// partialFiles repeat the fit's own tables, so that the figures can link to them.
func partialFiles(m *model) (files []results.File) {
	for _, view := range m.views {
		if view.Partial != nil {
			files = append(files, view.Partial.Table(partialFile(m.name(), view.Name)))
		}
	}
	return files
}
