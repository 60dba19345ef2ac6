// Package sparse is the family of estimators that choose a few features: three
// on the Eckart-Young loss, and nine that alternate between views and deflate.
//
// Zeros are exact, constant columns get weight 0 and ties go to the lowest
// index. No problem here is convex, so each method includes its start.
package sparse

import (
	"slices"

	"github.com/ccaflow/ccaflow/sdk"
)

// Family returns the sparse estimators.
func Family() sdk.Family {
	return sdk.Family{Name: "sparse", Estimators: slices.Concat(eyEstimators(), alternatingEstimators(), []sdk.Estimator{diablo{}, rgcca{}})}
}

// Names of parameters that several estimators take.
const (
	alpha   = "alpha"
	l1Ratio = "l1_ratio"
	maxIter = "max_iter"
	tol     = "tol"
)

func alphaParam(fallback float64) sdk.Param {
	return sdk.Param{
		Name: alpha, Title: "penalty", Type: sdk.Float, Default: fallback, PerView: true, Range: sdk.AtLeast(0),
		Help: "strength of the penalty; standardize first if it is above 0",
	}
}

func l1RatioParam(fallback float64) sdk.Param {
	return sdk.Param{
		Name: l1Ratio, Title: "lasso share of the penalty", Type: sdk.Float, Default: fallback, PerView: true, Range: sdk.AtLeast(0).AtMost(1),
		Help: "share of the penalty that removes features (1 is the lasso, 0 is ridge)",
	}
}

func maxIterParam(fallback int, help string) sdk.Param {
	return sdk.Param{Name: maxIter, Title: "limit on iterations", Type: sdk.Int, Default: fallback, Range: sdk.AtLeast(1), Help: help}
}

func tolParam(help string) sdk.Param {
	return sdk.Param{Name: tol, Title: "tolerance", Type: sdk.Float, Default: 1e-6, Range: sdk.Above(0), Help: help}
}

// penalties splits one view's alpha into its L1 and its ridge part.
func penalties(own sdk.Params) (l1, l2 float64) {
	return own.Float(alpha) * own.Float(l1Ratio), own.Float(alpha) * (1 - own.Float(l1Ratio))
}
