package results

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// Search is a comparison of candidates by cross-validation.
type Search struct {
	Estimator       string
	Method, Scoring string
	Rows            []SearchRow
	// Best is the winner's index in Rows.
	Best int
	// Path has the candidate that won each round, and BestParams the winner's values under the searched names.
	Path       []int
	BestParams map[string]any
	// Sequential is set if each round tuned one dimension, and OneSE if fewer features won within a standard error.
	Sequential, OneSE bool
	// Outcome names the column that the model predicts, if any.
	Outcome string
	Folds   Folds
	// Pairs are the winner's mean test correlations.
	Pairs []Pair
	// Rounds is nil without halving. Resource is the parameter that grows, or "" for the rows.
	Rounds   []Round
	Resource string
	// Edges are the parameters whose best value may lie outside the range searched.
	Edges []Edge
	// Nested is nil without outer folds.
	Nested *Nested
	// Fit is the winner fitted to all rows, or nil without refit.
	Fit *Fit
	// Warnings include those of Fit.
	Warnings
}

// Edge is a parameter whose winning value was the "lowest" or "highest" tried.
type Edge struct{ Name, Side string }

func (e Edge) String() string {
	return fmt.Sprintf("the winner has the %s %s that was tried, so a better one may lie beyond; widen the range", e.Side, e.Name)
}

// Round is one round of halving.
type Round struct{ Candidates, Resource int }

// SearchRow is one candidate's scores in one round.
type SearchRow struct {
	// Params are the searched parameters, under their names as written.
	Params map[string]any
	// Test and Train have a score per fold, NaN for a failed fit. Train is nil
	// unless it was asked for.
	Test, Train []float64
	// Correlations are the test correlations per dimension, averaged over folds.
	Correlations []float64
	// Empty is set if the candidate kept no feature in most folds.
	Empty bool
	// Features is the mean number that it kept over all views. It is counted only under OneSE.
	Features float64
	// Candidate is the same in all rounds.
	Candidate, Rank, Round int
}

// Mean is the candidate's mean test score.
func (r SearchRow) Mean() float64 { return stat.Mean(r.Test, nil) }

// Merit is what ranks a candidate. An empty one scores 0, which on noise would beat half of the others.
func (r SearchRow) Merit() float64 {
	if r.Empty && !math.IsNaN(r.Mean()) {
		return math.Inf(-1)
	}
	return r.Mean()
}

// Searched returns the names of the searched parameters, sorted.
func (s *Search) Searched() []string {
	names := map[string]any{}
	for _, row := range s.Rows {
		maps.Copy(names, row.Params)
	}
	return slices.Sorted(maps.Keys(names))
}

// SearchJSON is the result.json of a search. With refit it has the keys of the winner's fit too, unless it has its own of that name.
type SearchJSON struct {
	Estimator  string         `json:"estimator"`
	Method     string         `json:"method"`
	Scoring    string         `json:"scoring"`
	BestParams map[string]any `json:"best_params"`
	BestScore  Nullable       `json:"best_score"`
	BestIndex  int            `json:"best_index"`
	// Candidates and Resources have a value for each round of halving.
	Candidates     []int        `json:"n_candidates,omitzero"`
	Resources      []int        `json:"n_resources,omitzero"`
	CVCorrelations []Nullable   `json:"cv_correlations"`
	CVPairs        []Pair       `json:"cv_pairwise_correlations"`
	CVMetrics      *MetricsJSON `json:"cv_metrics,omitzero"`
	*NestedJSON
	*FitJSON
}

// NestedJSON has the keys that only a search with outer folds writes.
type NestedJSON struct {
	OuterCorrelations []Nullable  `json:"outer_correlations"`
	OuterScore        Nullable    `json:"outer_score"`
	OuterFolds        []OuterFold `json:"outer_folds"`
}

// Files implements [Result].
func (s *Search) Files() []File {
	files := []File{csvFile("cv_results.csv", s.writeScores), s.Folds.file("folds.csv")}
	if s.Fit != nil {
		files = append(files, s.Fit.tables()...)
	}
	if s.Nested != nil {
		files = append(files, s.Nested.Folds.file("outer_folds.csv"))
		files = append(files, s.Nested.Predictions.Tables("cv_")...)
	}
	return append(files, ResultFile(s.searchJSON(), s.Warnings))
}

