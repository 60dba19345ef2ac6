package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

const mostDimensions = 10

func modelSection(models []*model) section {
	s := section{Title: "Models"}
	models = slices.DeleteFunc(slices.Clone(models), func(m *model) bool { return m.fit == nil })
	points := pointsPerScatter(models)
	for _, m := range models {
		s.Blocks = append(s.Blocks, block{Title: m.title(), Paragraphs: describeModel(m), Tables: append(keptTables(m.fit), varianceTable(m.fit))})
		scatter := newScatters(m, points)
		for d := range min(m.dimensions(), mostDimensions) {
			s.Blocks = append(s.Blocks, block{Title: fmt.Sprintf("%s, dimension %d", m.name(), d+1), Figures: scatter.figures(d)})
			for v := range m.fit.Views {
				s.Blocks = append(s.Blocks, featureBlocks(m, v, d)...)
			}
		}
		for _, view := range m.fit.Views {
			if view.Shapes != nil {
				s.Blocks = append(s.Blocks, shapeBlock(m, view))
			}
		}
	}
	return s
}

func describeModel(m *model) []string {
	text := []string{"Settings: " + settingsOf(m.fit) + "."}
	loadings := "A loading is the correlation of a feature with its own view's score."
	if slices.ContainsFunc(m.tests, func(t test) bool { return t.Views != nil }) {
		loadings += " A family-wise p-value tests whether the feature follows the other views' scores, allowing for the number of features and dimensions. Interpret features only in significant dimensions."
		if m.search != nil {
			loadings += " These p-values are conditional on the tuned settings."
		}
	}
	if text = append(text, loadings); m.fit.Views[0].Weights == nil {
		text = append(text, results.NoWeights)
	}
	if m.dimensions() > mostDimensions {
		text = append(text, fmt.Sprintf("Only the first %d of %d dimensions are drawn.", mostDimensions, m.dimensions()))
	}
	if views := len(m.fit.Views); len(pairsOf(views)) < views*(views-1)/2 {
		text = append(text, fmt.Sprintf("Scores are drawn for the first %d pairs of views only.", mostPairs))
	}
	return text
}

// settingsOf leaves out the parameters that are unset.
func settingsOf(fit *results.Fit) string {
	params := maps.Clone(fit.Params)
	maps.DeleteFunc(params, func(_ string, value any) bool {
		list, perView := value.([]any)
		return value == nil || perView && len(list) > 0 && !slices.ContainsFunc(list, func(v any) bool { return v != nil })
	})
	return readable(params)
}

func keptTables(fit *results.Fit) []table {
	if !fit.Sparse {
		return nil
	}
	names := func(v results.FitView) []string { names, _ := v.Selected(); return names }
	return []table{{"Features that any dimension chose. The selected_<view>.csv files list them all.", []column{
		textColumn("View", fit.Views, func(v results.FitView) string { return v.Name }),
		numberColumn("Kept", fit.Views, func(v results.FitView) string { return integer(len(names(v))) + " of " + integer(len(v.Inputs)) }),
		textColumn("By dimension", fit.Views, func(v results.FitView) string { return suggest.List(lists.Map(v.Kept(), integer), mostDimensions) }),
		textColumn("Features", fit.Views, func(v results.FitView) string { return cmp.Or(suggest.List(names(v), 30), "none") }),
	}}}
}
