package linear

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// exact is an estimator that solves one eigenproblem on the views' bases. A
// basis serves every shrinkage and row order, so it is the prepared state.
type exact struct {
	sdk.LinearLoader
	spec sdk.Spec
	// fixedShrinkage is c for an estimator that has no such parameter.
	fixedShrinkage float64
	// alwaysCenters marks a loss on centred scores: center then decides only
	// whether the model subtracts the means.
	alwaysCenters bool
	solve         func(views numeric.Multiview, c []float64, params sdk.Params) (solution, error)
}

type solution struct {
	numeric.Components
	objective *float64
}

func (e exact) Spec() sdk.Spec {
	spec := e.spec
	spec.Linear = true
	if !e.alwaysCenters {
		spec.PrepareUses = []string{sdk.Center}
	}
	return spec
}

func (e exact) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.PrepareAndFit(ctx, e, req)
}

func (e exact) Prepare(ctx context.Context, req sdk.PrepareRequest) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	basis, err := numeric.NewBasis(req.View, e.alwaysCenters || req.Params.Bool(sdk.Center))
	if err != nil {
		return nil, err
	}
	return newPrepared(basis), nil
}

func (e exact) FitPrepared(ctx context.Context, req sdk.PreparedRequest) (sdk.Model, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	bases, views := describe(req.Views)
	ranks := make([]int, len(bases))
	for i, basis := range bases {
		ranks[i] = basis.Rank()
	}
	if err := checkRanks(req.Names, ranks, req.Params.Dimensions()); err != nil {
		return nil, err
	}
	c, advice := slices.Repeat([]float64{e.fixedShrinkage}, len(bases)), "use rCCA with c above 0"
	if req.Params.Has(shrinkage) {
		c, advice = perView(req.Params, shrinkage, len(bases)), raiseShrinkage
	}
	solved, err := e.solve(views, c, req.Params)
	if err != nil {
		return nil, err
	}

	rows, _ := req.Views[0].X.Dims()
	confounds, _ := req.Params[partials].([]string)
	model := &sdk.LinearModel{Outcome: sdk.Diagnostics{
		Objective: solved.objective,
		Warnings:  overfitWarnings(req.Names, ranks, c, rows, len(confounds), advice),
	}}
	signs := numeric.Signs(bases[0].Loadings(solved.Coordinates[0]))
	for i, basis := range bases {
		numeric.ScaleColumns(solved.Coordinates[i], signs)
		model.Views = append(model.Views, linearView(basis.Means, basis.Expand(solved.Coordinates[i]), req.Params))
	}
	return model, nil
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

func linearView(means []float64, weights *mat.Dense, params sdk.Params) sdk.LinearView {
	if !params.Bool(sdk.Center) {
		means = make([]float64, len(means))
	}
	return sdk.LinearView{Means: means, Weights: weights}
}
