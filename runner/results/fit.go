package results

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Fit is a model fitted to all training rows.
type Fit struct {
	Estimator string
	// Params are resolved: every parameter is there, with a list if it is per-view.
	Params map[string]any
	// IDs label the rows of the scores, and HoldoutIDs those of the held-out scores.
	IDs, HoldoutIDs []string
	// Complete counts the rows that have all views, if the estimator was trained on those alone. Otherwise it is 0.
	Complete int
	Views    []FitView
	// Correlations have one value per dimension, averaged over pairs of views. With one view they are NaN.
	// HoldoutCorrelations is nil without a holdout of two or more views.
	Correlations, HoldoutCorrelations []float64
	Pairs                             []Pair
	// CovarianceShares has a value per dimension, and is nil but for a linear model of two views.
	CovarianceShares []float64
	// Factors and HoldoutFactors are a factor model's joint ones, from all of a row's views.
	Factors, HoldoutFactors *mat.Dense
	// Outcome names the column that the model predicts, if any. HoldoutPredictions needs that and a holdout.
	Outcome            string
	HoldoutPredictions *Predictions
	// CV is nil unless the fit was cross-validated.
	CV *CrossValidation
	// Artefacts are also among the warnings.
	Artefacts []Artefact
	// Sparse is set if a zero weight means that a feature was left out.
	Sparse bool
	// Objective is nil if the estimator has none.
	Objective  *float64
	Converged  bool
	Iterations int
	// Model is the content of model.ccaflow, or nil if the estimator cannot save.
	Model []byte
	Warnings
}

// FitView is one view's part of a [Fit]. Matrices have a column per dimension,
// and are nil where the model has no such thing.
type FitView struct {
	Name string
	// Features are the user's own, and label the rows of Loadings.
	Features []string
	// Inputs are what the recipe gave the estimator, and label the rows of Weights, Directions and Importance.
	Inputs []string

	// CVScores come from the fold that left each row out. A row without a score has NaN.
	Scores, HoldoutScores, CVScores *mat.Dense
	Loadings, Weights               *mat.Dense
	Directions, Importance          *mat.Dense
	Shapes                          *Shapes
	// Partial is nil for a model that has weights or shapes, and if no feature leads.
	Partial *PartialDependence
	// Reduction is nil unless the recipe makes new columns.
	Reduction *Reduction
	// Deviation and HoldoutDeviation go with the scores.
	Deviation, HoldoutDeviation []float64
	// VarianceExplained is each dimension's share of the preprocessed view's.
	VarianceExplained []float64
	// Shares are those of its variance that a factor model's joint factors explain, each and all together.
	Shares     []float64
	TotalShare float64
}

// ScoresHoldout reports whether every view has held-out scores.
func (f *Fit) ScoresHoldout() bool {
	return !slices.ContainsFunc(f.Views, func(v FitView) bool { return v.HoldoutScores == nil })
}

// Linear reports whether the model has weights.
func (f *Fit) Linear() bool { return f.Views[0].Weights != nil }

// storedSize estimates the bytes of the fit's encoding, from above.
func (f *Fit) storedSize() int {
	const fixed, perLabel = 4096, 64
	size := fixed + len(f.Model) + perLabel*(len(f.IDs)+len(f.HoldoutIDs))
	for _, v := range f.Views {
		size += perLabel * (len(v.Features) + len(v.Inputs))
		matrices := []*mat.Dense{v.Scores, v.HoldoutScores, v.CVScores, v.Loadings, v.Weights, v.Directions, v.Importance}
		if v.Shapes != nil {
			matrices = append(matrices, v.Shapes.X, v.Shapes.Values)
		}
		for _, x := range matrices {
			if x != nil {
				size += 8 * len(x.RawMatrix().Data)
			}
		}
	}
	return size
}

// NoWeights answers whoever looks for a nonlinear model's weights.
const NoWeights = "A nonlinear model has no weights. Read shape_<view>.csv (additive models), partial_dependence_<view>.csv (others), importance_<view>.csv (trees) or loadings_<view>.csv."

// Pair holds the correlations of two views.
type Pair struct {
	Views        [2]string `json:"views"`
	Correlations []float64 `json:"correlations"`
	// Samples counts the training rows that have both. It is 0 unless some rows lack a view.
	Samples int `json:"n_samples,omitzero"`
}

// NamePairs names the correlations of the pairs of views (0, 1), (0, 2), ... (1, 2) and so on, and leaves out a pair that has none. Nil stays nil.
func NamePairs(views []string, correlations [][]float64) (pairs []Pair) {
	for i := 0; i < len(views) && len(correlations) > 0; i++ {
		for _, later := range views[i+1:] {
			if !slices.ContainsFunc(correlations[0], math.IsNaN) {
				pairs = append(pairs, Pair{Views: [2]string{views[i], later}, Correlations: correlations[0]})
			}
			correlations = correlations[1:]
		}
	}
	return pairs
}

// FitJSON is the result.json of a fit. Its maps, but for Params, are by view.
type FitJSON struct {
	Estimator           string                `json:"estimator"`
	Params              map[string]any        `json:"params"`
	Samples             int                   `json:"n_samples"`
	Complete            int                   `json:"n_complete,omitzero"`
	Correlations        []Nullable            `json:"correlations"`
	Pairs               []Pair                `json:"pairwise_correlations"`
	HoldoutCorrelations []float64             `json:"holdout_correlations"`
	CovarianceShares    []Nullable            `json:"covariance_share,omitzero"`
	VarianceExplained   map[string][]Nullable `json:"variance_explained"`
	Objective           *float64              `json:"objective"`
	Converged           bool                  `json:"converged"`
	Iterations          int                   `json:"n_iter"`
	Outcome             string                `json:"outcome,omitzero"`
	HoldoutMetrics      *MetricsJSON          `json:"holdout_metrics,omitzero"`
	Artefacts           []Artefact            `json:"artefacts,omitzero"`
	Nonzero             map[string][]int      `json:"n_nonzero,omitempty"`
	ShapeUnits          map[string]string     `json:"shape_units,omitempty"`
	// Weights is [NoWeights] for a nonlinear model.
	Weights string `json:"weights,omitzero"`
	*FactorsJSON
	*CrossValidationJSON
}

