package report

import (
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
)

// rankings are the findings of the compare steps.
func rankings(steps []Step) (blocks []block) {
	for _, step := range steps {
		if c, ok := step.Result.(*results.Comparison); ok {
			for _, ranking := range c.Rankings {
				blocks = append(blocks, rankingBlock(step.Name, ranking))
			}
		}
	}
	return blocks
}

func rankingBlock(step string, r results.Ranking) block {
	const mostDrawn = 20
	text := fmt.Sprintf("%s has the highest %s, %s, under %s.", r.Models[0].Model, scoringName(r.Scoring), decimal(r.Models[0].Mean), r.Folds)
	var level []string
	for _, m := range r.Models[1:] {
		if m.Upper >= 0 {
			level = append(level, m.Model)
		}
	}
	if level != nil {
		text += fmt.Sprintf(" These data do not show it to be better than %s.", series(level))
	}
	drawn := slices.DeleteFunc(slices.Clone(r.Models[:min(len(r.Models), mostDrawn)]), func(m results.Ranked) bool { return !finite(m.Mean) })
	of := func(value func(results.Ranked) float64) []float64 { return lists.Map(drawn, value) }
	bars := chart.Bars{
		XLabel: "Difference from the best", YLabel: "Model", Names: lists.Map(drawn, func(m results.Ranked) string { return m.Model }),
		Values: of(func(m results.Ranked) float64 { return m.Difference }),
		Lower:  of(func(m results.Ranked) float64 { return m.Lower }),
		Upper:  of(func(m results.Ranked) float64 { return m.Upper }),
	}
	b := block{
		Title: fmt.Sprintf("Ranking on %s (%s)", r.Data, step), Paragraphs: []string{text},
		Tables: []table{{"Scores on the same test rows, with each search repeated inside the folds. The intervals do not allow for trying many models.", []column{
			numberColumn("Rank", r.Models, func(m results.Ranked) string { return integer(m.Rank) }),
			textColumn("Model", r.Models, func(m results.Ranked) string { return m.Model }),
			numberColumn("Score", r.Models, func(m results.Ranked) string { return decimal(m.Mean) }),
			numberColumn("Difference", r.Models, func(m results.Ranked) string { return decimal(m.Difference) }),
			numberColumn("95% interval", r.Models, func(m results.Ranked) string { return decimal(m.Lower) + " to " + decimal(m.Upper) }),
			numberColumn("Features", r.Models, func(m results.Ranked) string { return integer(m.Features) }),
		}}},
	}
	if len(drawn) > 1 {
		caption := fmt.Sprintf("Differences from the best, with 95%% intervals, for the first %s.", counted(len(drawn), "model"))
		b.Figures = []*figure{{name: step + "_" + r.Data, chart: bars, Caption: caption}}
	}
	return b
}
