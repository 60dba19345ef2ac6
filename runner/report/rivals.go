package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
)

// assessment is how a model fared on rows that had no part in its fit or in the choice of its settings.
type assessment struct {
	// folds is nil for the held-out rows.
	folds        [][]int
	correlations []float64
	predictions  *results.Predictions
}

// inFolds is nil if the model has no folds but those that tuned it.
func (m *model) inFolds() *assessment {
	switch {
	case m.search != nil && m.search.Nested != nil:
		outer := m.search.Nested
		return &assessment{outer.Folds.Repeats, outer.Correlations(), outer.Predictions}
	case m.search == nil && m.fit.CV != nil:
		return &assessment{m.fit.CV.Folds.Repeats, m.fit.CV.Correlations, m.fit.CV.Predictions}
	}
	return nil
}

func (m *model) inHoldout() *assessment {
	if m.fit == nil {
		return nil
	}
	return &assessment{nil, m.fit.HoldoutCorrelations, m.fit.HoldoutPredictions}
}

// scoring is what a compare step would choose: the outcome's usual metric, or else a correlation.
// A mean over dimensions would favour fewer of them, so it needs the same number in all.
func (a *assessment) scoring(m *model, dimensions int) string {
	switch {
	case m.outcome() != "" && (a.predictions == nil || a.predictions.Accuracy == nil || a.predictions.Absent() != nil):
		return ""
	case m.outcome() != "":
		return readout.MetricsOf(a.predictions.Truth)[0]
	case a.correlations == nil:
		return ""
	case dimensions > 1:
		return meanCorrelation
	}
	return firstCorrelation
}

const (
	meanCorrelation  = "mean_correlation"
	firstCorrelation = "first_correlation"
)

func (a *assessment) score(scoring string) float64 {
	switch scoring {
	case meanCorrelation:
		return stat.Mean(a.correlations, nil)
	case firstCorrelation:
		return a.correlations[0]
	}
	return a.predictions.Accuracy[scoring]
}

// sharedDimensions is the number that all the models and all their candidates have, or else 1.
func sharedDimensions(models []*model) int {
	k := models[0].dimensions()
	differs := func(row results.SearchRow) bool { return row.Correlations != nil && len(row.Correlations) != k }
	for _, m := range models {
		if m.dimensions() != k || m.search != nil && !m.search.Sequential && slices.ContainsFunc(m.search.Rows, differs) {
			return 1
		}
	}
	return k
}

// rivalry is one score of several models, on the same test rows.
type rivalry struct {
	scoring string
	// where completes "the highest score", and rows counts the samples.
	where  string
	rows   int
	scores map[*model]float64
}

// rivalryOf is nil unless the models share an outcome, or have none, and all were assessed in the same folds or else on the
// held-out rows. Folds come first, since a holdout that chooses a model flatters it.
func rivalryOf(models []*model) *rivalry {
	data := models[0].data
	for _, c := range []struct {
		rivalry
		assess func(*model) *assessment
	}{
		{rivalry{where: "in the same test folds", rows: data.Samples}, (*model).inFolds},
		{rivalry{where: "on " + counted(data.HeldOut, "held-out sample"), rows: data.HeldOut}, (*model).inHoldout},
	} {
		if c.enter(models, lists.Map(models, c.assess)) {
			return &c.rivalry
		}
	}
	return nil
}

// enter scores the models, and reports whether their assessments are all of one kind.
func (c *rivalry) enter(models []*model, assessments []*assessment) bool {
	if slices.Contains(assessments, nil) {
		return false
	}
	dimensions := sharedDimensions(models)
	c.scoring = assessments[0].scoring(models[0], dimensions)
	c.scores = map[*model]float64{}
	for i, a := range assessments {
		m := models[i]
		sameRows := slices.EqualFunc(a.folds, assessments[0].folds, slices.Equal)
		if c.scoring == "" || !sameRows || m.outcome() != models[0].outcome() || a.scoring(m, dimensions) != c.scoring {
			return false
		}
		c.scores[m] = a.score(c.scoring)
		if !finite(c.scores[m]) {
			return false
		}
	}
	return true
}

// rankRivals sorts models that no compare step ranks, if their own steps' results allow it, and says what it found.
func rankRivals(models []*model) block {
	const advice = " A compare step would test the differences on the same folds."
	b := block{Title: "Models of " + models[0].data.Name}
	names := func() TableColumn {
		return textColumn("Model", models, func(m *model) string { return m.name() + " (" + m.estimator + ")" })
	}
	c := rivalryOf(models)
	if c == nil {
		b.Paragraphs = []string{"No winner can be named. That takes the same score for every model, from the same test rows, which must not have chosen its settings." + advice}
		b.Tables = []Table{{Caption: "The models in the workflow's order. Nothing here allows for trying several.", Columns: append([]TableColumn{names()}, testColumns(models)...)}}
		return b
	}
	scoreOf := func(m *model) float64 { return c.scores[m] }
	slices.SortStableFunc(models, func(a, b *model) int { return cmp.Compare(scoreOf(b), scoreOf(a)) })
	label := capitalised(scoringName(c.scoring))
	b.Paragraphs = []string{fmt.Sprintf("The winner is %s, with the highest %s %s, %s. Its lead may be chance.%s",
		quoted(models[0].name()), scoringName(c.scoring), c.where, decimal(scoreOf(models[0])), emptyWin(models[0])+advice)}
	bars := chart.Bars{XLabel: label, Names: lists.Map(models, (*model).name), Values: lists.Map(models, scoreOf)}
	caption := "Scores " + c.where + "."
	if c.scoring == firstCorrelation {
		caption += " The 95% intervals take the samples as independent and the models as fixed."
		for _, r := range bars.Values {
			lower, upper := fisherInterval(r, c.rows)
			bars.Lower = append(bars.Lower, lower)
			bars.Upper = append(bars.Upper, upper)
		}
	}
	b.Figures = rankedFigure("comparison", bars, caption)
	columns := []TableColumn{names(), numberColumn(label, models, func(m *model) string { return decimal(scoreOf(m)) })}
	b.Tables = []Table{{Caption: "Scores " + c.where + ". Nothing here allows for trying several models.", Columns: append(columns, testColumns(models)...)}}
	return b
}

// fisherInterval is tanh(atanh r ± 1.96/√(n-3)) (Fisher, 1921).
func fisherInterval(r float64, n int) (lower, upper float64) {
	margin := 1.96 / math.Sqrt(float64(n-3))
	return math.Tanh(math.Atanh(r) - margin), math.Tanh(math.Atanh(r) + margin)
}
