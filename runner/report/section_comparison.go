package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

const mostRanked = 20

// compareModels ranks each data set's models, and returns those whose findings lead.
func compareModels(steps []Step, models []*model) (blocks []block, leading []*model) {
	for _, step := range steps {
		c, ok := step.Result.(*results.Comparison)
		if !ok {
			continue
		}
		for _, ranking := range c.Rankings {
			ranked := lists.Map(ranking.Models, func(r results.Ranked) *model { return modelOf(models, r.Model) })
			blocks = append(blocks, rankingBlock(step.Name, ranking, ranked))
			leading = lists.AppendNew(leading, foremost(ranked)...)
		}
	}
	for _, m := range models {
		if slices.ContainsFunc(leading, m.sharesData) {
			continue
		}
		rivals := slices.DeleteFunc(slices.Clone(models), func(other *model) bool { return !m.sharesData(other) })
		slices.SortStableFunc(rivals, func(a, b *model) int { return cmp.Compare(b.testCorrelation(), a.testCorrelation()) })
		leading = lists.AppendNew(leading, foremost(rivals)...)
		if len(rivals) > 1 {
			blocks = append(blocks, rivalsBlock(rivals))
		}
	}
	return blocks, leading
}

// foremost are the first of some ranked models, and the first that was tested.
func foremost(ranked []*model) []*model {
	return []*model{ranked[0], ranked[max(0, slices.IndexFunc(ranked, func(m *model) bool { return m.tests != nil }))]}
}

func modelOf(models []*model, step string) *model {
	return models[slices.IndexFunc(models, func(m *model) bool {
		return slices.ContainsFunc(m.steps, func(s Step) bool { return s.Name == step })
	})]
}

func (m *model) sharesData(other *model) bool { return m.data.Name == other.data.Name }

// testCorrelation is that of dimension 1, or NaN if only the training rows give one.
func (m *model) testCorrelation() float64 {
	if m.fairest().kind == training {
		return math.NaN()
	}
	return m.fairest().values[0]
}

// testColumns has the models' main tests, if any has one.
func testColumns(models []*model) []column {
	if !slices.ContainsFunc(models, func(m *model) bool { return m.tests != nil }) {
		return nil
	}
	of := func(format func(*test) string) func(*model) string {
		return func(m *model) string {
			if m.tests == nil {
				return absent
			}
			return format(m.mainTest())
		}
	}
	return []column{
		numberColumn("p-value, dim. 1", models, of(func(t *test) string { return pValue(t.PValues[0]) })),
		numberColumn("Significant dim.", models, of(func(t *test) string { return integer(t.SignificantDimensions()) })),
	}
}

func rankedFigure(name string, bars chart.Bars, caption string) []*figure {
	if len(bars.Names) < 2 {
		return nil
	}
	if len(bars.Names) > mostRanked {
		caption += fmt.Sprintf(" Only the first %d models are drawn.", mostRanked)
		bars.Names, bars.Values = bars.Names[:mostRanked], bars.Values[:mostRanked]
		bars.Lower, bars.Upper = bars.Lower[:mostRanked], bars.Upper[:mostRanked]
	}
	bars.Dots = true
	bars.Marked = []bool{true}
	bars.MarkLabel = "winner: " + bars.Names[0]
	return []*figure{{name: name, chart: bars, Caption: caption}}
}

