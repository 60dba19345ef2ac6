package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/plotter"

	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

const (
	mostPoints   = 2000
	mostLoadings = 10
)

func modelSection(models []*model) section {
	s := section{Title: "Models"}
	for _, m := range models {
		if m.fit == nil {
			continue
		}
		s.Blocks = append(s.Blocks, block{Title: m.title(), Paragraphs: describeModel(m)})
		for d := range m.fit.Correlations {
			b := block{Title: fmt.Sprintf("%s, dimension %d", m.name(), d+1), Figures: []*figure{scoreFigure(m, d)}}
			for v, view := range m.fit.Views {
				if view.Loadings != nil {
					b.Tables = append(b.Tables, loadingTable(m, v, d))
				}
			}
			s.Blocks = append(s.Blocks, b)
		}
	}
	return s
}

func describeModel(m *model) []string {
	text := []string{"Settings: " + results.FormatParams(m.fit.Params) + "."}
	if m.citation != "" {
		text = append(text, "Method: "+m.citation)
	}
	if m.fit.Views[0].Weights == nil {
		text = append(text, results.NoWeights)
	}
	if m.fit.Sparse {
		for _, view := range m.fit.Views {
			names, _ := view.Selected()
			text = append(text, fmt.Sprintf("Of %s, %s of %s have a weight: %s.",
				view.Name, integer(len(names)), counted(len(view.Inputs), "feature"), cmp.Or(suggest.List(names, 50), "none")))
		}
	}
	loadings := "A loading is the correlation of a feature with its own view's score."
	if m.tests != nil {
		loadings += " A family-wise p-value tests the feature's correlation with the other views' scores, allowing for all features and dimensions. Interpret features only in significant dimensions."
	}
	return append(text, loadings)
}

func scoreFigure(m *model, d int) *figure {
	x, y := m.fit.Views[0], m.fit.Views[1]
	n, _ := x.Scores.Dims()
	points := make(plotter.XYs, min(n, mostPoints))
	for i := range points {
		row := i * n / len(points)
		points[i] = plotter.XY{X: x.Scores.At(row, d), Y: y.Scores.At(row, d)}
	}
	caption := fmt.Sprintf("Training scores of %s and %s in dimension %d.", x.Name, y.Name, d+1)
	if len(m.fit.Views) > 2 {
		caption += fmt.Sprintf(" These are the first two of %d views.", len(m.fit.Views))
	}
	if len(points) < n {
		caption += fmt.Sprintf(" Thinned to %s of %s samples, evenly spaced in row order.", integer(len(points)), integer(n))
	}
	return &figure{
		name: fmt.Sprintf("%s_scores_dim%d", m.name(), d+1), Caption: caption,
		xLabel: shortened(x.Name) + " score", yLabel: shortened(y.Name) + " score",
		marks: scatter(points),
	}
}

func loadingTable(m *model, v, d int) table {
	view := m.fit.Views[v]
	loadings := mat.Col(nil, d, view.Loadings)
	top := indices(len(loadings))
	slices.SortFunc(top, func(a, b int) int {
		return cmp.Or(cmp.Compare(math.Abs(loadings[b]), math.Abs(loadings[a])), a-b)
	})
	t := table{Caption: fmt.Sprintf("Loadings of %s.", view.Name)}
	if len(top) > mostLoadings {
		top = top[:mostLoadings]
		t.Caption = fmt.Sprintf("Loadings of %s: the %d largest in size, of %s.", view.Name, len(top), integer(len(loadings)))
	}
	t.Columns = []column{
		textColumn("Feature", top, func(i int) string { return view.Features[i] }),
		numberColumn("Loading", top, func(i int) string { return decimal(loadings[i]) }),
	}
	for _, test := range m.tests {
		if v < len(test.Views) && test.Views[v].FeaturePValues != nil {
			p := test.Views[v].FeaturePValues
			t.Columns = append(t.Columns, numberColumn(m.header("Family-wise p", test), top, func(i int) string { return pValue(p.At(i, d)) }))
		}
	}
	return t
}
