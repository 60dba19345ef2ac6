package audit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// claim is something that a study may report, and that is false in a null world.
type claim struct {
	name string
	kind kind
	// read returns the claim's figures, or none if the study does not make it.
	read func(*world, *results) []float64
}

var claims = []claim{
	{"dimension p", pValue, furtherDimensions("test")},
	{"overall p", pValue, overallLink},
	{"view p", pValue, unrelatedViews},
	{"feature p", pValue, unrelatedFeatures},
	{"outcome p", pValue, at("test", "outcome_p_value")},
	{"evaluate p", pValue, furtherDimensions("replicated")},
	{"evaluate outcome p", pValue, at("replicated", "outcome_p_value")},
	{"any association p", pValue, associations("adjusted_p_value", func(_, _ string) bool { return true })},
	{"outcome association p", pValue, associations("p_value", isFirstAndOutcome)},
	{"cv accuracy", excess, accuracy("model", "cv_metrics")},
	{"cv AUC", excess, less(0.5, at("model", "cv_metrics", "auc"))},
	{"cv Q²", excess, at("model", "cv_metrics", "q2")},
	{"held-out accuracy", excess, accuracy("model", "holdout_metrics")},
	{"held-out Q²", excess, at("model", "holdout_metrics", "q2")},
	{"cv concordance", excess, less(0.5, at("model", "cv_metrics", "concordance"))},
	{"held-out concordance", excess, less(0.5, at("model", "holdout_metrics", "concordance"))},
	{"evaluate accuracy", excess, accuracy("replicated", "metrics")},
	{"cv r", excess, testFoldCorrelation},
	{"held-out r", excess, firstCorrelation("model", "holdout_correlations")},
	{"evaluate r", excess, firstCorrelation("replicated", "correlations")},
}

// figure is the one number that stands for a claim in a study, or NaN if the study does not make it.
func (c claim) figure(w *world, r *results) float64 {
	values := slices.DeleteFunc(c.read(w, r), math.IsNaN)
	switch {
	case len(values) == 0:
		return math.NaN()
	case c.kind == pValue:
		return slices.Min(values)
	}
	return stat.Mean(values, nil)
}

type reading = func(*world, *results) []float64

func at(step string, path ...any) reading {
	return func(_ *world, r *results) []float64 { return r.numbers(step, path...) }
}

func less(chance float64, read reading) reading {
	return func(w *world, r *results) []float64 {
		values := read(w, r)
		for i := range values {
			values[i] -= chance
		}
		return values
	}
}

func accuracy(step, key string) reading {
	return func(w *world, r *results) []float64 {
		return less(1/float64(w.classes), at(step, key, "balanced_accuracy"))(w, r)
	}
}

func furtherDimensions(step string) reading {
	return func(w *world, r *results) []float64 {
		values := r.numbers(step, "p_values")
		if w.hasAny("factor") && len(values) > 0 {
			return values[1:]
		}
		return values
	}
}

func overallLink(w *world, r *results) []float64 {
	if w.hasAny("factor") {
		return nil
	}
	return r.numbers("test", "overall_p_value")
}

// unrelatedViews reads the views that no factor loads on.
func unrelatedViews(w *world, r *results) (values []float64) {
	for v, view := range w.views {
		if !w.loads(v, 0) {
			values = append(values, r.numbers("test", "view_p_values", view.name)...)
		}
	}
	return values
}

func unrelatedFeatures(w *world, r *results) (values []float64) {
	for v, view := range w.views {
		for j, line := range r.table("test", "feature_p_values_"+view.name+".csv").lines {
			for _, cell := range line[1:] {
				if !w.loads(v, j) {
					values = append(values, parse(cell))
				}
			}
		}
	}
	return values
}

func isFirstAndOutcome(dimension, column string) bool {
	return dimension == "1" && (column == "outcome" || column == "survival (outcome, event)")
}

// associations reads a column of associations.csv, in the lines that are wanted.
func associations(key string, wanted func(dimension, column string) bool) reading {
	return func(_ *world, r *results) (values []float64) {
		t := r.table("summary", "associations.csv")
		for _, line := range t.lines {
			cell := func(name string) string { return line[slices.Index(t.header, name)] }
			if wanted(cell("dimension"), cell("column")) {
				values = append(values, parse(cell(key)))
			}
		}
		return values
	}
}

func firstCorrelation(step, key string) reading {
	return func(w *world, r *results) []float64 {
		values := r.numbers(step, key)
		// The views do share the ages that nobody knows.
		if w.hasAny("factor", "unknown-age") || len(values) == 0 {
			return nil
		}
		return values[:1]
	}
}

// testFoldCorrelation leaves out the folds that chose a search's winner, which the manual calls optimistic.
func testFoldCorrelation(w *world, r *results) []float64 {
	if w.hasAny("search", "init") {
		return firstCorrelation("model", "outer_correlations")(w, r)
	}
	return firstCorrelation("model", "cv_correlations")(w, r)
}
