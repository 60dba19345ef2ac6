package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
)

const mostFeatures = 10

// largest returns the indices of the values of greatest size that are not zero.
func largest(sizes []float64, count int) (top []int) {
	order := func(a, b int) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), a-b) }
	prune := func() {
		slices.SortFunc(top, order)
		top = top[:min(len(top), count)]
	}
	// Once the list has been pruned, few others beat its last.
	last := -1
	for i, size := range sizes {
		if size != 0 && (last < 0 || order(i, last) < 0) {
			top = append(top, i)
		}
		if count > 0 && len(top) == 2*count {
			prune()
			last = top[count-1]
		}
	}
	prune()
	return top
}

// featureFigures are a view's bars in one dimension: those that lead, any of selection frequencies or of PLS's ratios, and the others.
func (m *model) featureFigures(f *viewFeatures, d int) (lead, frequencies, others []*Figure) {
	for _, of := range []measure{f.importance, f.dependence, f.weight, f.frequency, f.ratio, f.loading} {
		if of.values == nil {
			continue
		}
		top := f.leading(d, mostFeatures)
		if of.key != f.lead.key && f.Weights != nil {
			top = largest(sizesOf(of.values, d), mostFeatures)
		}
		if len(top) == 0 {
			continue
		}
		bars := m.bars(f, of, d, top)
		bars.Caption = fmt.Sprintf("%s in dimension %d: the top %d of %s in %s.%s", of.header, d+1, len(top), counted(len(f.Features), "feature"), f.Name, bars.Caption)
		switch {
		case of.key == f.lead.key:
			lead = append(lead, bars)
		case of.key == f.frequency.key, of.key == f.ratio.key && m.maximisesCovariance():
			frequencies = append(frequencies, bars)
		default:
			others = append(others, bars)
		}
	}
	return lead, frequencies, others
}

func (m *model) bars(f *viewFeatures, of measure, d int, top []int) *Figure {
	pick := func(values *mat.Dense) []float64 {
		return lists.Map(top, func(j int) float64 { return values.At(j, d) })
	}
	bars := chart.Bars{XLabel: fmt.Sprintf("%s in %s, dimension %d", of.header, f.Name, d+1), Names: lists.Pick(f.short, top), Values: pick(of.values)}
	switch of.key {
	case f.loading.key:
		bars.Cover = []float64{-1, 1}
	case f.dependence.key, f.frequency.key:
		bars.Cover = []float64{1}
	}
	caption := ""
	if of.lower != nil {
		bars.Lower, bars.Upper = pick(of.lower), pick(of.upper)
		caption = fmt.Sprintf(" Lines are %s bootstrap intervals.", percent(m.bootstrap.Level))
	}
	if t := m.mainTest(); t != nil && t.Views != nil && d < t.SignificantDimensions() {
		bars.Marked = lists.Map(pick(t.Views[slices.Index(m.views, f)].FeaturePValues), func(p float64) bool { return p <= level })
		bars.MarkLabel = fmt.Sprintf("family-wise p ≤ %g", level)
	}
	name := fmt.Sprintf("%s_%s_%s_dim%d", m.name(), english.PluralWord(2, of.key, ""), f.Name, d+1)
	return &Figure{Name: name, Chart: bars, Caption: caption, table: featuresFile(m.name(), f.Name)}
}

func (m *model) viewColours(views []int) chart.Colouring {
	return chart.Colouring{OfViews: true, Groups: views, Labels: lists.Map(m.views, func(f *viewFeatures) string { return f.Name })}
}

