package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/results"
)

// factored reports whether the model has factors, each of which may belong to only some views.
func (m *model) factored() bool { return m.fit != nil && m.fit.Factored() }

// belongings says which factors belong to one view alone, and which to several.
func belongings(m *model) string {
	var shared []string
	alone := map[string][]string{}
	for d := range m.dimensions() {
		if views := m.fit.ViewsOf(d); len(views) == 1 {
			alone[views[0]] = append(alone[views[0]], integer(d+1))
		} else if len(views) > 1 {
			shared = append(shared, integer(d+1))
		}
	}
	belong := func(factors []string) string {
		return fmt.Sprintf("%s %s %s to", english.PluralWord(len(factors), "Factor", ""), series(factors), english.PluralWord(len(factors), "belongs", "belong"))
	}
	sentences := []string{"No factor belongs to more than one view."}
	if shared != nil {
		sentences[0] = belong(shared) + " two or more views in the training samples."
	}
	for _, view := range m.fit.Views {
		if alone[view.Name] != nil {
			sentences = append(sentences, fmt.Sprintf("%s %s alone.", belong(alone[view.Name]), view.Name))
		}
	}
	least := lists.Map(m.fit.Views, results.FitView.LeastShare)
	limit := percent(slices.Min(least))
	if most := percent(slices.Max(least)); most != limit {
		limit += " to " + most + ", depending on the view's number of samples,"
	}
	return strings.Join(append(sentences, "A factor counts as belonging to a view if it explains at least "+limit+" of its variance."), " ")
}

// describeFactor speaks only of the views to which it belongs. It gives no p-value, since a test's folds may order the factors otherwise.
func describeFactor(m *model, d int) item {
	sentences := []string{"it " + m.fit.Belonging(d) + "."}
	if views := m.fit.ViewsOf(d); len(views) > 1 {
		sentences = append(sentences, correlationAmong(m, views, d))
	}
	sentences = slices.Concat(sentences, []string{follows(m.source.Associations, d)}, artefacts(m, d))
	return item{Lead: fmt.Sprint("Factor ", d+1), Text: joinSentences(sentences)}
}

// correlationAmong averages over the pairs of some views, in test rows if there are any. The other views would only dilute it.
func correlationAmong(m *model, views []string, d int) string {
	pairs, where := m.fit.Pairs, "the training samples, which is optimistic"
	if t := m.mainTest(); t != nil && t.Method == "holdout" {
		pairs, where = t.Pairs, "the held-out samples"
	} else if m.fit.CV != nil {
		pairs, where = m.fit.CV.Pairs, "cross-validation"
	}
	var values []float64
	for _, pair := range pairs {
		if slices.Contains(views, pair.Views[0]) && slices.Contains(views, pair.Views[1]) {
			values = append(values, at(pair.Correlations, d))
		}
	}
	if math.IsNaN(readout.Mean(values)) {
		return ""
	}
	return fmt.Sprintf("The correlation between those views' scores is %s in %s.", decimal(readout.Mean(values)), where)
}

// factorFigures are a factor model's key figures.
func (p plan) factorFigures() []*Figure {
	const mostFactors = 25
	shares := p.sharesFigure("Factor", min(p.dimensions(), mostFactors), func(f *viewFeatures) []float64 { return f.Shares })
	shares.Name = p.name() + "_factor_shares"
	shares.Caption = "The share of each view's variance that each factor explains, in the training samples. A column with one bright cell is a factor of that view alone."
	if p.featured() < 2 || p.fit.Factors == nil {
		return []*Figure{shares}
	}
	factors := func(d int) []float64 { return zScores(mat.Col(nil, d, p.fit.Factors)) }
	plot, note := p.scatter([]sampleSet{{"training", lists.Range(len(p.fit.IDs))}}, factors(0), factors(1))
	plot.XLabel, plot.YLabel, plot.Title = "Factor 1", "Factor 2", "Joint factors of the training samples"
	return []*Figure{shares, {Name: p.name() + "_samples", Chart: plot, Caption: "Samples on factors 1 and 2, from all their views together, in standard deviations." + note}}
}
