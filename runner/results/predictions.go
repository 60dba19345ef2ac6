package results

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
)

// Predictions are a model's, of the outcome of rows that it has not seen.
type Predictions struct {
	IDs []string
	// Rows, after cross-validation, are their places among the training rows. Random splits may leave some untested.
	Rows []int
	readout.Predictions
	// Accuracy is from all the views that the rows have, and ByView from each alone. Both are nil if no truth is known.
	Accuracy readout.Metrics
	ByView   []ViewAccuracy
	// Intervals are those of Accuracy, for held-out and new rows. ByBlocks is set if related rows were resampled together.
	Intervals readout.Intervals
	ByBlocks  bool
}

// ViewAccuracy is how well one view predicts the outcome.
type ViewAccuracy struct {
	View     string
	Accuracy readout.Metrics
}

// Tables are predictions.csv and, for known labels, confusion.csv, with a prefix to their names. p may be nil.
func (p *Predictions) Tables(prefix string) []File {
	if p == nil {
		return nil
	}
	files := []File{csvFile(prefix+"predictions.csv", p.write)}
	if p.Truth.Labelled() && p.Accuracy != nil {
		files = append(files, Table(prefix+"confusion.csv", "truth", p.Truth.Classes, p.Learnt(), p.Confusion()))
	}
	return files
}

// Learnt are the classes that can be predicted.
func (p *Predictions) Learnt() []string {
	return p.Truth.Classes[:min(len(p.Truth.Classes), p.Values.RawMatrix().Cols)]
}

// Absent are the classes that can be predicted, but that no row is known to have. The metrics say nothing of them.
func (p *Predictions) Absent() (classes []string) {
	if p.Accuracy == nil || !p.Truth.Labelled() {
		return nil
	}
	counts := p.Truth.Counts()
	for class, label := range p.Learnt() {
		if counts[class] == 0 {
			classes = append(classes, label)
		}
	}
	return classes
}

// AbsentWords names them as in `no sample has stage "3" or "4"`, or is empty.
func (p *Predictions) AbsentWords() string {
	if p.Absent() == nil {
		return ""
	}
	return fmt.Sprintf("no sample has %s %s", p.Truth.Name, english.WordSeries(lists.Map(p.Absent(), strconv.Quote), "or"))
}

// writeRisks gives any known survival as a time, and 1 or 0 for the event.
func (p *Predictions) writeRisks(w *csvWriter) {
	w.text("id", "risk")
	if p.Accuracy != nil {
		w.text("time", "event")
	}
	w.endRow()
	for row, id := range p.IDs {
		w.text(id)
		w.numbers(p.Values.At(row, 0))
		switch {
		case p.Accuracy == nil:
		case math.IsNaN(p.Truth.Values[row]):
			w.text("", "")
		default:
			w.numbers(p.Truth.Values[row], float64(p.Truth.Events[row]))
		}
		w.endRow()
	}
}

func (p *Predictions) write(w *csvWriter) {
	if p.Truth.IsSurvival() {
		p.writeRisks(w)
		return
	}
	outcome := func(value float64) {
		switch {
		case math.IsNaN(value):
			w.text("")
		case p.Truth.Labelled():
			w.text(p.Truth.Classes[int(value)])
		default:
			w.numbers(value)
		}
	}
	w.text("id", "prediction")
	if p.Accuracy != nil {
		w.text("truth")
	}
	for _, class := range p.Learnt() {
		w.text("p_" + class)
	}
	w.endRow()
	for row, id := range p.IDs {
		values := p.Values.RawRowView(row)
		w.text(id)
		if p.Truth.Labelled() {
			outcome(float64(p.Class(row)))
		} else {
			outcome(values[0])
		}
		if p.Accuracy != nil {
			outcome(p.Truth.Values[row])
		}
		w.numbers(values[:len(p.Learnt())]...)
		w.endRow()
	}
}

// MetricsJSON has those metrics that suit the outcome. ByView has the same for each view alone, and Intervals the two ends of each.
type MetricsJSON struct {
	AUC              *Nullable               `json:"auc,omitzero"`
	BalancedAccuracy *Nullable               `json:"balanced_accuracy,omitzero"`
	ByView           map[string]*MetricsJSON `json:"by_view,omitzero"`
	Concordance      *Nullable               `json:"concordance,omitzero"`
	Intervals        map[string][]float64    `json:"intervals,omitempty"`
	Q2               *Nullable               `json:"q2,omitzero"`
}

// metricsJSON is nil if there are no predictions, or no truth to compare them with.
func (p *Predictions) metricsJSON() *MetricsJSON {
	if p == nil || p.Accuracy == nil {
		return nil
	}
	content := metricsJSON(p.Accuracy)
	content.ByView = map[string]*MetricsJSON{}
	for _, view := range p.ByView {
		content.ByView[view.View] = metricsJSON(view.Accuracy)
	}
	content.Intervals = map[string][]float64{}
	for name, ends := range p.Intervals {
		content.Intervals[name] = ends[:]
	}
	return content
}

func metricsJSON(metrics readout.Metrics) *MetricsJSON {
	value := func(name string) *Nullable {
		v, suits := metrics[name]
		if !suits {
			return nil
		}
		return new(Nullable(v))
	}
	return &MetricsJSON{AUC: value(readout.AUC), BalancedAccuracy: value(readout.BalancedAccuracy), Concordance: value(readout.Concordance), Q2: value(readout.Q2)}
}

// MetricNames are for readers.
var MetricNames = map[string]string{readout.BalancedAccuracy: "balanced accuracy", readout.AUC: "AUC", readout.Q2: "Q²", readout.Concordance: "concordance"}

// Words gives the metrics as "balanced accuracy 0.912, AUC 0.985", each with any interval, and names any absent classes.
func (p *Predictions) Words() string {
	if math.IsNaN(p.Accuracy[readout.Concordance]) {
		return "an undefined concordance, as no sample outlasts another's event"
	}
	var parts []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(p.Accuracy))) {
		if value := p.Accuracy[name]; !math.IsNaN(value) {
			parts = append(parts, fmt.Sprintf("%s %.3f%s", MetricNames[name], value, p.intervalWords(name)))
		}
	}
	words := strings.Join(parts, ", ")
	if absent := p.AbsentWords(); absent != "" {
		words += " (but " + absent + ")"
	}
	return words
}

func (p *Predictions) intervalWords(metric string) string {
	ends, known := p.Intervals[metric]
	if !known {
		return ""
	}
	return fmt.Sprintf(" (95%% CI %.3f to %.3f)", ends[0], ends[1])
}

// summary is a line if there are metrics.
func (p *Predictions) summary(kind string) []string {
	if p == nil || p.Accuracy == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s prediction of %s: %s", kind, p.Truth.Name, p.Words())}
}
