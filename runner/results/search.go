package results

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
)

// Search is a comparison of candidates by cross-validation.
type Search struct {
	Estimator string
	Method    string
	Rows      []SearchRow
	// Best is the winner's index in Rows.
	Best int
	// IDs are the training samples, and Folds the test fold of each.
	IDs   []string
	Folds []int
	// Fit is the winner fitted to all rows, or nil without refit.
	Fit *Fit
	// Warnings include those of Fit.
	Warnings
}

// SearchRow is one candidate's scores.
type SearchRow struct {
	// Params are the searched parameters, under their names as written.
	Params map[string]any
	// Test and Train have a score per fold, NaN for a failed fit. Train is nil
	// unless it was asked for.
	Test, Train []float64
	// Correlations are the test correlations per dimension, averaged over folds.
	Correlations []float64
	Rank         int
}

// Mean is the candidate's mean test score.
func (r SearchRow) Mean() float64 { return stat.Mean(r.Test, nil) }

// Searched returns the names of the searched parameters, sorted.
func (s *Search) Searched() []string {
	names := map[string]any{}
	for _, row := range s.Rows {
		maps.Copy(names, row.Params)
	}
	return slices.Sorted(maps.Keys(names))
}

// Files implements [Result].
func (s *Search) Files() []File {
	content := object{"estimator": s.Estimator}
	files := []File{csvFile("cv_results.csv", s.writeScores), csvFile("folds.csv", s.writeFolds)}
	if s.Fit != nil {
		content = s.Fit.object()
		files = append(files, s.Fit.tables()...)
	}
	best := s.Rows[s.Best]
	maps.Copy(content, object{
		"method":          s.Method,
		"best_params":     best.Params,
		"best_score":      number(best.Mean()),
		"best_index":      s.Best,
		"cv_correlations": numbers(best.Correlations),
	})
	return append(files, resultFile(content, s.Warnings))
}

func (s *Search) writeScores(w *csvWriter) {
	searched, first := s.Searched(), s.Rows[0]
	w.text("params")
	for _, name := range searched {
		w.text("param_" + name)
	}
	w.text(scoreHeaders("test", len(first.Test))...)
	w.text("rank_test_score")
	w.text(scoreHeaders("train", len(first.Train))...)
	w.endRow()

	for _, row := range s.Rows {
		w.text(compact(row.Params))
		for _, name := range searched {
			if value, ok := row.Params[name]; ok {
				w.text(FormatValue(value))
			} else {
				w.text("")
			}
		}
		w.numbers(withMeanAndDeviation(row.Test)...)
		w.numbers(float64(row.Rank))
		w.numbers(withMeanAndDeviation(row.Train)...)
		w.endRow()
	}
}

func scoreHeaders(kind string, folds int) []string {
	if folds == 0 {
		return nil
	}
	var headers []string
	for _, prefix := range append(numbered("split", 0, folds), "mean", "std") {
		headers = append(headers, prefix+"_"+kind+"_score")
	}
	return headers
}

func withMeanAndDeviation(scores []float64) []float64 {
	if len(scores) == 0 {
		return nil
	}
	return append(slices.Clone(scores), stat.Mean(scores, nil), stat.PopStdDev(scores, nil))
}

func (s *Search) writeFolds(w *csvWriter) {
	w.text("id", "fold")
	w.endRow()
	for i, id := range s.IDs {
		w.text(id, strconv.Itoa(s.Folds[i]))
		w.endRow()
	}
}

// Summary implements [Result].
func (s *Search) Summary() []string {
	best := s.Rows[s.Best]
	return []string{
		fmt.Sprintf("%s, best of %d: %s (score %.4f)", s.Estimator, len(s.Rows), FormatParams(best.Params), best.Mean()),
		line("test-fold correlations", "%.4f", best.Correlations),
	}
}
