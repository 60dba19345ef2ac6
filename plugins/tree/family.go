// Package tree is the family of boosted-tree estimators. The trees are grown
// here, in Go: neither XGBoost nor LightGBM is linked.
package tree

import (
	"context"

	"github.com/ccaflow/ccaflow/sdk"
)

// Family returns the tree estimators.
func Family() sdk.Family {
	return sdk.Family{Name: "tree", Estimators: []sdk.Estimator{treeCCA{}}}
}

// Names of parameters.
const (
	backend        = "backend"
	nEstimators    = "n_estimators"
	maxDepth       = "max_depth"
	learningRate   = "learning_rate"
	subsample      = "subsample"
	colsample      = "colsample_bytree"
	minChildWeight = "min_child_weight"
	gaussSeidel    = "gauss_seidel"
)

// The backends.
const (
	xgboost  = "xgboost"
	lightgbm = "lightgbm"
)

// treeCCA minimises the Eckart-Young loss -2 tr(C) + tr(VV) by gradient
// boosting, with an ensemble of trees for each view and component (Chapman, 2026).
type treeCCA struct{}

func (treeCCA) Spec() sdk.Spec {
	share := sdk.Above(0).AtMost(1)
	return sdk.Spec{
		Name:     "TreeCCA",
		Title:    "canonical correlation analysis by gradient-boosted trees",
		Summary:  "Nonlinear CCA by gradient-boosted trees, which finds thresholds and interactions and ranks the features.",
		Citation: "Chapman, J. (2026). TreeCCA: Canonical Correlation Analysis via Gradient-Boosted Trees. arXiv:2607.27027.",
		Params: []sdk.Param{
			{
				Name: backend, Title: "style of tree growth", Type: sdk.String, Default: xgboost, Choices: []string{xgboost, lightgbm},
				Help: "growth style: depth-wise as in XGBoost, or leaf-wise to 31 leaves as in LightGBM; neither library is linked",
			},
			{Name: nEstimators, Title: "number of boosting rounds", Type: sdk.Int, Default: 200, Range: sdk.AtLeast(1), Help: "rounds, each adding a tree for every view and dimension"},
			{Name: maxDepth, Title: "maximum tree depth", Type: sdk.Int, Default: 5, Range: sdk.AtLeast(1), Help: "most splits from root to leaf"},
			{Name: learningRate, Title: "learning rate", Type: sdk.Float, Default: 0.1, Range: sdk.Above(0), Help: "factor on every leaf's value"},
			{Name: subsample, Title: "share of samples per tree", Type: sdk.Float, Default: 0.8, Range: share, Help: "share of the rows that each tree sees"},
			{Name: colsample, Title: "share of features per tree", Type: sdk.Float, Default: 0.8, Range: share, Help: "share of the features that each tree sees"},
			{Name: minChildWeight, Title: "minimum leaf size", Type: sdk.Float, Default: 5.0, Range: sdk.AtLeast(0), Help: "fewest sampled rows on either side of a split"},
			{Name: gaussSeidel, Title: "updating of views in turn", Type: sdk.Bool, Default: true, Help: "recompute the gradient after each view's update, not once a round"},
			sdk.SeedParam,
		},
	}
}

func (e treeCCA) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.PrepareAndFit(ctx, e, req)
}

func (treeCCA) Prepare(ctx context.Context, req sdk.PrepareRequest) (any, error) {
	return newBinned(ctx, req.View)
}

func (treeCCA) FitPrepared(ctx context.Context, req sdk.PreparedRequest) (sdk.Model, error) {
	b, err := newBooster(req)
	if err != nil {
		return nil, err
	}
	if err := b.run(ctx); err != nil {
		return nil, err
	}
	return b.finish()
}
