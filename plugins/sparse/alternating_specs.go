package sparse

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/sdk"
)

func alternatingEstimators() []sdk.Estimator {
	return []sdk.Estimator{pmdCCA, admmCCA, iplsCCA, waijenborgCCA, parkhomenkoCCA, spanCCA, sar}
}

// Names of the alternating estimators' own parameters.
const (
	tau      = "tau"
	span     = "span"
	admmMu   = "mu"
	admmIter = "admm_iter"
	nLambda  = "n_lambda"
)

// unrelated is the remedy where no parameter can empty a view.
const unrelated = "it has no covariance with the other views, so check the data"

// pmdCCA maximises sum_{i<l} w_i'X_i'X_l w_l subject to |w_i| = 1 and
// |w_i|_1 <= tau_i sqrt(p_i) (Witten, Tibshirani and Hastie, 2009).
var pmdCCA = alternating{
	spec: sdk.Spec{
		Name:    "PMDCCA",
		Title:   "sparse canonical correlation analysis by penalised matrix decomposition",
		Summary: "Maximises the covariance between views under a bound on each direction's L1 norm.",
		Citation: "Witten, D. M., Tibshirani, R. and Hastie, T. (2009). A penalized matrix decomposition, with applications " +
			"to sparse principal components and canonical correlation analysis. Biostatistics, 10, 515-534.",
		Params: []sdk.Param{{
			Name: tau, Title: "relative L1 bound", Type: sdk.Float, Default: 1.0, PerView: true, Range: sdk.Above(0).AtMost(1),
			Help: "L1 bound as a share of the square root of the number of features; lower keeps fewer, and 1 keeps all",
		}},
	},
	start:    covarianceStart,
	newRule:  newPMDRule,
	remedy:   unrelated,
	warnings: func(names []string, views []ruleInput) []string { return boundWarnings(tau, names, views) },
}

// boundWarnings tells of L1 bounds below 1. The user knows their tau by the name param.
func boundWarnings(param string, names []string, views []ruleInput) (warnings []string) {
	for i, in := range views {
		if squaredBound(in) < 1 {
			warnings = append(warnings, fmt.Sprintf(
				"view %s keeps one feature per dimension, as no direction can meet a %s of %g; raise %s above %.3g to keep more",
				names[i], param, in.params.Float(tau), param, 1/math.Sqrt(float64(in.x.features()))))
		}
	}
	return warnings
}

// spanCCA has pmdCCA's objective, with at most span non-zeros in place of the
// L1 bound (after Asteris et al., 2016).
var spanCCA = alternating{
	spec: sdk.Spec{
		Name:    "SpanCCA",
		Title:   "sparse diagonal canonical correlation analysis",
		Summary: "Maximises the covariance between views with a set number of features in each direction.",
		Citation: "Asteris, M., Kyrillidis, A., Koyejo, O. and Poldrack, R. (2016). A simple and provable algorithm " +
			"for sparse diagonal CCA. International Conference on Machine Learning, 1148-1157.",
		Params: []sdk.Param{{
			Name: span, Title: "number of features kept", Type: sdk.Int, PerView: true, Range: sdk.AtLeast(1),
			Help: "number of features in each direction; all of them if unset",
		}},
	},
	start:   covarianceStart,
	newRule: newSpanRule,
	remedy:  unrelated,
}

// parkhomenkoCCA soft-thresholds each feature's correlation with the other
// views' summed score (Parkhomenko, Tritchler and Beyene, 2009).
var parkhomenkoCCA = alternating{
	spec: sdk.Spec{
		Name:    "ParkhomenkoCCA",
		Title:   "sparse canonical correlation analysis by soft-thresholding",
		Summary: "Keeps the features whose correlation with the other views' scores passes a threshold.",
		Citation: "Parkhomenko, E., Tritchler, D. and Beyene, J. (2009). Sparse canonical correlation analysis with " +
			"application to genomic data integration. Statistical Applications in Genetics and Molecular Biology, 8, Article 1.",
		Params: []sdk.Param{{
			Name: tau, Title: "threshold", Type: sdk.Float, Default: 0.1, PerView: true, Range: sdk.AtLeast(0),
			Help: "correlation that a feature must exceed; higher keeps fewer, and 1 keeps none",
		}},
	},
	start:        covarianceStart,
	newRule:      newParkhomenkoRule,
	remedy:       "lower tau",
	standardizes: true,
	perSample:    true,
}

