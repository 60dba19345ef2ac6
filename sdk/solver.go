package sdk

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Solver is a linear estimator that needs only the views' covariances, and
// whose scores do not change if a view's features are rotated. It declares
// [Spec.Solves] and [Spec.Linear].
//
// The runner then decomposes the views itself, sends no rows, and calls Solve
// in place of Fit. It also signs the dimensions and builds the model, as
// [SolveAndFit] does, and saves and loads it.
type Solver interface {
	Solve(ctx context.Context, req SolveRequest) (Solution, error)
}

// SolveRequest describes views along their principal directions, of which each
// has at least latent_dimensions.
type SolveRequest struct {
	Views numeric.Multiview
	// Rows is the number of samples.
	Rows   int
	Names  []string
	Params Params
	Seed   uint64
}

// Solution is a fit on principal directions.
type Solution struct {
	// Coordinates holds each view's weights, with a row per direction and a column per dimension.
	Coordinates []*mat.Dense
	Outcome     Diagnostics
}

// SolveAndFit is the whole Fit method of an estimator that is a [Solver].
func SolveAndFit(ctx context.Context, e interface {
	Estimator
	Solver
}, req FitRequest,
) (Model, error) {
	bases, ranks := make([]*numeric.Basis, len(req.Views)), make([]int, len(req.Views))
	for i, x := range req.Views {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var err error
		if bases[i], err = numeric.NewBasis(x, e.Spec().Centers(req.Params)); err != nil {
			return nil, fmt.Errorf("view %s: %w", req.Names[i], err)
		}
		ranks[i] = bases[i].Rank()
	}
	if err := CheckRanks(req.Names, ranks, req.Params.Dimensions()); err != nil {
		return nil, err
	}
	rows, _ := req.Views[0].Dims()
	solution, err := e.Solve(ctx, SolveRequest{Views: numeric.NewMultiview(bases), Rows: rows, Names: req.Names, Params: req.Params, Seed: req.Seed})
	if err != nil {
		return nil, err
	}
	return solution.Model(bases, req.Params), nil
}

// Centers reports whether a [Solver]'s views are decomposed about their means.
func (s Spec) Centers(params Params) bool { return s.AlwaysCenters || params.Bool(Center) }

// Shrinkage returns each view's c if a fit with these parameters is MCCA of centred views, as [Spec.Ridge] declares, and otherwise nil.
func (s Spec) Shrinkage(params Params, views int) []float64 {
	const name = "c"
	if s.Ridge == nil || !s.Solves || !s.Centers(params) {
		return nil
	}
	c := slices.Repeat([]float64{*s.Ridge}, views)
	for i := 0; i < views && params.Has(name); i++ {
		c[i] = params.View(i).Float(name)
	}
	return c
}

// Model signs the coordinates in place, so that the first view's largest loading is positive, and turns them into weights.
func (s Solution) Model(bases []*numeric.Basis, params Params) *LinearModel {
	model := &LinearModel{Outcome: s.Outcome}
	signs := numeric.Signs(bases[0].Loadings(s.Coordinates[0]))
	for i, basis := range bases {
		numeric.ScaleColumns(s.Coordinates[i], signs)
		model.Views = append(model.Views, NewLinearView(basis.Means, basis.Expand(s.Coordinates[i]), params))
	}
	return model
}
