// Package gfa is group factor analysis (Klami et al., 2015), which is MOFA (Argelaguet et al., 2018) without its spike-and-slab priors.
// For row r, factor d and feature j of view i:
//
//	x_rj ~ N(z_r'w_j, 1/t_j)    z_rd ~ N(0, 1)    w_jd ~ N(0, 1/a_id)
//
// The noise precisions t and the relevances a have vague gamma priors. A large a_id turns factor d off in view i.
// Sums cover the observed cells only, and an absent view is just missing cells.
package gfa

import (
	"context"
	"fmt"

	"github.com/ccaflow/ccaflow/sdk"
)

// Estimator is GFA.
type Estimator struct{}

// Names of parameters.
const (
	maxIter = "max_iter"
	tol     = "tol"
)

// Spec implements [sdk.Estimator].
func (Estimator) Spec() sdk.Spec {
	return sdk.Spec{
		Name:    "GFA",
		Title:   "group factor analysis",
		Summary: "Finds factors that may belong to all views, to some or to one, despite missing values and absent views.",
		Citation: "Klami, A., Virtanen, S., Leppäaho, E. and Kaski, S. (2015). Group factor analysis. " +
			"IEEE Transactions on Neural Networks and Learning Systems, 26.",
		Params: []sdk.Param{
			{Name: maxIter, Title: "limit on iterations", Type: sdk.Int, Default: 5000, Range: sdk.AtLeast(1), Help: "the most sweeps"},
			{Name: tol, Title: "tolerance", Type: sdk.Float, Default: 1e-8, Range: sdk.Above(0), Help: "stop when a sweep raises the evidence bound by less than this for each observed value"},
		},
		Linear:    true,
		TakesGaps: true,
	}
}

// Fit implements [sdk.Estimator]. It raises the evidence bound by coordinate ascent on a posterior of independent normals.
func (Estimator) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	data, err := newData(req)
	if err != nil {
		return nil, err
	}
	q, err := start(data, req.Params.Dimensions())
	if err != nil {
		return nil, err
	}
	climb := newAscent(q)
	diagnostics := sdk.Diagnostics{Unconverged: true}
	for diagnostics.Unconverged && diagnostics.Iterations < req.Params.Int(maxIter) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		diagnostics.Unconverged = !climb.step(req.Params.Float(tol) * float64(data.observed))
		diagnostics.Iterations++
	}
	diagnostics.Objective = new(climb.bound)
	if diagnostics.Unconverged {
		diagnostics.Warnings = []string{fmt.Sprintf("GFA did not converge in %d sweeps; raise max_iter or tol, and standardize the views", diagnostics.Iterations)}
	}
	return q.model(diagnostics), nil
}

// Load implements [sdk.Loader].
func (Estimator) Load(state []byte) (sdk.Model, error) {
	var m model
	if err := sdk.UnmarshalState(state, &m.Views); err != nil {
		return nil, err
	}
	return &m, m.check()
}
