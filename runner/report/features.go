package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
)

const mostFeatures = 10

// largest returns the indices of the values of greatest size that are not zero.
func largest(values []float64, count int) (top []int) {
	for i, v := range values {
		at := len(top)
		for at > 0 && math.Abs(v) > math.Abs(values[top[at-1]]) {
			at--
		}
		if v != 0 && at < count {
			top = slices.Insert(top[:min(len(top), count-1)], at, i)
		}
	}
	return top
}

// ranking is the leading features by one measure, as a plot and as a table.
type ranking struct {
	top  []int
	d    int
	bars chart.Bars
	table
	name string
}

func (m *model) rank(measure, view string, names []string, values *mat.Dense, d int) *ranking {
	r := &ranking{top: largest(mat.Col(nil, d, values), mostFeatures), d: d}
	r.name = fmt.Sprintf("%s_%ss_%s_dim%d", m.name(), strings.ToLower(measure), view, d+1)
	r.bars = chart.Bars{XLabel: measure, YLabel: "Feature", Names: lists.Map(r.top, func(i int) string { return names[i] }), Values: r.of(values)}
	r.Caption = fmt.Sprintf("%ss of %s in dimension %d", measure, view, d+1)
	if len(r.top) < min(len(names), mostFeatures) {
		r.Caption += fmt.Sprintf(": the %d that are not zero, of %s", len(r.top), integer(len(names)))
	} else if len(r.top) < len(names) {
		r.Caption += fmt.Sprintf(": the %d largest in size, of %s", len(r.top), integer(len(names)))
	}
	r.Caption += "."
	format := decimal
	if measure == "Weight" {
		format = significant // They come in the features' units.
	}
	r.Columns = []column{{Header: "Feature", Cells: r.bars.Names}, numberColumn(measure, r.bars.Values, format)}
	return r
}

// of picks the ranked features' values from another table.
func (r *ranking) of(values *mat.Dense) []float64 {
	return lists.Map(r.top, func(i int) float64 { return values.At(i, r.d) })
}

func (r *ranking) addIntervals(level float64, lower, upper []float64, format func(float64) string) {
	r.bars.Lower = lower
	r.bars.Upper = upper
	r.Columns = append(r.Columns, numberColumn(percent(level)+" interval", lists.Range(len(lower)), func(i int) string {
		return format(lower[i]) + " to " + format(upper[i])
	}))
}

func (r *ranking) block() block {
	if len(r.top) == 0 {
		return block{Paragraphs: []string{strings.SplitN(r.Caption, ": the 0", 2)[0] + " are all zero."}}
	}
	caption := r.Caption
	if r.bars.Lower != nil {
		caption += " Lines are bootstrap intervals."
	}
	return block{Figures: []*figure{{name: r.name, chart: r.bars, Caption: caption}}, Tables: []table{r.table}}
}

func featureBlocks(m *model, v, d int) []block {
	view := m.fit.Views[v]
	loadings := m.rank("Loading", view.Name, view.Features, view.Loadings, d)
	for _, t := range m.tests {
		if t.Views == nil {
			continue
		}
		p := loadings.of(t.Views[v].FeaturePValues)
		loadings.Columns = append(loadings.Columns, numberColumn(m.header("Family-wise p", t), p, pValue))
		if loadings.bars.Marked == nil && d < t.SignificantDimensions() {
			loadings.bars.Marked = lists.Map(p, func(p float64) bool { return p <= level })
			loadings.bars.MarkLabel = fmt.Sprintf("family-wise p ≤ %g", level)
		}
	}
	if m.bootstrap != nil {
		resampled := m.bootstrap.Views[v]
		loadings.addIntervals(m.bootstrap.Level, loadings.of(resampled.Lower), loadings.of(resampled.Upper), decimal)
		if resampled.Frequency != nil {
			loadings.Columns = append(loadings.Columns, numberColumn("Selected", loadings.of(resampled.Frequency), percent))
		}
	}
	blocks := []block{loadings.block()}
	if view.Weights != nil {
		blocks = append(blocks, rankWeights(m, v, d).block())
	}
	if view.Importance != nil {
		blocks = append(blocks, m.rank("Importance", view.Name, view.Inputs, view.Importance, d).block())
	}
	return blocks
}

// rankWeights ranks the user's own features or, if the weights cannot be traced back to those, the principal components.
func rankWeights(m *model, v, d int) *ranking {
	view := m.fit.Views[v]
	features, weights := view.FeatureWeights()
	if weights == nil {
		return m.rank("Weight", view.Name, view.Inputs, view.Weights, d)
	}
	r := m.rank("Weight", view.Name, features, weights, d)
	if m.bootstrap == nil || m.bootstrap.Views[v].WeightsLower == nil {
		return r
	}
	resampled := m.bootstrap.Views[v]
	// The intervals also have rows for the features that a filter took out.
	ends := func(table *mat.Dense) []float64 {
		return lists.Map(r.bars.Names, func(name string) float64 { return table.At(slices.Index(resampled.Features, name), d) })
	}
	r.addIntervals(m.bootstrap.Level, ends(resampled.WeightsLower), ends(resampled.WeightsUpper), significant)
	return r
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
	top := largest(spreads, mostCurves)
	b := block{Title: fmt.Sprintf("%s, curves of %s", m.name(), view.Name), Paragraphs: []string{fmt.Sprintf(
		"A score is the sum of one curve per feature. Drawn are %d of %s, those that vary most first, in %s units and for %s. A curve is least certain near its ends, where samples are few.",
		len(top), integer(len(spreads)), view.Shapes.Units(), counted(k, "leading dimension"))}}
	for _, j := range top {
		lines := chart.Lines{XLabel: view.Inputs[j], YLabel: "Contribution to the score", Cover: cover}
		for d := range k {
			x, y := view.Shapes.Curve(j, d)
			lines.Curves = append(lines.Curves, chart.Curve{Name: fmt.Sprint("dimension ", d+1), X: x, Y: y})
		}
		b.Figures = append(b.Figures, &figure{
			name: fmt.Sprintf("%s_shape_%s_%s", m.name(), view.Name, view.Inputs[j]), chart: lines, Caption: "The curve of " + view.Inputs[j] + ".",
		})
	}
	return b
}