// rankingBlock is the finding of a compare step.
func rankingBlock(step string, r results.Ranking, models []*model) block {
	text := fmt.Sprintf("The winner is %s, with the highest %s, %s, under %s.", r.Models[0].Model, scoringName(r.Scoring), decimal(r.Models[0].Mean), r.Folds)
	var level []string
	for _, m := range r.Models[1:] {
		if m.Upper >= 0 {
			level = append(level, m.Model)
		}
	}
	if level != nil {
		text += fmt.Sprintf(" These data do not show it to be better than %s.", suggest.List(level, mostRanked))
	}
	drawn := slices.DeleteFunc(slices.Clone(r.Models), func(m results.Ranked) bool { return !finite(m.Mean) })
	of := func(value func(results.Ranked) float64) []float64 { return lists.Map(drawn, value) }
	bars := chart.Bars{
		XLabel: capitalised(scoringName(r.Scoring)) + ", less the winner's", Names: lists.Map(drawn, func(m results.Ranked) string { return m.Model }),
		Values: of(func(m results.Ranked) float64 { return m.Difference }),
		Lower:  of(func(m results.Ranked) float64 { return m.Lower }),
		Upper:  of(func(m results.Ranked) float64 { return m.Upper }),
	}
	columns := []column{
		textColumn("Model", r.Models, func(m results.Ranked) string { return m.Model }),
		numberColumn("Score", r.Models, func(m results.Ranked) string { return decimal(m.Mean) }),
		numberColumn("Difference", r.Models, func(m results.Ranked) string { return decimal(m.Difference) }),
		numberColumn("95% interval", r.Models, func(m results.Ranked) string { return decimal(m.Lower) + " to " + decimal(m.Upper) }),
		numberColumn("Features", r.Models, func(m results.Ranked) string { return integer(m.Features) }),
	}
	return block{
		Title: fmt.Sprintf("Ranking on %s (%s)", r.Data, step), Paragraphs: []string{text},
		Figures: rankedFigure(step+"_"+r.Data, bars, "Differences from the winner, with paired 95% intervals."),
		Tables: []table{{
			Caption: "Scores on the same test rows, with each search repeated inside the folds. Intervals and p-values do not allow for trying many models.",
			Columns: append(columns, testColumns(models)...),
		}},
	}
}

// rivalsBlock ranks models that no compare step does, by what their own steps found.
func rivalsBlock(models []*model) block {
	const advice = " A compare step would test the differences on the same folds."
	drawn := slices.DeleteFunc(slices.Clone(models), func(m *model) bool { return math.IsNaN(m.testCorrelation()) })
	text := "No winner can be named, since training correlations favour flexible models." + advice
	if len(drawn) > 1 {
		text = fmt.Sprintf("The winner is %s, with the highest test correlation in dimension 1, %s.%s", drawn[0].name(), decimal(drawn[0].testCorrelation()), advice)
	}
	bars := chart.Bars{XLabel: "Test correlation, dimension 1", Names: lists.Map(drawn, (*model).name), Values: lists.Map(drawn, (*model).testCorrelation)}
	for _, m := range drawn {
		samples := m.data.Samples
		if m.fairest().kind == heldOut {
			samples = m.data.HeldOut
		}
		lower, upper := fisherInterval(m.testCorrelation(), samples)
		bars.Lower = append(bars.Lower, lower)
		bars.Upper = append(bars.Upper, upper)
	}
	columns := []column{
		textColumn("Model", models, func(m *model) string { return m.name() + " (" + m.estimator + ")" }),
		numberColumn("Correlation, dim. 1", models, func(m *model) string { return decimal(m.fairest().values[0]) }),
		textColumn("Kind", models, func(m *model) string { return estimateNames[m.fairest().kind] }),
	}
	return block{
		Title: "Models of " + models[0].data.Name, Paragraphs: []string{text},
		Figures: rankedFigure("comparison", bars, "Correlations in test rows, with 95% intervals that take the samples as independent and the models as fixed."),
		Tables:  []table{{Caption: "Each model's least optimistic correlation. Nothing here allows for trying several models.", Columns: append(columns, testColumns(models)...)}},
	}
}

// fisherInterval is tanh(atanh r ± 1.96/√(n-3)) (Fisher, 1921).
func fisherInterval(r float64, n int) (lower, upper float64) {
	margin := 1.96 / math.Sqrt(float64(n-3))
	return math.Tanh(math.Atanh(r) - margin), math.Tanh(math.Atanh(r) + margin)
}
