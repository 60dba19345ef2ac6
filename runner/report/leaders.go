package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
)

// leader is a leading feature with its training rows, as z-scores.
type leader struct {
	view        int
	name, short string
	// rank is its best in any dimension, from 0.
	rank   int
	values []float64
}

const leadersPerView, mostLeadingDimensions = 40, 3

// leadingDimensions counts those whose features are drawn together.
func (m *model) leadingDimensions() int { return min(max(m.featured(), 1), mostLeadingDimensions) }

// addLeaders has the dimensions take turns.
func (m *model) addLeaders(view int, x matrix.Matrix) {
	f := m.views[view]
	var taken, ranks []int
	for rank := range leadersPerView {
		for d := range m.leadingDimensions() {
			if f.Has(d) && rank < f.leaders[d] && len(taken) < leadersPerView && !slices.Contains(taken, f.order[d][rank]) {
				taken, ranks = append(taken, f.order[d][rank]), append(ranks, rank)
			}
		}
	}
	if taken == nil {
		return
	}
	columns := matrix.Columns(x, taken)
	for at, j := range taken {
		m.leaders = append(m.leaders, leader{view, f.Features[j], f.short[j], ranks[at], zScores(mat.Col(nil, at, columns))})
	}
}

// link is the correlation of two leaders of different views.
type link struct {
	from, to    int
	correlation float64
}

// linksOf puts the strongest first.
func linksOf(leaders []leader) (links []link) {
	for i, a := range leaders {
		for j, b := range leaders {
			if a.view >= b.view {
				continue
			}
			both := scored(lists.Range(len(a.values)), a.values, b.values)
			r := floats.Dot(a.values, b.values) / float64(len(both)-1)
			if len(both) < len(a.values) && len(both) >= absent.FewestShared {
				r = correlation(a.values, b.values, both)
			}
			if finite(r) {
				links = append(links, link{i, j, max(-1, min(1, r))})
			}
		}
	}
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(math.Abs(b.correlation), math.Abs(a.correlation)) })
	return links
}

func linksFile(model string) string { return "links_" + model + ".csv" }

func (m *model) edgeList() results.File {
	from := lists.Map(m.links, func(l link) leader { return m.leaders[l.from] })
	to := lists.Map(m.links, func(l link) leader { return m.leaders[l.to] })
	view := func(l leader) string { return m.views[l.view].Name }
	name := func(l leader) string { return l.name }
	return results.Columns(linksFile(m.name()), []results.Column{
		{Header: "view", Text: lists.Map(from, view)},
		{Header: "feature", Text: lists.Map(from, name)},
		{Header: "other_view", Text: lists.Map(to, view)},
		{Header: "other_feature", Text: lists.Map(to, name)},
		{Header: "correlation", Numbers: lists.Map(m.links, func(l link) float64 { return l.correlation })},
	})
}

// linksFigure needs a link.
func (m *model) linksFigure() *Figure {
	const mostLinks = 30
	drawn := m.links[:min(len(m.links), mostLinks)]
	var ends []int
	for _, l := range drawn {
		ends = lists.AppendNew(ends, l.from, l.to)
	}
	slices.Sort(ends)
	leaders := lists.Pick(m.leaders, ends)
	links := chart.Links{
		Names:   lists.Map(leaders, func(l leader) string { return l.short }),
		Colours: m.viewColours(lists.Map(leaders, func(l leader) int { return l.view })),
		Edges: lists.Map(drawn, func(l link) chart.Edge {
			return chart.Edge{From: slices.Index(ends, l.from), To: slices.Index(ends, l.to), Correlation: l.correlation}
		}),
	}
	return &Figure{Name: m.name() + "_links", Chart: links, table: linksFile(m.name()), Caption: fmt.Sprintf(
		"The %d strongest of %s between the views' leading features, with |r| from %.2f to %.2f. The same training samples chose these features, so expect less in new ones.",
		len(drawn), counted(len(m.links), "correlation"), math.Abs(drawn[len(drawn)-1].correlation), math.Abs(drawn[0].correlation))}
}

// heatMapFigure needs a leader.
func (m *model) heatMapFigure() *Figure {
	const mostRows, mostSamples, mostAnnotations = 30, 150, 4
	leaders := slices.SortedStableFunc(slices.Values(m.leaders), func(a, b leader) int { return a.rank - b.rank })
	leaders = leaders[:min(len(leaders), mostRows)]
	trained := len(leaders[0].values)
	rows := thin(lists.Range(trained), mat.Col(nil, 0, m.views[0].Scores), mat.Col(nil, 0, m.views[min(1, len(m.views)-1)].Scores), mostSamples)
	heat := chart.Clustered{
		Rows:       lists.Map(leaders, func(l leader) string { return l.short }),
		RowColours: m.viewColours(lists.Map(leaders, func(l leader) int { return l.view })),
		Values:     lists.Map(leaders, func(l leader) []float64 { return lists.Map(lists.Pick(l.values, rows), orZero) }),
		Hints:      lists.Map(rows, m.data.nameOf),
	}
	caption := fmt.Sprintf("The leading features of %s in the training samples, both clustered by average linkage.%s",
		counted(m.leadingDimensions(), "dimension"), thinningNote(len(rows), trained))
	if m.data.Patterns != nil {
		caption += " A sample has the neutral colour in the views that it lacks."
	}
	for _, column := range m.data.Columns[:min(len(m.data.Columns), mostAnnotations)] {
		palette := newPalette(column)
		heat.Annotations = append(heat.Annotations, palette.of(rows))
		caption += palette.note
	}
	return &Figure{Name: m.name() + "_features_heatmap", Chart: heat, Caption: caption}
}

func orZero(v float64) float64 {
	if !finite(v) {
		return 0
	}
	return v
}
