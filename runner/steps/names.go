package steps

import (
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/step"
)

// The steps name all that they may write besides result.json, so that a
// clash is refused before any fitting. See [step.Node.Names].

// perView names the table of each kind for each view.
func perView(views []string, kinds ...string) (names []string) {
	for _, view := range views {
		for _, kind := range kinds {
			names = append(names, kind+"_"+view+".csv")
		}
	}
	return names
}

// Names lists the exported views.
func (p *Preprocess) Names(views []string) (names []string) {
	if !p.Export {
		return nil
	}
	for _, view := range views {
		names = append(names, view+".csv")
	}
	return names
}

// Names lists the files of any estimator.
func (*Fit) Names(views []string) []string {
	tables := perView(views, "scores", "holdout_scores", "cv_scores", "loadings", "weights", "directions",
		"importance", "shape", "deviation", "holdout_deviation", "selected", "feature_weights", "components")
	return append(tables, "folds.csv", "model.ccaflow", "cv_predictions.csv", "cv_confusion.csv", "holdout_predictions.csv", "holdout_confusion.csv")
}

// Names lists a search's files and its winner's.
func (*Search) Names(views []string) []string {
	return append(new(Fit).Names(views), "cv_results.csv", "outer_folds.csv")
}

// Names lists the files of any method.
func (*Permtest) Names(views []string) []string {
	names := perView(views, "loadings", "loading_p_values", "loading_q_values", "cross_loadings", "feature_p_values")
	for _, view := range views {
		names = append(names, "null_loadings_"+view+".npy")
	}
	return append(names, "null_correlations.csv", "null_largest.csv")
}

// Names lists the intervals and frequencies.
func (*Bootstrap) Names(views []string) []string {
	return perView(views, "loadings", "loadings_lower", "loadings_upper", "weights_lower", "weights_upper", "selection_frequency")
}

// Names lists the scores and all predictions.
func (*Evaluate) Names(views []string) []string {
	return append(perView(views, "scores", "deviation", "predicted", "q2"), "predictions.csv", "confusion.csv")
}

// Names lists the ranking and the overlaps.
func (*Compare) Names([]string) []string { return []string{"comparison.csv", "overlap.csv"} }

// Names lists the page, its tables and its figures.
func (r *Report) Names([]string) []string {
	names := report.FileNames(lists.Map(r.shown, func(n *step.Node) string { return n.Name }), r.Formats)
	for _, n := range r.shown {
		if isModel(n) {
			names = append(names, report.TableNames(n.Name, n.Source.Data.ViewNames())...)
		}
	}
	return names
}