// CrossValidationJSON has the keys that only a cross-validated model writes.
type CrossValidationJSON struct {
	CVCorrelations []Nullable   `json:"cv_correlations"`
	CVPairs        []Pair       `json:"cv_pairwise_correlations"`
	CVMetrics      *MetricsJSON `json:"cv_metrics,omitzero"`
}

// Files implements [Result].
func (f *Fit) Files() []File {
	return append(f.tables(), ResultFile(f.fitJSON(), f.Warnings))
}

func (f *Fit) fitJSON() *FitJSON {
	content := &FitJSON{
		Estimator: f.Estimator, Params: f.Params, Samples: len(f.IDs), Complete: f.Complete,
		Correlations: nullables(f.Correlations), Pairs: f.Pairs, HoldoutCorrelations: f.HoldoutCorrelations,
		CovarianceShares: nullables(f.CovarianceShares), Objective: f.Objective, Converged: f.Converged, Iterations: f.Iterations,
		Outcome: f.Outcome, HoldoutMetrics: f.HoldoutPredictions.metricsJSON(), Artefacts: f.Artefacts, FactorsJSON: f.factorsJSON(),
		VarianceExplained: map[string][]Nullable{}, Nonzero: map[string][]int{}, ShapeUnits: map[string]string{},
	}
	for _, v := range f.Views {
		content.VarianceExplained[v.Name] = nullables(v.VarianceExplained)
		if f.Sparse {
			content.Nonzero[v.Name] = v.Kept()
		}
		if v.Shapes != nil && f.Views[0].Shapes != nil {
			content.ShapeUnits[v.Name] = v.Shapes.Units()
		}
		if v.Partial != nil {
			content.ShapeUnits[v.Name] = v.Partial.Units()
		}
	}
	if f.CV != nil {
		content.CrossValidationJSON = &CrossValidationJSON{nullables(f.CV.Correlations), f.CV.Pairs, f.CV.Predictions.metricsJSON()}
	}
	if !f.Linear() {
		content.Weights = NoWeights
	}
	return content
}

func (f *Fit) tables() []File {
	var files []File
	for _, v := range f.Views {
		files = slices.Concat(files,
			ScoreTable("scores", v.Name, f.IDs, v.Scores),
			ScoreTable("holdout_scores", v.Name, f.HoldoutIDs, v.HoldoutScores),
			ScoreTable("cv_scores", v.Name, f.IDs, v.CVScores),
			ViewTable("loadings", v.Name, "feature", v.Features, v.Loadings),
			ViewTable("weights", v.Name, "feature", v.Inputs, v.Weights),
			ViewTable("directions", v.Name, "feature", v.Inputs, v.Directions),
			ViewTable("importance", v.Name, "feature", v.Inputs, v.Importance),
			v.Reduction.tables(v.Name),
			v.shapeTable(),
			v.Partial.tables(v.Name),
			DeviationTable("deviation", v.Name, f.IDs, v.Deviation),
			DeviationTable("holdout_deviation", v.Name, f.HoldoutIDs, v.HoldoutDeviation),
		)
		if f.Sparse {
			files = append(files, v.selectedTable()...)
		}
	}
	files = slices.Concat(files, FactorTable("factors.csv", f.IDs, f.Factors), FactorTable("holdout_factors.csv", f.HoldoutIDs, f.HoldoutFactors))
	if f.CV != nil {
		files = append(files, f.CV.Folds.file("folds.csv"))
		files = append(files, f.CV.Predictions.Tables("cv_")...)
	}
	files = append(files, f.HoldoutPredictions.Tables("holdout_")...)
	if f.Model != nil {
		files = append(files, BytesFile("model.ccaflow", f.Model))
	}
	return files
}

// Summary implements [Result].
func (f *Fit) Summary() []string {
	lines := []string{fmt.Sprintf("%s on %d samples", f.Estimator, len(f.IDs))}
	if f.Complete > 0 {
		lines[0] += fmt.Sprintf("; it is nonlinear, so it was trained on the %d that have all views", f.Complete)
	}
	lines = append(lines, correlationLines("training correlations", f.Correlations)...)
	if f.CV != nil {
		lines = append(lines, correlationLines("test-fold correlations", f.CV.Correlations)...)
	}
	lines = append(lines, correlationLines("held-out correlations", f.HoldoutCorrelations)...)
	if f.CV != nil {
		lines = append(lines, f.CV.Predictions.summary("cross-validated")...)
	}
	lines = append(lines, f.HoldoutPredictions.summary("held-out")...)
	lines = append(lines, f.factorSummary()...)
	if f.Sparse {
		for _, v := range f.Views {
			lines = append(lines, v.selectionSummary()...)
		}
	}
	return lines
}

// correlationLines has none if there are no correlations, as with one view.
func correlationLines(name string, correlations []float64) []string {
	if len(correlations) == 0 || math.IsNaN(correlations[0]) {
		return nil
	}
	return []string{Line(name, "%.4f", correlations)}
}
