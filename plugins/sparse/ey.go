package sparse

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
)

func eyEstimators() []sdk.Estimator {
	return []sdk.Estimator{elasticNetCCA, multiTaskCCA, pursuitCCA}
}

// Names of parameters.
const (
	positive     = "positive"
	nonzeroCoefs = "n_nonzero_coefs"
)

const eyCitation = "Chapman, J., Wells, L. and Lawry Aguila, A. (2024). Unconstrained stochastic CCA: " +
	"unifying multiview and self-supervised learning. International Conference on Learning Representations."

var (
	secondStartParam = sdk.Param{
		Name: sdk.RandomState, Title: "seed", Type: sdk.Int, Range: sdk.AtLeast(0),
		Help: "if set, the seed of a second fit from random weights; the lower objective wins",
	}
	sweepLimitParam = maxIterParam(1000, "most sweeps in each of the three stages that raise the penalty to alpha")
	sweepTolParam   = tolParam("a stage ends when a sweep lowers the objective by less than this")
)

// elasticNetCCA minimises L + sum_i (a_i sum|W_i| + b_i |W_i|²/2) by exact
// coordinate descent. L is the Eckart-Young loss (Chapman, Wells and Lawry
// Aguila, 2024), and l1_ratio splits alpha into a and b.
var elasticNetCCA = eyEstimator{
	spec: sdk.Spec{
		Name:    "ElasticNetCCA",
		Title:   "elastic-net canonical correlation analysis",
		Summary: "CCA with an elastic-net penalty, which chooses features for each dimension.",
		Params: []sdk.Param{
			alphaParam(1), l1RatioParam(0.5),
			{Name: positive, Title: "restriction to positive weights", Type: sdk.Bool, Default: false, Help: "allow no negative weights"},
			sweepLimitParam, sweepTolParam, secondStartParam,
		},
	},
	solve: func(ctx context.Context, pr *problem, params sdk.Params, start []*mat.Dense) (*solution, error) {
		return descend(ctx, pr, params, start, entryPenalty{positive: wantsPositive(params)})
	},
}

// multiTaskCCA is elasticNetCCA with the sum of W_i's row norms as the L1 part,
// minimised by proximal steps on one row at a time.
var multiTaskCCA = eyEstimator{
	spec: sdk.Spec{
		Name:    "MultiTaskElasticNetCCA",
		Title:   "multi-task elastic-net canonical correlation analysis",
		Summary: "CCA with a group penalty, which chooses one set of features for all dimensions.",
		Params:  []sdk.Param{alphaParam(1), l1RatioParam(0.5), sweepLimitParam, sweepTolParam, secondStartParam},
	},
	solve: func(ctx context.Context, pr *problem, params sdk.Params, start []*mat.Dense) (*solution, error) {
		return descend(ctx, pr, params, start, newRowPenalty(pr.k))
	},
}

// pursuitCCA seeks a low Eckart-Young loss with a fixed number of features in
// each view, chosen by orthogonal matching pursuit (Pati et al., 1993).
var pursuitCCA = eyEstimator{
	spec: sdk.Spec{
		Name:    "OrthogonalMatchingPursuitCCA",
		Title:   "sparse canonical correlation analysis by orthogonal matching pursuit",
		Summary: "CCA on a fixed number of greedily chosen features from each view.",
		Params: []sdk.Param{
			{
				Name: nonzeroCoefs, Title: "number of features kept", Type: sdk.Int, PerView: true, Range: sdk.AtLeast(1),
				Help: "features to keep, at least latent_dimensions; if unset, a tenth of the view's",
			},
			maxIterParam(10, "most rounds of choosing every view's features"),
			tolParam("the rounds end when one's loss is this close to an earlier one's"),
			secondStartParam,
		},
	},
	solve: pursue,
}

// eyEstimator finds all dimensions at once, on the Eckart-Young loss.
type eyEstimator struct {
	viewPreparer
	spec sdk.Spec
	// solve fits from a start, which it may change, and reports its objective.
	solve func(ctx context.Context, pr *problem, params sdk.Params, start []*mat.Dense) (*solution, error)
}

func (e eyEstimator) Spec() sdk.Spec {
	spec := e.spec
	spec.Citation, spec.Linear, spec.Sparse, spec.PrepareUses = eyCitation, true, true, []string{sdk.Center}
	return spec
}

func (e eyEstimator) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.PrepareAndFit(ctx, e, req)
}

func (e eyEstimator) FitPrepared(ctx context.Context, req sdk.PreparedRequest) (sdk.Model, error) {
	pr, err := newProblem(req)
	if err != nil {
		return nil, err
	}
	shared, err := pr.start(ctx, correlationStart, pr.k)
	if err != nil {
		return nil, err
	}
	pr.turns = shared.turns(pr.names)
	start := make([]*mat.Dense, len(pr.views))
	for i, weights := range shared.weights {
		start[i] = mat.DenseCopyOf(weights)
	}
	if len(start) == 2 && wantsPositive(req.Params) {
		balancePair(pr, start)
	}
	best, err := e.solveFrom(ctx, pr, req.Params, start)
	if err != nil {
		return nil, err
	}
	if req.Params.Has(sdk.RandomState) {
		second, err := e.solveFrom(ctx, pr, req.Params, randomWeights(pr, req.Seed))
		if err != nil {
			return nil, err
		}
		if *second.Objective < *best.Objective-req.Params.Float(tol) {
			best = second
		}
	}
	return pr.finish(best), nil
}

// solveFrom scales the start to scores of variance 1, and solves.
func (e eyEstimator) solveFrom(ctx context.Context, pr *problem, params sdk.Params, start []*mat.Dense) (*solution, error) {
	if wantsPositive(params) {
		clipToPositive(start)
	}
	z := make([]float64, pr.views[0].length())
	for i, x := range pr.views {
		for d := range pr.k {
			w := start[i].RawRowView(d)
			if x.score(z, w); !isZero(z) {
				floats.Scale(pr.unitVarianceNorm()/norm(z), w)
			}
		}
	}
	return e.solve(ctx, pr, params, start)
}

func wantsPositive(params sdk.Params) bool { return params.Has(positive) && params.Bool(positive) }
