package report

import (
	"fmt"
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
		if len(rivals) > 1 {
			blocks = append(blocks, rankRivals(rivals))
		}
		leading = lists.AppendNew(leading, foremost(rivals)...)
	}
	return blocks, leading
}

// foremost are the first of some ranked models, and the first that was tested.
func foremost(ranked []*model) []*model {
	return []*model{ranked[0], ranked[max(0, slices.IndexFunc(ranked, func(m *model) bool { return m.tests != nil }))]}
}

func modelOf(models []*model, step string) *model {
	return models[slices.IndexFunc(models, func(m *model) bool { return m.has(step) })]
}

func (m *model) sharesData(other *model) bool { return m.data.Name == other.data.Name }

// testColumns has the models' main tests, if any has one.
func testColumns(models []*model) []TableColumn {
	if !slices.ContainsFunc(models, func(m *model) bool { return m.mainTest() != nil }) {
		return nil
	}
	of := func(format func(*test) string) func(*model) string {
		return func(m *model) string {
			if m.mainTest() == nil {
				return notAvailable
			}
			return format(m.mainTest())
		}
	}
	return []TableColumn{
		numberColumn("p-value, dim. 1", models, of(func(t *test) string { return pValue(t.PValues[0]) })),
		numberColumn("Significant dim.", models, of(func(t *test) string { return integer(t.SignificantDimensions()) })),
	}
}

func rankedFigure(name string, bars chart.Bars, caption string) []*Figure {
	if len(bars.Names) < 2 {
		return nil
	}
	if len(bars.Names) > mostRanked {
		caption += fmt.Sprintf(" Only the first %d models are drawn.", mostRanked)
		bars.Names, bars.Values = bars.Names[:mostRanked], bars.Values[:mostRanked]
		intervals := min(len(bars.Lower), mostRanked)
		bars.Lower, bars.Upper = bars.Lower[:intervals], bars.Upper[:intervals]
	}
	bars.Dots = true
	bars.Marked = []bool{true}
	bars.MarkLabel = "winner: " + bars.Names[0]
	return []*Figure{{Name: name, Chart: bars, Caption: caption}}
}

// emptyWin warns of a winner that failed its own tests, since some model wins even on noise.
func emptyWin(winner *model) string {
	if winner.tests == nil || winner.supported() {
		return ""
	}
	return " Its own test does not show it to do better than chance."
}

// rankingBlock is the finding of a compare step.
func rankingBlock(step string, r results.Ranking, models []*model) block {
	text := fmt.Sprintf("The winner is %s, with the highest %s, %s, under %s.", quoted(r.Models[0].Model), scoringName(r.Scoring), decimal(r.Models[0].Mean), r.Folds)
	var level []string
	for _, m := range r.Models[1:] {
		if m.Upper >= 0 {
			level = append(level, quoted(m.Model))
		}
	}
	if level != nil {
		text += fmt.Sprintf(" These data do not show it to be better than %s.", suggest.List(level, mostRanked))
	}
	text += emptyWin(models[0])
	drawn := slices.DeleteFunc(slices.Clone(r.Models), func(m results.Ranked) bool { return !finite(m.Mean) })
	of := func(value func(results.Ranked) float64) []float64 { return lists.Map(drawn, value) }
	bars := chart.Bars{
		XLabel: capitalised(scoringName(r.Scoring)) + ", less the winner's", Names: lists.Map(drawn, func(m results.Ranked) string { return m.Model }),
		Values: of(func(m results.Ranked) float64 { return m.Difference }),
		Lower:  of(func(m results.Ranked) float64 { return m.Lower }),
		Upper:  of(func(m results.Ranked) float64 { return m.Upper }),
	}
	columns := []TableColumn{
		textColumn("Model", r.Models, func(m results.Ranked) string { return m.Model }),
		numberColumn("Score", r.Models, func(m results.Ranked) string { return decimal(m.Mean) }),
		numberColumn("Difference", r.Models, func(m results.Ranked) string { return decimal(m.Difference) }),
		numberColumn("95% interval", r.Models, func(m results.Ranked) string { return decimal(m.Lower) + " to " + decimal(m.Upper) }),
		numberColumn("Features", r.Models, func(m results.Ranked) string { return integer(m.Features) }),
	}
	return block{
		Title: fmt.Sprintf("Ranking on %s (%s)", r.Data, step), Paragraphs: []string{text},
		Figures: rankedFigure(step+"_"+r.Data, bars, "Differences from the winner, with paired 95% intervals."),
		Tables: []Table{{
			Caption: "Scores on the same test rows, with each search repeated inside the folds. Intervals and p-values do not allow for trying many models.",
			Columns: append(columns, testColumns(models)...),
		}},
	}
}
