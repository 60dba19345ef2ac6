package report

import (
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
)

const mostDimensions = 10

// plan is a model with its share of the page.
type plan struct {
	*model
	// drawn counts the dimensions that get figures, which may be none.
	drawn int
	// points is the most in a score plot, and rows the most features listed for a view and dimension.
	points, rows int
	palette      palette
}

func planFigures(models []*model, shown detail) []plan {
	const fewest, mostPoints = 50, 2000
	plans := lists.Map(models, func(m *model) plan { return plan{model: m} })
	scatters, rankings := 1, 1
	for i, m := range models[:min(len(models), shown.models)] {
		if m.fit == nil {
			continue
		}
		plans[i].drawn = min(m.dimensions(), shown.dimensions)
		scatters += len(m.pairs())*plans[i].drawn + len(m.views) + 1
		rankings += len(m.views) * plans[i].drawn
		if m.data.Columns != nil {
			plans[i].palette = newPalette(m.data.Columns[0])
		}
	}
	for i := range plans {
		plans[i].points = min(mostPoints, max(fewest, shown.points/scatters))
		plans[i].rows = max(fewest, shown.rows/rankings)
	}
	return plans
}

// keyFigures go with the findings.
func (p plan) keyFigures() []*Figure {
	if p.drawn == 0 {
		return nil
	}
	var figures []*Figure
	if p.factored() {
		return p.factorFigures()
	}
	if pairs := p.pairs(); len(pairs) > 0 {
		figures = append(figures, p.pairFigure(pairs[0], 0))
	}
	if p.dimensions() > 1 {
		figures = append(figures, p.samplesFigure(p.fit.Views...))
	}
	if !p.curved() {
		figures = append(figures, p.varianceFigure(min(p.dimensions(), mostDimensions)))
	}
	return figures
}

// details are all that is shown of a model besides its findings and key figures.
func (p plan) details() []block {
	if p.fit == nil {
		return []block{{Paragraphs: []string{"The search did not refit its winner, so there are no scores or features to show."}}}
	}
	if p.drawn == 0 {
		return []block{{Paragraphs: []string{"To keep the page small, this model's figures are left out. Its tables are in the report's folder, and a report of it alone would draw them."}}}
	}
	blocks := []block{{Paragraphs: p.caveats()}}
	for _, view := range p.fit.Views {
		if view.Shapes != nil {
			blocks = append(blocks, shapeBlock(p.model, view))
		}
		if view.Partial != nil {
			blocks = append(blocks, partialBlock(p.model, view))
		}
	}
	blocks = append(blocks, block{Title: "The leading features together", Figures: p.overview()}, associationBlock(p.model))
	blocks = append(blocks, predictionBlocks(p.model, p.points)...)
	for d := range p.drawn {
		blocks = append(blocks, p.dimensionBlock(d))
	}
	samples := block{Title: "Samples in each view, and the most extreme", Folded: true, Tables: []Table{p.extremesTable()}}
	for v := 0; v < min(len(p.views), mostPairs) && p.dimensions() > 1 && !p.oneView(); v++ {
		samples.Figures = append(samples.Figures, p.samplesFigure(p.fit.Views[v]))
	}
	return slices.DeleteFunc(append(blocks, samples), block.Empty)
}

func (p plan) featureTables() []block {
	if p.drawn == 0 {
		return nil
	}
	return lists.Map(p.views, func(f *viewFeatures) block {
		return block{Title: "All features of " + quoted(f.Name), Folded: true, Tables: []Table{f.table(p.name(), p.drawn, p.rows)}}
	})
}

// caveats say what the details do not show.
func (p plan) caveats() (text []string) {
	if !p.supported() {
		text = append(text, "No test shows this model to do better than chance, so the patterns below may be noise.")
	}
	if p.curved() {
		text = append(text, "The model is nonlinear. Variance explained and the correlations between features see only straight lines, so they are not drawn.")
	}
	if p.dimensions() > p.drawn {
		text = append(text, fmt.Sprintf("To keep the page small, all but the first %d of %d dimensions are left out.", p.drawn, p.dimensions()))
	}
	if len(p.fit.Pairs) > mostPairs {
		text = append(text, fmt.Sprintf("Scores are drawn for the first %d pairs of views only.", mostPairs))
	}
	return text
}

// overview has neither circle nor links for a nonlinear model, whose correlations with features would mislead.
func (p plan) overview() (figures []*Figure) {
	if p.leaders == nil {
		return nil
	}
	if p.dimensions() > 1 && !p.curved() {
		figures = append(figures, p.circleFigure())
	}
	figures = append(figures, p.heatMapFigure())
	if p.links != nil && !p.curved() {
		figures = append(figures, p.linksFigure())
	}
	return figures
}

func (p plan) dimensionBlock(d int) block {
	b := block{Title: fmt.Sprint("Dimension ", d+1), Folded: d >= min(p.featured(), mostLeadingDimensions)}
	if p.factored() {
		b.Title = fmt.Sprintf("Factor %d, which %s", d+1, p.fit.Belonging(d))
	} else if t, _ := p.linkTest(); t != nil && d >= t.SignificantDimensions() {
		b.Title += " (not shown to be significant)"
	}
	others := block{Title: fmt.Sprint("Other measures of dimension ", d+1), Folded: true}
	var frequencies []*Figure
	for _, f := range p.views {
		if !f.Has(d) {
			continue
		}
		lead, own, further := p.featureFigures(f, d)
		frequencies = append(frequencies, own...)
		b.Figures = append(b.Figures, lead...)
		others.Figures = append(others.Figures, further...)
	}
	b.Figures = append(b.Figures, frequencies...)
	for i, pair := range p.pairs() {
		isKeyFigure := i == 0 && d == 0 && !p.factored()
		if !isKeyFigure && p.views[pair[0]].Has(d) && p.views[pair[1]].Has(d) {
			b.Figures = append(b.Figures, p.pairFigure(pair, d))
		}
	}
	if !others.Empty() {
		b.Blocks = []block{others}
	}
	return b
}
