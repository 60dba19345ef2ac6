package kernel

import (
	"context"

	"github.com/ccaflow/ccaflow/sdk"
)

// kcca is MCCA on kernel features: it maximises the summed covariance between
// views subject to sum_i (1-c_i) var(f_i) + c_i |f_i|² = M, in the kernel's own
// norm (Hardoon, Szedmak and Shawe-Taylor, 2004).
type kcca struct{}

func (kcca) Spec() sdk.Spec {
	return sdk.Spec{
		Name:    "KCCA",
		Title:   "kernel canonical correlation analysis",
		Summary: "Ridge CCA on kernel features, for nonlinear relations among any number of views.",
		Citation: "Hardoon, D. R., Szedmak, S. and Shawe-Taylor, J. (2004). Canonical correlation analysis: " +
			"an overview with application to learning methods. Neural Computation, 16, 2639-2664.",
		Params: []sdk.Param{{
			Name: kernelName, Title: "kernel", Type: sdk.String, Default: rbf, PerView: true, Choices: kinds,
			Help: "similarity of two rows; standardize first",
		}, {
			Name: shrinkage, Title: "shrinkage", Type: sdk.Float, Default: 0.001, PerView: true, Range: sdk.AtLeast(0).AtMost(1),
			Help: "shrinkage of the kernel features' covariance; with rbf, 0.1 is heavy and 0 memorises the training rows",
		}, {
			Name: gamma, Title: "kernel scale", Type: sdk.Float, PerView: true, Range: sdk.Above(0),
			Help: "scale of the rbf and poly kernels; if unset, 1 over the sum of the view's column variances",
		}, {
			Name: degree, Title: "polynomial degree", Type: sdk.Int, Default: 3, PerView: true, Range: sdk.AtLeast(1),
			Help: "power of the poly kernel",
		}, {
			Name: coef0, Title: "polynomial constant", Type: sdk.Float, Default: 1.0, PerView: true, Range: sdk.AtLeast(0),
			Help: "constant of the poly kernel",
		}, inducingParam, sdk.SeedParam},
		PrepareUses: []string{sdk.Center, kernelName, gamma, degree, coef0, nInducing, sdk.RandomState},
	}
}

func (e kcca) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.PrepareAndFit(ctx, e, req)
}

func (kcca) Prepare(ctx context.Context, req sdk.PrepareRequest) (any, error) {
	f := function{Kind: req.Params.Text(kernelName), Degree: req.Params.Int(degree), Coef0: req.Params.Float(coef0)}
	if req.Params.Has(gamma) {
		f.Gamma = req.Params.Float(gamma)
	}
	// The other kernels' centred features do not depend on the origin, and are
	// most accurate about the means.
	return newFeatures(ctx, req, f, f.Kind != poly || req.Params.Bool(sdk.Center))
}

func (kcca) FitPrepared(ctx context.Context, req sdk.PreparedRequest) (sdk.Model, error) {
	p, err := newProblem(ctx, req)
	if err != nil {
		return nil, err
	}
	c := perView(req, shrinkage)
	components, err := p.multiview().MCCA(c, req.Params.Dimensions())
	if err != nil {
		return nil, err
	}
	m := p.model(components)
	m.Outcome.Warnings = append(m.Outcome.Warnings, p.overfitWarnings(c)...)
	return m, ctx.Err()
}

func (kcca) Load(state []byte) (sdk.Model, error) {
	m := &model{}
	if err := m.load(state, (*encoder).check); err != nil {
		return nil, err
	}
	return m, nil
}

func (p problem) overfitWarnings(c []float64) []string {
	rows, _ := p.Views[0].X.Dims()
	check := sdk.OverfitCheck{Names: p.Names, Penalties: c, Rows: rows, Features: "kernel features", Advice: "set c above 0"}
	for _, view := range p.features {
		check.Ranks = append(check.Ranks, len(view.variances))
	}
	return check.Warnings()
}
