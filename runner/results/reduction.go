package results

import "gonum.org/v1/gonum/mat"

// Reduction traces a view's new columns, such as principal components, back to its features.
type Reduction struct {
	// Features are those that went into them, and label the rows of both matrices.
	Features []string
	// Components is nil unless pca made the columns.
	Components *mat.Dense
	// Weights is nil unless the model, and all operations after pca, are linear.
	Weights *mat.Dense
}

func (r *Reduction) tables(view string) []File {
	if r == nil || r.Components == nil {
		return nil
	}
	_, count := r.Components.Dims()
	components := Table("components_"+view+".csv", "feature", r.Features, numbered("PC", 1, count), r.Components)
	return append(ViewTable("feature_weights", view, "feature", r.Features, r.Weights), components)
}

// FeatureWeights returns the weights on the user's own features, with those features' names. They are nil if there are none.
func (v FitView) FeatureWeights() (features []string, weights *mat.Dense) {
	if v.Reduction != nil {
		return v.Reduction.Features, v.Reduction.Weights
	}
	return v.Inputs, v.Weights
}
