package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
)

// accuracy is one fair measure of how well a model predicts its outcome.
type accuracy struct {
	// name ends a file's, and where starts a sentence.
	name, where string
	nameOf      func(row int) string
	*results.Predictions
}

// accuracies leave out any from rows that chose the settings.
func (m *model) accuracies() (all []accuracy) {
	if m.fit != nil && m.fit.CV != nil {
		all = append(all, accuracy{"cv", "In cross-validation", m.testedName(m.fit.CV.Predictions), m.fit.CV.Predictions})
	}
	if m.search != nil && m.search.Nested != nil {
		all = append(all, accuracy{"nested", "In nested cross-validation", m.testedName(m.search.Nested.Predictions), m.search.Nested.Predictions})
	}
	if m.fit != nil {
		nameOf := func(row int) string { return m.data.nameOf(m.data.Samples + row) }
		all = append(all, accuracy{"holdout", "On " + counted(m.data.HeldOut, "held-out sample"), nameOf, m.fit.HoldoutPredictions})
	}
	for _, e := range m.evaluations {
		all = append(all, accuracy{e.step, e.where(), e.cohort.nameOf, e.Predictions})
	}
	all = slices.DeleteFunc(all, func(a accuracy) bool { return a.Predictions == nil || a.Accuracy == nil })
	for i, a := range all {
		if known := len(a.Truth.Known()); known < len(a.IDs) {
			all[i].where += fmt.Sprintf(" (%s with a known outcome)", integer(known))
		}
	}
	return all
}

// fairestAccuracy is the last on the model's own data set, or else the first on another. It is nil without any.
func (m *model) fairestAccuracy() *accuracy {
	all := m.accuracies()
	if len(all) == 0 {
		return nil
	}
	return &all[max(len(slices.DeleteFunc(slices.Clone(all), m.elsewhere))-1, 0)]
}

// elsewhere reports whether an accuracy is that of another data set.
func (m *model) elsewhere(a accuracy) bool {
	return slices.ContainsFunc(m.evaluations, func(e evaluation) bool { return e.Predictions == a.Predictions })
}

// sentence states the accuracy, without judging it.
func (a accuracy) sentence(outcome string) string {
	return fmt.Sprintf("%s, the predictions of %s have %s.", a.where, outcome, a.Words())
}

func (m *model) testedName(p *results.Predictions) func(row int) string {
	return func(row int) string { return m.data.nameOf(p.Rows[row]) }
}

func (e evaluation) where() string {
	views := theViews(e.ViewNames())
	if slices.ContainsFunc(e.Views, func(v results.ScoredView) bool { return math.IsNaN(mat.Sum(v.Scores)) }) {
		views = "whichever of " + views + " each has"
	}
	return fmt.Sprintf("On %s of the data set %s, using %s", counted(len(e.IDs), "sample"), quoted(e.Data), views)
}

// outcome names the column that the model predicts, or is "".
func (m *model) outcome() string {
	if m.search != nil {
		return m.search.Outcome
	}
	return m.fit.Outcome
}

// predictionFindings say how well the outcome is predicted in the model's own data set.
func predictionFindings(m *model) (sentences []string) {
	accuracies := m.accuracies()
	for _, a := range accuracies {
		if !m.elsewhere(a) {
			sentences = append(sentences, a.sentence(m.outcome()))
		}
	}
	if m.outcome() != "" && len(accuracies) == 0 {
		sentences = append(sentences, fmt.Sprintf("The model has no test predictions of %s to show. They take cv on a fit with stated settings, outer_cv on a search, or a holdout.", m.outcome()))
	}
	for _, t := range m.tests {
		if t.Outcome != nil {
			sentences = append(sentences, fmt.Sprintf("%s, the prediction has p = %s.", m.header("Against chance", t), pValue(t.Outcome.PValue)))
		}
	}
	return sentences
}

// evaluationFindings say what another data set shows. Only the first sentence names it.
func evaluationFindings(m *model, e evaluation) (sentences []string) {
	for _, a := range m.accuracies() {
		if a.Predictions == e.Predictions {
			sentences = append(sentences, a.sentence(m.outcome()))
		}
	}
	say := func(format string, args ...any) {
		where := "There"
		if sentences == nil {
			where = e.where()
		}
		sentences = append(sentences, where+", "+fmt.Sprintf(format, args...))
	}
	if e.Test.Outcome != nil {
		say("the prediction has p = %s against chance.", pValue(e.Test.Outcome.PValue))
	}
	if e.Test.PValues != nil {
		say("the correlation in dimension 1 is %s. %s", decimal(e.Test.Correlations[0]), claim(test{e.step, e.Test}))
	}
	for _, view := range e.Predicted {
		if view.Q2 != nil {
			say("the other views predict the view %s with a mean Q² of %s.", quoted(view.Name), decimal(readout.Mean(view.Q2)))
		}
	}
	return sentences
}

