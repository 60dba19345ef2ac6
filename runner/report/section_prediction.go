package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/results"
)

// accuracy is one fair measure of how well a model predicts its outcome.
type accuracy struct {
	// where starts a sentence.
	where string
	*results.Predictions
}

// accuracies leave out any from rows that chose the settings.
func (m *model) accuracies() (all []accuracy) {
	if m.fit != nil && m.fit.CV != nil {
		all = append(all, accuracy{"In cross-validation", m.fit.CV.Predictions})
	}
	if m.search != nil && m.search.Nested != nil {
		all = append(all, accuracy{"In nested cross-validation", m.search.Nested.Predictions})
	}
	if m.fit != nil {
		all = append(all, accuracy{"On " + counted(m.data.HeldOut, "held-out sample"), m.fit.HoldoutPredictions})
	}
	for _, e := range m.evaluations {
		all = append(all, accuracy{e.where(), e.Predictions})
	}
	all = slices.DeleteFunc(all, func(a accuracy) bool { return a.Predictions == nil || a.Accuracy == nil })
	for i, a := range all {
		if known := len(a.Truth.Known()); known < len(a.IDs) {
			all[i].where += fmt.Sprintf(" (%s with a known outcome)", integer(known))
		}
	}
	return all
}

func (e evaluation) where() string {
	return fmt.Sprintf("On %s of %s, with %s", counted(len(e.IDs), "sample"), e.Data, series(e.ViewNames()))
}

// outcome names the column that the model predicts, or is "".
func (m *model) outcome() string {
	if m.search != nil {
		return m.search.Outcome
	}
	return m.fit.Outcome
}

// predictionFindings say how well the outcome is predicted, and what other data sets show.
func predictionFindings(m *model) (sentences []string) {
	accuracies := m.accuracies()
	for _, a := range accuracies {
		sentences = append(sentences, fmt.Sprintf("%s, the model predicts %s with %s.", a.where, m.outcome(), a.Words()))
	}
	if m.outcome() != "" && accuracies == nil {
		sentences = append(sentences, fmt.Sprintf("Nothing here says how well the model predicts %s. That takes cv on a fit with stated settings, outer_cv on a search, or a holdout.", m.outcome()))
	}
	for _, t := range m.tests {
		if t.Outcome != nil {
			sentences = append(sentences, fmt.Sprintf("Against chance, the prediction has p = %s (%s).", pValue(t.Outcome.PValue), t.step))
		}
	}
	for _, e := range m.evaluations {
		if test := (test{e.step, e.Test}); test.PValues != nil {
			sentences = append(sentences, fmt.Sprintf("%s, the correlation in dimension 1 is %s. %s", e.where(), decimal(test.Correlations[0]), claim(test)))
		}
		if e.Test.Outcome != nil {
			sentences = append(sentences, fmt.Sprintf("In %s, the prediction has p = %s against chance.", e.Data, pValue(e.Test.Outcome.PValue)))
		}
		for _, view := range e.Predicted {
			if view.Q2 != nil {
				sentences = append(sentences, fmt.Sprintf("In %s, the other views predict %s with a mean Q² of %s.", e.Data, view.Name, decimal(readout.Mean(view.Q2))))
			}
		}
	}
	return sentences
}

func predictionSection(models []*model) section {
	s := section{Title: "Predictions"}
	for _, m := range models {
		for _, a := range m.accuracies() {
			b := block{Title: fmt.Sprintf("%s: %s", m.name(), a.where), Tables: []table{metricsTable(a)}}
			if a.Truth.Labelled() {
				b.Tables = append(b.Tables, confusionTable(a))
			}
			s.Blocks = append(s.Blocks, b)
		}
	}
	return s
}

func metricsTable(a accuracy) table {
	rows := append([]results.ViewAccuracy{{View: "all views", Accuracy: a.Accuracy}}, a.ByView...)
	t := table{
		"Q² is the share of the outcome's variance that is predicted: 0 for the training mean, and 1 at best.",
		[]column{textColumn("Predicted from", rows, func(v results.ViewAccuracy) string { return v.View })},
	}
	if a.Truth.Labelled() {
		t.Caption = fmt.Sprintf("Balanced accuracy is the mean share of each class that is predicted correctly; chance gives %s. "+
			"AUC is the chance that a member of a class gets a higher probability of it than a non-member.", decimal(1/float64(len(a.Learnt()))))
	}
	for _, metric := range readout.MetricsOf(a.Truth) {
		t.Columns = append(t.Columns, numberColumn(results.MetricNames[metric], rows, func(v results.ViewAccuracy) string { return decimal(v.Accuracy[metric]) }))
	}
	return t
}

func confusionTable(a accuracy) table {
	counts := a.Confusion()
	t := table{"Samples by their true class (rows) and their predicted one.", []column{{Header: a.Truth.Name, Cells: a.Truth.Classes}}}
	for predicted, label := range a.Learnt() {
		t.Columns = append(t.Columns, numberColumn(label, lists.Range(len(a.Truth.Classes)), func(truth int) string {
			return integer(int(math.Round(counts.At(truth, predicted))))
		}))
	}
	return t
}

// varianceTable has each view's share for each dimension.
func varianceTable(fit *results.Fit) table {
	t := table{"Share of each preprocessed view's variance that a dimension explains, beyond the earlier ones.", []column{
		textColumn("View", fit.Views, func(v results.FitView) string { return v.Name }),
	}}
	for d := range min(len(fit.Correlations), mostDimensions) {
		t.Columns = append(t.Columns, numberColumn(fmt.Sprint("Dimension ", d+1), fit.Views, func(v results.FitView) string { return decimal(at(v.VarianceExplained, d)) }))
	}
	return t
}
