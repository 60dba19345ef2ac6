package linear

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// stochasticEY minimises ccaEY's loss by mini-batch descent with momentum, at
// n p k operations an epoch (Chapman, Wells and Lawry Aguila, 2024).
type stochasticEY struct{ sdk.LinearLoader }

// The steps are cut after patience epochs without progress, and the descent
// ends at the last cut.
const (
	patience = 10
	stepCut  = 4
	lastCut  = 5
)

var errDiverged = errors.New("the loss is no longer finite; lower learning_rate, raise batch_size or set c above 0")

func (stochasticEY) Spec() sdk.Spec {
	return sdk.Spec{
		Name:     "StochasticCCAEY",
		Title:    "canonical correlation analysis by stochastic descent on the Eckart-Young loss",
		Summary:  "CCAEY by mini-batch descent, for views too large to decompose.",
		Citation: eyCitation,
		Linear:   true,
		Params: []sdk.Param{
			commonShrinkage,
			{Name: learningRate, Title: "learning rate", Type: sdk.Float, Default: 0.02, Range: sdk.Above(0), Help: "first step size, relative to each view's largest variance"},
			{Name: momentum, Title: "momentum", Type: sdk.Float, Default: 0.9, Range: sdk.AtLeast(0).Below(1), Help: "share of each step that carries over to the next"},
			{Name: batchSize, Title: "batch size", Type: sdk.Int, Default: 128, Range: sdk.AtLeast(2), Help: "rows in a batch, capped at the number of rows"},
			{Name: maxIter, Title: "limit on iterations", Type: sdk.Int, Default: 1000, Range: sdk.AtLeast(1), Help: "most passes over the rows"},
			{Name: tol, Title: "tolerance", Type: sdk.Float, Default: 1e-6, Range: sdk.Above(0), Help: "smallest relative fall in the loss that counts as progress"},
			sdk.SeedParam,
		},
	}
}

func (stochasticEY) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	d, err := newDescent(req)
	if err != nil {
		return nil, err
	}
	// A quarter of the passes is kept for the polish.
	budget, tolerance := req.Params.Int(maxIter), req.Params.Float(tol)
	epochs, err := d.run(ctx, budget-budget/4, tolerance)
	var converged bool
	if err == nil && epochs < budget {
		var passes int
		passes, converged, err = d.polish(ctx, budget-epochs, tolerance)
		epochs += passes
	}
	if err != nil {
		return nil, err
	}
	rotation, mu, err := d.loss.Rotation()
	if err != nil {
		return nil, fmt.Errorf("%w; lower latent_dimensions or learning_rate", err)
	}
	firstScores := numeric.CenteredMul(d.views[0].x, d.views[0].means, numeric.Mul(d.weights[0], rotation))
	numeric.ScaleColumns(rotation, numeric.Signs(numeric.Loadings(d.views[0].x, firstScores)))

	model := &sdk.LinearModel{Outcome: sdk.Diagnostics{
		Objective:   new(numeric.EYOptimum(mu)),
		Unconverged: !converged,
		Iterations:  epochs,
	}}
	ranks := make([]int, len(d.views))
	for i, view := range d.views {
		model.Views = append(model.Views, sdk.NewLinearView(view.means, numeric.Mul(d.weights[i], rotation), req.Params))
		ranks[i] = rankBound(view.x, view.means)
	}
	c := slices.Repeat([]float64{d.c}, len(ranks))
	model.Outcome.Warnings = sdk.OverfitCheck{Names: req.Names, Ranks: ranks, Penalties: c, Rows: d.rows, Advice: raiseShrinkage}.Warnings()
	if !converged {
		model.Outcome.Warnings = append(model.Outcome.Warnings, fmt.Sprintf(
			"the loss had not settled after %d epochs; raise max_iter or use CCAEY", epochs))
	}
	return model, nil
}

// run descends until the loss settles, and leaves d.loss set on all rows.
func (d *descent) run(ctx context.Context, maxEpochs int, tolerance float64) (epochs int, err error) {
	var best float64
	var stalled, cuts int
	for epoch := range maxEpochs {
		for _, batch := range numeric.Batches(numeric.NewRand(d.seed, "batches", epoch), d.rows, d.batchSize) {
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			d.step(batch)
		}
		loss := d.evaluate()
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return 0, errDiverged
		}
		if epoch == 0 || loss < best-tolerance*math.Abs(best) {
			best, stalled = loss, 0
			continue
		}
		if stalled++; stalled < patience {
			continue
		}
		if cuts++; cuts == lastCut {
			return epoch + 1, nil
		}
		stalled = 0
		for _, view := range d.views {
			view.stepSize /= stepCut
		}
	}
	return maxEpochs, nil
}

// rankBound stands in for the rank, which would take the decomposition that
// this estimator exists to avoid.
func rankBound(x *mat.Dense, means []float64) int {
	n, _ := x.Dims()
	varying := slices.DeleteFunc(numeric.Norms(x, means), func(norm float64) bool { return norm == 0 })
	return min(n-1, len(varying))
}