func predictionBlocks(m *model, points int) (blocks []block) {
	for _, a := range m.accuracies() {
		b := block{Title: fmt.Sprintf("%s: the prediction of %s", a.where, m.outcome()), Tables: []Table{metricsTable(a)}}
		switch {
		case a.Truth.Labelled():
			b.Tables = append(b.Tables, confusionTable(a))
			b.Figures = []*Figure{rocFigure(m.name()+"_roc_"+a.name, a)}
		case a.Truth.IsSurvival():
			b.Figures = []*Figure{survivalFigure(m.name()+"_survival_"+a.name, a)}
		default:
			b.Figures = []*Figure{predictedFigure(m.name()+"_predicted_"+a.name, a, points)}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// rocFigure has a curve for each class against the rest. Of two classes, one says it all.
func rocFigure(name string, a accuracy) *Figure {
	const mostPoints = 300
	known := a.Truth.Known()
	classes := slices.DeleteFunc(inNaturalOrder(a.Learnt()), func(class int) bool {
		return a.Truth.Counts()[class] == 0 || a.Truth.Counts()[class] == len(known)
	})
	caption := "ROC curves of each class against the rest."
	switch {
	case len(a.Learnt()) == 2 && len(classes) == 2:
		classes = classes[1:]
	case len(classes) > chart.MostLabels:
		classes = classes[:chart.MostLabels]
		caption += fmt.Sprintf(" Only the first %d classes are drawn.", chart.MostLabels)
	}
	lines := chart.Lines{XLabel: "1 − specificity", YLabel: "Sensitivity", Curves: []chart.Curve{{X: []float64{0, 1}, Y: []float64{0, 1}}}, Fractions: true}
	for _, class := range classes {
		probabilities := lists.Map(known, func(row int) float64 { return a.Values.At(row, class) })
		members := lists.Map(known, func(row int) bool { return int(a.Truth.Values[row]) == class })
		stat.SortWeightedLabeled(probabilities, members, nil)
		sensitivity, falsePositives, _ := stat.ROC(nil, probabilities, members, nil)
		drawn := evenlySpaced(len(sensitivity), mostPoints)
		lines.Curves = append(lines.Curves, chart.Curve{
			Name: fmt.Sprintf("%s, AUC %s", a.Truth.Classes[class], decimal(integrate.Trapezoidal(falsePositives, sensitivity))),
			X:    lists.Pick(falsePositives, drawn), Y: lists.Pick(sensitivity, drawn),
		})
	}
	return &Figure{Name: name, Chart: lines, Caption: caption}
}

// evenlySpaced picks at most so many of two or more indices, with both ends.
func evenlySpaced(n, most int) []int {
	count := min(n, most)
	return lists.Map(lists.Range(count), func(i int) int { return i * (n - 1) / (count - 1) })
}

func predictedFigure(name string, a accuracy, points int) *Figure {
	x, y := a.Truth.Values, mat.Col(nil, 0, a.Values)
	rows := thin(a.Truth.Known(), x, y, points)
	plot := chart.Scatter{XLabel: a.Truth.Name, YLabel: "Prediction", X: lists.Pick(x, rows), Y: lists.Pick(y, rows), Hints: lists.Map(rows, a.nameOf)}
	return &Figure{Name: name, Chart: plot, Caption: "Predicted against true values." + thinningNote(len(rows), len(a.Truth.Known()))}
}

func metricsTable(a accuracy) Table {
	rows := a.ByView
	if len(rows) != 1 {
		rows = append([]results.ViewAccuracy{{View: "each sample's views", Accuracy: a.Accuracy}}, rows...)
	}
	t := Table{Columns: []TableColumn{textColumn("Predicted from", rows, func(v results.ViewAccuracy) string { return v.View })}}
	if a.Truth.Labelled() {
		t.Caption = fmt.Sprintf("Chance gives a balanced accuracy of %s.", decimal(1/float64(len(a.Learnt()))))
	}
	if a.Truth.IsSurvival() {
		t.Caption = fmt.Sprintf("Chance gives a concordance of 0.5. These samples have %s.", counted(a.Truth.EventCount(), "event"))
	}
	if absent := a.AbsentWords(); absent != "" {
		t.Caption += fmt.Sprintf(" Here %s, so the figures concern only the other classes.", absent)
	}
	for _, metric := range readout.MetricsOf(a.Truth) {
		t.Columns = append(t.Columns, numberColumn(capitalised(results.MetricNames[metric]), rows, func(v results.ViewAccuracy) string { return decimal(v.Accuracy[metric]) }))
		t.Columns = append(t.Columns, intervalColumns(a, metric, len(rows))...)
	}
	return t
}

func confusionTable(a accuracy) Table {
	counts, rows := a.Confusion(), inNaturalOrder(a.Truth.Classes)
	t := Table{
		Caption: "Samples by their true class (rows) and their predicted one.",
		Columns: []TableColumn{{Header: a.Truth.Name, Cells: lists.Pick(a.Truth.Classes, rows)}},
	}
	for _, predicted := range inNaturalOrder(a.Learnt()) {
		t.Columns = append(t.Columns, numberColumn(a.Learnt()[predicted], rows, func(truth int) string {
			return integer(int(math.Round(counts.At(truth, predicted))))
		}))
	}
	return t
}