// admmCCA maximises sum_{i<l} w_i'X_i'X_l w_l - sum_i tau_i |w_i|_1 subject to
// |X_i w_i| <= 1 (Suo et al., 2017).
var admmCCA = alternating{
	spec: sdk.Spec{
		Name:    "ADMMCCA",
		Title:   "sparse canonical correlation analysis by the alternating direction method of multipliers",
		Summary: "Maximises the correlation between views less an L1 penalty, by linearised ADMM.",
		Citation: "Suo, X., Minden, V., Nelson, B., Tibshirani, R. and Saunders, M. (2017). " +
			"Sparse canonical correlation analysis. arXiv:1705.10865.",
		Params: []sdk.Param{
			{
				Name: tau, Title: "L1 penalty", Type: sdk.Float, Default: 0.1, PerView: true, Range: sdk.AtLeast(0),
				Help: "L1 penalty; on standardized views tau/sqrt(rows) matches IPLSCCA's alpha, so it is weaker on more rows",
			},
			{Name: admmMu, Title: "weight of the constraint", Type: sdk.Float, Default: 1.0, Range: sdk.Above(0), Help: "ADMM's weight on the constraint; it changes the speed of convergence"},
			{Name: admmIter, Title: "limit on inner iterations", Type: sdk.Int, Default: 50, Range: sdk.AtLeast(1), Help: "most ADMM steps in each update of a view"},
		},
	},
	start:   correlationStart,
	newRule: newADMMRule,
	remedy:  "lower tau",
	penalty: func(own sdk.Params, w []float64) float64 { return own.Float(tau) * floats.Norm(w, 1) },
}

// iplsCCA takes each direction from a lasso regression of the other views'
// summed score (Mai and Zhang, 2019).
var iplsCCA = penalisedRegressions(1, sdk.Spec{
	Name:    "IPLSCCA",
	Title:   "sparse canonical correlation analysis by iterative penalised least squares",
	Summary: "Alternates lasso regressions of the other views' scores on each view.",
	Citation: "Mai, Q. and Zhang, X. (2019). An iterative penalized least squares approach to sparse " +
		"canonical correlation analysis. Biometrics, 75, 734-744.",
})

// waijenborgCCA is iplsCCA with an elastic net (Waaijenborg et al., 2008).
var waijenborgCCA = penalisedRegressions(0.5, sdk.Spec{
	Name:    "WaijenborgCCA",
	Title:   "sparse canonical correlation analysis by alternating elastic-net regressions",
	Summary: "Alternates elastic-net regressions, which keep groups of correlated features together.",
	Citation: "Waaijenborg, S., Verselewel de Witt Hamer, P. C. and Zwinderman, A. H. (2008). Quantifying the association between " +
		"gene expressions and DNA-markers by penalized canonical correlation analysis. " +
		"Statistical Applications in Genetics and Molecular Biology, 7, Article 3.",
})

func penalisedRegressions(ratio float64, spec sdk.Spec) alternating {
	spec.Params = []sdk.Param{alphaParam(0), l1RatioParam(ratio)}
	return alternating{
		spec: spec, start: correlationStart, newRule: newRegressionRule, remedy: "lower alpha", perSample: true,
		warnings: regressionWarnings,
	}
}

// regressionWarnings bounds each view's rank by its number of varying features.
func regressionWarnings(names []string, views []ruleInput) []string {
	check := sdk.OverfitCheck{Names: names, Rows: views[0].n, Advice: "set alpha above 0"}
	for _, in := range views {
		check.Ranks = append(check.Ranks, min(in.x.varyingCount(), in.n-1))
		check.Penalties = append(check.Penalties, in.params.Float(alpha))
	}
	return check.Warnings()
}

// sar is iplsCCA with each regression's penalty chosen by BIC (Wilms and Croux, 2015).
var sar = alternating{
	spec: sdk.Spec{
		Name:    "SAR",
		Title:   "sparse alternating regression",
		Summary: "Alternates lasso regressions that choose their own penalties by BIC.",
		Citation: "Wilms, I. and Croux, C. (2015). Sparse canonical correlation analysis from a predictive point of view. " +
			"Biometrical Journal, 57, 834-851.",
		Params: []sdk.Param{{
			Name: nLambda, Title: "number of penalties tried", Type: sdk.Int, Default: 100, Range: sdk.AtLeast(2), Help: "number of penalties that each regression tries",
		}},
	},
	start:     correlationStart,
	newRule:   func(_ context.Context, in ruleInput) (rule, error) { return newBICRule(in), nil },
	remedy:    "BIC found no signal, so use IPLSCCA with a small alpha",
	perSample: true,
	reexpress: reexpressByBIC,
}