func (s *Search) searchJSON() SearchJSON {
	best := s.Rows[s.Best]
	content := SearchJSON{
		Estimator: s.Estimator, Method: s.Method, Scoring: s.Scoring,
		BestParams: s.BestParams, BestScore: Nullable(best.Mean()), BestIndex: s.Best,
		CVCorrelations: nullables(best.Correlations), CVPairs: s.Pairs,
	}
	if s.Fit != nil {
		content.FitJSON = s.Fit.fitJSON()
		content.Estimator = s.Fit.Estimator
		if s.Fit.CV != nil {
			content.CVMetrics = s.Fit.CV.Predictions.metricsJSON()
		}
	}
	for _, round := range s.Rounds {
		content.Candidates = append(content.Candidates, round.Candidates)
		content.Resources = append(content.Resources, round.Resource)
	}
	if n := s.Nested; n != nil {
		content.NestedJSON = &NestedJSON{nullables(n.Correlations()), Nullable(n.Score()), n.Winners}
		content.CVPairs = n.Pairs
		content.CVMetrics = cmp.Or(n.Predictions.metricsJSON(), content.CVMetrics)
	}
	return content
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
	k := 0
	for _, row := range s.Rows {
		k = max(k, len(row.Correlations))
	}
	if slices.ContainsFunc(s.Rows[s.Best].Correlations, math.IsNaN) && s.Outcome != "" {
		k = 0 // There is only one view.
	}
	w.text(numbered("mean_test_correlation_dim", 1, k)...)
	if s.Rounds != nil {
		w.text("iter", "n_resources")
	}
	if s.Sequential {
		w.text("dimension")
	}
	if s.OneSE {
		w.text("mean_n_features")
	}
	w.endRow()

	for _, row := range s.Rows {
		w.text(compact(row.Params))
		for _, name := range searched {
			switch value, ok := row.Params[name]; {
			case !ok:
				w.text("")
			case math.IsNaN(Number(value)):
				w.text(FormatValue(value))
			default:
				w.numbers(Number(value))
			}
		}
		w.numbers(withMeanAndDeviation(row.Test)...)
		w.numbers(float64(row.Rank))
		w.numbers(withMeanAndDeviation(row.Train)...)
		correlations := row.Correlations[:min(k, len(row.Correlations))]
		w.numbers(correlations...)
		w.text(make([]string, k-len(correlations))...)
		if s.Rounds != nil {
			w.numbers(float64(row.Round), float64(s.Rounds[row.Round].Resource))
		}
		if s.Sequential {
			w.numbers(float64(row.Round + 1))
		}
		if s.OneSE {
			w.numbers(row.Features)
		}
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

// Summary implements [Result].
func (s *Search) Summary() []string {
	best := s.Rows[s.Best]
	lines := []string{
		fmt.Sprintf("%s, best of %d: %s (score %.4f)", s.Estimator, s.Candidates(), FormatParams(s.BestParams), best.Mean()),
	}
	lines = append(lines, correlationLines("test-fold correlations", best.Correlations)...)
	lines = append(lines, lists.Map(s.Edges, Edge.String)...)
	if s.Nested != nil {
		lines = append(lines, correlationLines("nested correlations", s.Nested.Correlations())...)
		lines = append(lines, s.Nested.Predictions.summary("nested")...)
	}
	var heldOut []string
	if s.Fit != nil {
		heldOut = s.Fit.HoldoutPredictions.summary("held-out")
	}
	if s.Outcome != "" && s.Nested == nil && heldOut == nil {
		return append(lines, NoAccuracy)
	}
	return append(lines, heldOut...)
}

// NoAccuracy says why a search with an outcome may have no metrics.
const NoAccuracy = "the winner's score is optimistic; for its accuracy, add outer_cv or a holdout"

// Candidates counts those that entered the search.
func (s *Search) Candidates() int {
	if later := slices.IndexFunc(s.Rows, func(row SearchRow) bool { return row.Round > 0 }); later >= 0 {
		return later
	}
	return len(s.Rows)
}
