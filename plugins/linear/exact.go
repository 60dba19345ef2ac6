package linear

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const raiseShrinkage = "set c above 0"

// exact is an estimator that solves one eigenproblem on the views' principal directions.
type exact struct {
	sdk.LinearLoader
	spec sdk.Spec
	// fixedShrinkage is c for an estimator that has no such parameter.
	fixedShrinkage float64
	// solve is nil for MCCA.
	solve func(views numeric.Multiview, c []float64, params sdk.Params) (solution, error)
}

type solution struct {
	numeric.Components
	objective *float64
}

func (e exact) Spec() sdk.Spec {
	spec := e.spec
	spec.Linear, spec.Solves = true, true
	if e.solve == nil {
		spec.Ridge = &e.fixedShrinkage
	}
	return spec
}

func (e exact) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.SolveAndFit(ctx, e, req)
}

func (e exact) Solve(_ context.Context, req sdk.SolveRequest) (sdk.Solution, error) {
	ranks := make([]int, len(req.Names))
	for i, variances := range req.Views.Variances {
		ranks[i] = len(variances)
	}
	c, advice := slices.Repeat([]float64{e.fixedShrinkage}, len(ranks)), "use rCCA with c above 0"
	if req.Params.Has(shrinkage) {
		c, advice = perView(req.Params, shrinkage, len(ranks)), raiseShrinkage
	}
	solve := e.solve
	if solve == nil {
		solve = solveMCCA
	}
	solved, err := solve(req.Views, c, req.Params)
	confounds, _ := req.Params[partials].([]string)
	overfit := sdk.OverfitCheck{Names: req.Names, Ranks: ranks, Penalties: c, Rows: req.Rows, Confounds: len(confounds), Advice: advice}
	return sdk.Solution{Coordinates: solved.Coordinates, Outcome: sdk.Diagnostics{
		Objective: solved.objective,
		Warnings:  overfit.Warnings(),
	}}, err
}

func solveMCCA(views numeric.Multiview, c []float64, params sdk.Params) (solution, error) {
	components, err := views.MCCA(c, params.Dimensions())
	return solution{Components: components}, err
}

func solveGCCA(views numeric.Multiview, c []float64, params sdk.Params) (solution, error) {
	components, err := views.GCCA(c, perView(params, viewWeights, len(c)), params.Dimensions())
	return solution{Components: components}, err
}

func solveEY(views numeric.Multiview, c []float64, params sdk.Params) (solution, error) {
	components, err := views.EY(c[0], nil, params.Dimensions())
	if errors.Is(err, numeric.ErrTooFewComponents) {
		err = fmt.Errorf("%w; lower it, or standardize the views if their features differ greatly in scale", err)
	}
	return solution{components, new(numeric.EYOptimum(components.Values))}, err
}

// perView returns each view's value of a number, whether or not it is declared per view.
func perView(params sdk.Params, name string, views int) []float64 {
	values := make([]float64, views)
	for i := range values {
		values[i] = params.View(i).Float(name)
	}
	return values
}