// circleFigure needs two dimensions. The views take turns, so that each gets some of the names.
func (m *model) circleFigure() *Figure {
	const perDimension = 25
	circle := chart.Circle{XLabel: "Loading in dimension 1", YLabel: "Loading in dimension 2"}
	var drawn [][2]int
	for rank := range perDimension {
		for v, f := range m.views {
			for d := range 2 {
				if rank < f.leaders[d] {
					drawn = lists.AppendNew(drawn, [2]int{v, f.order[d][rank]})
				}
			}
		}
	}
	for _, feature := range drawn {
		f, j := m.views[feature[0]], feature[1]
		circle.Names = append(circle.Names, f.short[j])
		circle.Hints = append(circle.Hints, f.Features[j])
		circle.X = append(circle.X, f.Loadings.At(j, 0))
		circle.Y = append(circle.Y, f.Loadings.At(j, 1))
	}
	circle.Colours = m.viewColours(lists.Map(drawn, func(feature [2]int) int { return feature[0] }))
	return &Figure{Name: m.name() + "_circle", Chart: circle, Caption: fmt.Sprintf(
		"The correlation circle, with up to %d leading features for each view and dimension. Those near the rim that lie together rise together. The first are named, as far as there is room.", perDimension)}
}

func (m *model) varianceFigure(dimensions int) *Figure {
	figure := m.sharesFigure("Dimension", dimensions, func(f *viewFeatures) []float64 { return f.VarianceExplained })
	figure.Name = m.name() + "_variance"
	figure.Caption = "Variance explained in the training samples, by view and dimension."
	return figure
}

// sharesFigure is a heat map of shares of each view's variance.
func (m *model) sharesFigure(label string, dimensions int, shares func(*viewFeatures) []float64) *Figure {
	heat := chart.HeatMap{
		XLabel: label, ColourLabel: "Variance explained (%)", Cover: []float64{0},
		Columns: lists.Map(lists.Range(dimensions), func(d int) string { return integer(d + 1) }),
	}
	for _, f := range m.views {
		heat.Rows = append(heat.Rows, f.Name)
		heat.Values = append(heat.Values, lists.Map(lists.Range(dimensions), func(d int) float64 { return math.Round(1000*at(shares(f), d)) / 10 }))
	}
	return &Figure{Chart: heat}
}

// inputNoun says what the estimator is given.
func inputNoun(view results.FitView) string {
	if view.Reduction != nil {
		return "component"
	}
	return "feature"
}

// shapeBlock draws the curves that vary most.
func shapeBlock(m *model, view results.FitView) block {
	const mostCurves, mostLines = 6, 4
	k, spreads := min(m.dimensions(), mostLines), make([]float64, len(view.Inputs))
	cover := make([]float64, 2) // On a scale of its own, noise would look as strong as signal.
	for j := range spreads {
		for d := range k {
			_, y := view.Shapes.Curve(j, d)
			spreads[j] += stat.Variance(y, nil)
			cover[0], cover[1] = min(cover[0], slices.Min(y)), max(cover[1], slices.Max(y))
		}
	}
	top := slices.DeleteFunc(largest(spreads, mostCurves), func(j int) bool { return spreads[j] < slices.Max(spreads)/100 })
	b := block{Title: "Curves of " + view.Name, Paragraphs: []string{fmt.Sprintf(
		"A score is the sum of one curve per %s. Drawn are %d of %s, those that vary most and are not all but flat, in %s units and for %s. A curve is least certain near its ends, where samples are few.",
		inputNoun(view), len(top), integer(len(spreads)), view.Shapes.Units(), counted(k, "leading dimension"))}}
	names := shortNames(view.Inputs)
	for _, j := range top {
		lines := chart.Lines{XLabel: names[j], YLabel: "Contribution to the score", Cover: cover}
		for d := range k {
			x, y := view.Shapes.Curve(j, d)
			lines.Curves = append(lines.Curves, chart.Curve{Name: fmt.Sprint("dimension ", d+1), X: x, Y: y})
		}
		b.Figures = append(b.Figures, &Figure{
			Name: fmt.Sprintf("%s_shape_%s_%s", m.name(), view.Name, view.Inputs[j]), Chart: lines, Caption: "The curve of " + names[j] + ".",
		})
	}
	return b
}
