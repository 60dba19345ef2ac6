package results

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/readout"
)

// Evaluation is a fitted model applied to another data set.
type Evaluation struct {
	// Data names that data set.
	Data string
	IDs  []string
	// Views are those of the model's that it has.
	Views []ScoredView
	// Factors is nil but for a factor model.
	Factors *mat.Dense
	// Test is the holdout test. It has no dimensions if there is but one view.
	Test *Permtest
	// Predictions is nil without an outcome.
	Predictions *Predictions
	Predicted   []PredictedView
	Warnings
}

// ScoredView is one view's scores of new rows. Deviation is nil if the model gives none.
type ScoredView struct {
	Name      string
	Scores    *mat.Dense
	Deviation []float64
}

// Tables are the view's files.
func (v ScoredView) Tables(ids []string) []File {
	return append(ScoreTable("scores", v.Name, ids, v.Scores), DeviationTable("deviation", v.Name, ids, v.Deviation)...)
}

// PredictedView is a view as the others predict it, in its preprocessed units.
type PredictedView struct {
	Name     string
	Features []string
	Values   *mat.Dense
	// Q2 has each feature's, and is nil if the view itself is not there.
	Q2 []float64
}

// Tables are the view's files.
func (v PredictedView) Tables(ids []string) []File {
	files := []File{SampleTable("predicted_"+v.Name+".csv", ids, v.Features, v.Values)}
	if v.Q2 != nil {
		files = append(files, Table("q2_"+v.Name+".csv", "feature", v.Features, []string{"q2"}, mat.NewDense(len(v.Q2), 1, v.Q2)))
	}
	return files
}

// ViewNames lists the views that the data set has.
func (e *Evaluation) ViewNames() (names []string) {
	for _, view := range e.Views {
		names = append(names, view.Name)
	}
	return names
}

// EvaluationJSON is the result.json of an evaluation.
type EvaluationJSON struct {
	Samples int                 `json:"n_samples"`
	Views   []string            `json:"views"`
	Metrics *MetricsJSON        `json:"metrics,omitzero"`
	MeanQ2  map[string]Nullable `json:"mean_q2,omitempty"`
	TestJSON
}

// Files implements [Result].
func (e *Evaluation) Files() []File {
	content := EvaluationJSON{
		Samples: len(e.IDs), Views: e.ViewNames(), Metrics: e.Predictions.metricsJSON(), MeanQ2: map[string]Nullable{}, TestJSON: e.Test.testJSON(),
	}
	files := append(e.Predictions.Tables(""), FactorTable("factors.csv", e.IDs, e.Factors)...)
	for _, view := range e.Views {
		files = append(files, view.Tables(e.IDs)...)
	}
	for _, view := range e.Predicted {
		files = append(files, view.Tables(e.IDs)...)
		if view.Q2 != nil {
			content.MeanQ2[view.Name] = Nullable(readout.Mean(view.Q2))
		}
	}
	return append(files, ResultFile(content, e.Warnings))
}

// Summary implements [Result].
func (e *Evaluation) Summary() []string {
	lines := []string{fmt.Sprintf("%d samples of %s, with %s", len(e.IDs), e.Data, strings.Join(e.ViewNames(), ", "))}
	lines = slices.Concat(lines, e.Predictions.summary("new samples'"), e.Test.findings())
	for _, view := range e.Predicted {
		if view.Q2 != nil {
			lines = append(lines, fmt.Sprintf("%s from the other views: mean Q² %.3f", view.Name, readout.Mean(view.Q2)))
		}
	}
	return lines
}
