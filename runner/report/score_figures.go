package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const mostPairs = 10

// pairs lists the first few of those that have a correlation.
func (m *model) pairs() [][2]int {
	place := func(name string) int {
		return slices.IndexFunc(m.fit.Views, func(v results.FitView) bool { return v.Name == name })
	}
	return lists.Map(m.fit.Pairs[:min(len(m.fit.Pairs), mostPairs)], func(pair results.Pair) [2]int { return [2]int{place(pair.Views[0]), place(pair.Views[1])} })
}

// sampleSet is some rows whose scores are of one kind.
type sampleSet struct {
	kind string
	rows []int
}

// plotted are the samples with test scores in all these views. Only if there are none are they the
// training samples, whose scores under a wide model lie on a line whatever the data.
func plotted(views ...results.FitView) (sets []sampleSet) {
	trained, _ := views[0].Scores.Dims()
	if views[0].CVScores != nil {
		sets = append(sets, sampleSet{"cross-validated", lists.Range(trained)})
	}
	if !slices.ContainsFunc(views, func(v results.FitView) bool { return v.HoldoutScores == nil }) {
		held, _ := views[0].HoldoutScores.Dims()
		sets = append(sets, sampleSet{"held-out", lists.Range(trained + held)[trained:]})
	}
	if sets == nil {
		return []sampleSet{{"training", lists.Range(trained)}}
	}
	return sets
}

func kindsOf(sets []sampleSet) string {
	return series(lists.Map(sets, func(set sampleSet) string { return set.kind }))
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// scatter draws the samples, and returns what its caption must add.
func (p plan) scatter(sets []sampleSet, x, y []float64) (plot chart.Scatter, note string) {
	all := slices.Concat(lists.Map(sets, func(set sampleSet) []int { return set.rows })...)
	all = scored(all, x, y)
	rows := thin(all, x, y, p.points)
	plot = chart.Scatter{X: lists.Pick(x, rows), Y: lists.Pick(y, rows), Colours: p.palette.of(rows), Hints: lists.Map(rows, p.data.nameOf)}
	if len(sets) > 1 {
		plot.Others = sets[0].kind
		plot.HeldOut = lists.Map(rows, func(row int) bool { return row >= len(sets[0].rows) })
	}
	return plot, thinningNote(len(rows), len(all)) + p.palette.note
}

// pairFigure sets one view's scores against another's.
func (p plan) pairFigure(pair [2]int, d int) *Figure {
	a, b := p.fit.Views[pair[0]], p.fit.Views[pair[1]]
	sets, x, y := plotted(a, b), scoresOf(a, d), scoresOf(b, d)
	plot, note := p.scatter(sets, x, y)
	plot.XLabel = fmt.Sprintf("%s score, dimension %d", a.Name, d+1)
	plot.YLabel = fmt.Sprintf("%s score, dimension %d", b.Name, d+1)
	plot.Title = capitalised(strings.Join(lists.Map(sets, func(set sampleSet) string {
		title := fmt.Sprintf("%s scores, r = %s", set.kind, decimal(correlation(x, y, set.rows)))
		if p.data.Patterns != nil {
			title += ", n = " + integer(len(scored(set.rows, x, y)))
		}
		return title
	}), "; "))
	if sets[0].kind == "training" {
		note = " The model was fitted to these samples, so they overstate the link." + note
	}
	return &Figure{
		Name: fmt.Sprintf("%s_scores_%s_%s_dim%d", p.name(), a.Name, b.Name, d+1), Chart: plot,
		Caption: fmt.Sprintf("%s and %s in dimension %d. %s.%s", a.Name, b.Name, d+1, plot.Title, note),
	}
}

// scored lists those of some rows that have both scores.
func scored(rows []int, x, y []float64) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return !finite(x[row]) || !finite(y[row]) })
}

// correlation passes over rows without both scores.
func correlation(x, y []float64, rows []int) float64 {
	rows = scored(rows, x, y)
	return numeric.Dot(zScores(lists.Pick(x, rows)), zScores(lists.Pick(y, rows))) / float64(len(rows)-1)
}

// samplesFigure sets dimension 1 against 2, for one view or for the mean of several.
func (p plan) samplesFigure(views ...results.FitView) *Figure {
	sets := plotted(views...)
	last := sets[len(sets)-1].rows
	mean := func(d int) []float64 {
		sum := make([]float64, last[len(last)-1]+1)
		byView := lists.Map(views, func(view results.FitView) []float64 { return zScores(scoresOf(view, d)[:len(sum)]) })
		for row := range sum {
			sum[row] = readout.Mean(lists.Map(byView, func(z []float64) float64 { return z[row] }))
		}
		return sum
	}
	plot, note := p.scatter(sets, mean(0), mean(1))
	name, source := p.name()+"_samples", "mean of the views"
	if len(views) == 1 {
		name, source = name+"_"+views[0].Name, views[0].Name
	}
	plot.XLabel, plot.YLabel = "Dimension 1", "Dimension 2"
	plot.Title = capitalised(fmt.Sprintf("%s scores, %s", kindsOf(sets), source))
	return &Figure{Name: name, Chart: plot, Caption: fmt.Sprintf("Samples on dimensions 1 and 2, in standard deviations. %s.%s", plot.Title, note)}
}
