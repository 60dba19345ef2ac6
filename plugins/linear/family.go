// Package linear is the family of linear estimators: CCA and its ridge,
// multiview, grouped, partial and Eckart-Young forms.
//
// Components come in order of decreasing eigenvalue. Each is signed so that its
// largest loading in the first view is positive.
package linear

import (
	"slices"

	"github.com/ccaflow/ccaflow/plugins/linear/gfa"
	"github.com/ccaflow/ccaflow/sdk"
)

// Family returns the linear estimators.
func Family() sdk.Family {
	return sdk.Family{
		Name:       "linear",
		Estimators: []sdk.Estimator{cca, rcca, pls, mcca, gcca, grcca{}, partialCCA, ccaEY, plsEY, stochasticEY{}, gfa.Estimator{}},
	}
}

// Names of parameters.
const (
	shrinkage    = "c"
	viewWeights  = "view_weights"
	partials     = "partials"
	maxIter      = "max_iter"
	tol          = "tol"
	learningRate = "learning_rate"
	momentum     = "momentum"
	batchSize    = "batch_size"
)

const eyCitation = "Chapman, J., Wells, L. and Lawry Aguila, A. (2024). Unconstrained stochastic CCA: " +
	"unifying multiview and self-supervised learning. International Conference on Learning Representations."

var (
	shrinkagePerView = sdk.Param{
		Name: shrinkage, Title: "shrinkage", Type: sdk.Float, Default: 0.0, PerView: true, Range: sdk.AtLeast(0).AtMost(1),
		Help: "shrinkage of a view's covariance towards the identity; standardize first if it is above 0",
	}
	commonShrinkage = sdk.Param{
		Name: shrinkage, Title: "shrinkage", Type: sdk.Float, Default: 0.0, Range: sdk.AtLeast(0).AtMost(1),
		Help: "blend from CCA (0) to PLS (1), the same for all views; standardize first if it is above 0",
	}
	// iterativeParams let a workflow written for an iterative solver run unchanged.
	iterativeParams = []sdk.Param{
		{Name: maxIter, Title: "limit on iterations", Type: sdk.Int, Default: 1000, Range: sdk.AtLeast(1), Help: "has no effect: the solution is exact"},
		{Name: tol, Title: "tolerance", Type: sdk.Float, Default: 1e-8, Range: sdk.Above(0), Help: "has no effect: the solution is exact"},
		sdk.SeedParam,
	}
)

// cca maximises the correlation of two views' scores, which have unit variance
// and are uncorrelated with the other dimensions' (Hotelling, 1936).
var cca = exact{
	spec: sdk.Spec{
		Name:         "CCA",
		Title:        "canonical correlation analysis",
		Summary:      "Finds the most correlated combinations of two views' features.",
		Citation:     "Hotelling, H. (1936). Relations between two sets of variates. Biometrika, 28, 321-377.",
		TwoViewsOnly: "MCCA",
	},
}

// rcca maximises w_1'S_12 w_2 subject to W_i'B_i W_i = I, where
// B_i = (1-c_i) S_ii + c_i I (Vinod, 1976).
var rcca = exact{
	spec: sdk.Spec{
		Name:    "rCCA",
		Title:   "ridge-regularised canonical correlation analysis",
		Summary: "CCA with ridge shrinkage, for two views with many or collinear features.",
		Citation: "Vinod, H. D. (1976). Canonical ridge and econometrics of joint production. " +
			"Journal of Econometrics, 4, 147-166.",
		Params:       []sdk.Param{shrinkagePerView},
		TwoViewsOnly: "MCCA",
	},
}

// pls takes the leading singular vectors of S_12, without deflation (Wold, 1975).
var pls = exact{
	spec: sdk.Spec{
		Name:    "PLS",
		Title:   "partial least squares",
		Summary: "Finds the unit-length weights that give two views' scores the largest covariance.",
		Citation: "Wold, H. (1975). Path models with latent variables: the NIPALS approach. " +
			"In Quantitative Sociology, 307-357. Academic Press.",
		TwoViewsOnly: "MCCA with c: 1",
	},
	fixedShrinkage: 1,
}

// mcca maximises the summed covariance between views subject to
// sum_i w_i'B_i w_i = M (Kettenring, 1971).
var mcca = exact{
	spec: sdk.Spec{
		Name:    "MCCA",
		Title:   "multiset canonical correlation analysis",
		Summary: "Ridge CCA for any number of views, maximising the summed covariance of all pairs.",
		Citation: "Kettenring, J. R. (1971). Canonical analysis of several sets of variables. " +
			"Biometrika, 58, 433-451.",
		Params: []sdk.Param{shrinkagePerView},
	},
}

// gcca finds the unit-variance shared variable that the views' ridge
// regressions predict best; the weights are those regressions (Carroll, 1968).
var gcca = exact{
	spec: sdk.Spec{
		Name:    "GCCA",
		Title:   "generalised canonical correlation analysis",
		Summary: "Finds a shared variable that every view predicts well, for any number of views.",
		Citation: "Carroll, J. D. (1968). Generalization of canonical correlation analysis to three or more " +
			"sets of variables. Proceedings of the 76th Annual Convention of the American Psychological Association, 3, 227-228.",
		Params: []sdk.Param{shrinkagePerView, {
			Name: viewWeights, Title: "view weight", Type: sdk.Float, Default: 1.0, PerView: true, Range: sdk.Above(0),
			Help: "a view's influence on the shared variable, relative to the others'",
		}},
	},
	solve: solveGCCA,
}

// partialCCA is MCCA on residuals (Rao, 1969). The runner regresses the
// confounds out, within every fold, so the views arrive as residuals.
var partialCCA = exact{
	spec: sdk.Spec{
		Name:    "PartialCCA",
		Title:   "partial canonical correlation analysis",
		Summary: "MCCA on what is left of each view after regressing out confounds.",
		Citation: "Rao, B. R. (1969). Partial canonical correlations. " +
			"Trabajos de Estadística y de Investigación Operativa, 20, 211-219.",
		Params: []sdk.Param{shrinkagePerView, {
			Name: partials, Title: "confounds", Type: sdk.Confounds, Required: true,
			Help: "columns of the samples table to regress out of every view",
		}},
	},
}

// ccaEY minimises the ridge-blended Eckart-Young loss exactly (Chapman, Wells
// and Lawry Aguila, 2024).
var ccaEY = exact{
	spec: sdk.Spec{
		Name:          "CCAEY",
		Title:         "canonical correlation analysis by the Eckart-Young loss",
		Summary:       "CCA for any number of views as the exact minimum of the Eckart-Young loss.",
		Citation:      eyCitation,
		Params:        slices.Concat([]sdk.Param{commonShrinkage}, iterativeParams),
		AlwaysCenters: true,
	},
	solve: solveEY,
}

// plsEY is ccaEY at c = 1.
var plsEY = exact{
	spec: sdk.Spec{
		Name:          "PLSEY",
		Title:         "partial least squares by the Eckart-Young loss",
		Summary:       "PLS for any number of views as the exact minimum of the Eckart-Young loss.",
		Citation:      eyCitation,
		Params:        iterativeParams,
		AlwaysCenters: true,
	},
	fixedShrinkage: 1,
	solve:          solveEY,
}
