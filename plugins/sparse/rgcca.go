package sparse

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Names of RGCCA's own parameters, and the word that has it choose tau.
const (
	viewLinks  = "design"
	schemeName = "scheme"
	sparsity   = "sparsity"
	scaleViews = "scale_views"
	auto       = "auto"
)

// scheme is a convex function g of a covariance, and its derivative up to a positive factor.
type scheme struct {
	g, slope func(float64) float64
	// even is set if a view's sign does not matter.
	even bool
}

var schemes = map[string]scheme{
	"horst":     {g: func(x float64) float64 { return x }, slope: func(float64) float64 { return 1 }},
	"factorial": {g: func(x float64) float64 { return x * x }, slope: func(x float64) float64 { return x }, even: true},
	"centroid":  {g: math.Abs, slope: func(x float64) float64 { return math.Copysign(1, x) }, even: true},
}

// rgcca maximises, one dimension at a time,
//
//	Σ_il C_il g(cov(z_i, z_l))  subject to  (1-tau_i) var(z_i) + tau_i |w_i|² = 1  and  |w_i|_1 <= sparsity_i √p_i
//
// where z_i = X_i w_i (Tenenhaus and Tenenhaus, 2011; Tenenhaus et al., 2014).
type rgcca struct{ sdk.LinearLoader }

func (rgcca) Spec() sdk.Spec {
	return sdk.Spec{
		Name:    "RGCCA",
		Title:   "regularised generalised canonical correlation analysis",
		Summary: "Relates only the pairs of views that a design links, with shrinkage or with sparsity.",
		Citation: "Tenenhaus, A. and Tenenhaus, M. (2011). Regularized generalized canonical correlation analysis. " +
			"Psychometrika, 76, 257-284.",
		Linear: true, Sparse: true, SparseBy: sparsity, PrepareUses: []string{sdk.Center, scaleViews},
		Params: []sdk.Param{
			{
				Name: viewLinks, Title: "design", Type: sdk.Links,
				Help: "the linked views, as pairs such as [[a, c], [b, c]] or as a symmetric matrix of weights from 0 to 1; all pairs if unset",
			},
			{
				Name: schemeName, Title: "scheme", Type: sdk.String, Default: "factorial", Choices: []string{"horst", "factorial", "centroid"},
				Help: "what is summed over the links: covariances (horst), their squares (factorial) or their sizes (centroid)",
			},
			{
				Name: tau, Title: "shrinkage", Type: sdk.Float, Default: 1.0, Choices: []string{auto},
				PerView: true, PerDimension: true, Range: sdk.AtLeast(0).AtMost(1),
				Help: "shrinkage from correlation (0) to covariance (1), as MCCA's c; auto estimates it. It is not PMDCCA's tau, which is sparsity here",
			},
			{
				Name: sparsity, Title: "relative L1 bound", Type: sdk.Float, Default: 1.0, Excludes: tau,
				PerView: true, PerDimension: true, Range: sdk.Above(0).AtMost(1),
				Help: "L1 bound as a share of the square root of the number of features, as PMDCCA's tau; below 1, the view's tau must be 1",
			},
			{
				Name: scaleViews, Title: "scaling of views to equal total variance", Type: sdk.Bool, Default: false,
				Help: "give each view a total variance of 1, so that wide views do not dominate",
			},
			maxIterParam(5000, "most sweeps over the views for each dimension"),
			tolParam("relative change in the directions at which the sweeps stop"),
		},
	}
}

func (rgcca) Prepare(_ context.Context, req sdk.PrepareRequest) (any, error) {
	return newLinkedView(req), nil
}

func (e rgcca) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.PrepareAndFit(ctx, e, req)
}

func (e rgcca) FitPrepared(ctx context.Context, req sdk.PreparedRequest) (sdk.Model, error) {
	if err := e.Spec().CheckViews(req.Params, req.Names); err != nil {
		return nil, err
	}
	f, err := newLinked(req)
	if err != nil {
		return nil, err
	}
	for d := range f.pr.k {
		if err := f.findDimension(ctx, d); err != nil {
			return nil, err
		}
	}
	return f.model(req), nil
}

// linked is one fit of RGCCA in progress. Its problem has the features of sparse views, and the principal coordinates of dense ones.
type linked struct {
	*alternation
	links  *mat.Dense
	scheme scheme
	views  []*linkedView
	// bases are nil for sparse views.
	bases []*numeric.Basis
}

func newLinked(req sdk.PreparedRequest) (*linked, error) {
	count := len(req.Views)
	links, err := sdk.LinkMatrix(req.Params[viewLinks], req.Names)
	if err != nil {
		return nil, err
	}
	f := &linked{links: links, scheme: schemes[req.Params.Text(schemeName)], bases: make([]*numeric.Basis, count)}
	req.Views = slices.Clone(req.Views)
	limits := make([]sdk.Limit, count)
	for i, view := range req.Views {
		f.views = append(f.views, view.State.(*linkedView))
		if isSparse(req.Params, i) {
			req.Views[i].State, err = f.views[i].features()
			limits[i] = sdk.FeatureLimit(view.X.RawMatrix().Cols)
		} else {
			var found principal
			found, err = f.views[i].principal()
			req.Views[i].State, f.bases[i] = found.coordinates, found.basis
			limits[i] = sdk.RankLimit(found.rank)
		}
		if err != nil {
			return nil, fmt.Errorf("view %s: %w", req.Names[i], err)
		}
	}
	if err := sdk.CheckLimits(req.Names, limits, req.Params.Dimensions()); err != nil {
		return nil, err
	}
	req.AnySign = true // The coordinates' loadings are not the features'.
	pr, err := newProblem(req)
	if err != nil {
		return nil, err
	}
	f.alternation = newAlternation(alternating{remedy: "it has no covariance with the views linked to it, so check the data"}, pr, req.Params)
	f.target = f.innerComponent
	f.roots = make([]root, count)
	return f, nil
}

func isSparse(params sdk.Params, view int) bool {
	for d := range params.Dimensions() {
		if params.Dimension(d).View(view).Float(sparsity) < 1 {
			return true
		}
	}
	return false
}

func (f *linked) findDimension(ctx context.Context, d int) error {
	f.enter(d)
	rules, whitened, err := f.rules(ctx, d)
	if err != nil {
		return err
	}
	turns, err := f.begin(ctx, rules, whitened, d)
	if err != nil {
		return err
	}
	if err := f.converge(ctx, rules, turns, d); err != nil {
		return err
	}
	for i, r := range rules {
		r.scale(f.directions[i].RawRowView(d), f.scores[i])
	}
	if err := f.alignSigns(d); err != nil {
		return err
	}
	for i := range rules {
		for l, link := range f.links.RawRowView(i) {
			*f.Objective += link * f.scheme.g(f.covariance(i, l))
		}
		if err := f.setWeights(ctx, i, d); err != nil {
			return err
		}
	}
	return nil
}

// rules returns each deflated view's update, and a Y with YY' = X B⁻¹ X', B being the matrix of its constraint.
func (f *linked) rules(ctx context.Context, d int) (rules []rule, whitened []design, err error) {
	rules, whitened = make([]rule, len(f.views)), make([]design, len(f.views))
	overfit := sdk.OverfitCheck{Names: f.pr.names, Rows: f.pr.n, Advice: "set tau above 0"}
	for i, in := range f.inputs {
		shrinkage, err := f.shrinkage(i, d)
		if err != nil {
			return nil, nil, fmt.Errorf("view %s: %w", f.pr.names[i], err)
		}
		overfit.Ranks = append(overfit.Ranks, in.x.features())
		overfit.Penalties = append(overfit.Penalties, shrinkage)
		if f.bases[i] != nil {
			ridge, err := newRidgeRule(in, shrinkage, leadingRows(f.weights[i], d), leadingRows(f.directions[i], d))
			if err != nil {
				return nil, nil, err
			}
			rules[i], whitened[i] = ridge, ridge.whitened
			continue
		}
		in.params = sdk.Params{tau: in.params[sparsity], tol: in.params[tol]}
		f.warnOnce(boundWarnings(sparsity, f.pr.names[i:], []ruleInput{in}))
		if rules[i], err = newPMDRule(ctx, in); err != nil {
			return nil, nil, err
		}
		if d == 0 {
			f.roots[i] = f.pr.root(i, covarianceStart)
		} else {
			f.roots[i] = f.roots[i].deflated(f.scores[i], covarianceStart)
		}
		whitened[i] = designOf(f.roots[i].plain)
	}
	f.warnOnce(overfit.Warnings())
	return rules, whitened, nil
}

func leadingRows(x *mat.Dense, count int) (rows [][]float64) {
	for d := range count {
		rows = append(rows, x.RawRowView(d))
	}
	return rows
}

// begin starts from the leading eigenvector of the blocks C_il Y_i'Y_l. It returns the views
// by decreasing share of variance that their scores explain, which does not depend on their listing.
func (f *linked) begin(ctx context.Context, rules []rule, whitened []design, d int) (turns []int, err error) {
	leading, err := leadingScores(ctx, whitened, f.links, covarianceStart, 1)
	if err != nil {
		return nil, err
	}
	target := make([]float64, len(f.scores[0]))
	var begun start
	for i, r := range rules {
		sumLinked(target, leading[0], f.links, i)
		r.update(ctx, f.directions[i].RawRowView(d), f.scores[i], target)
		x := f.inputs[i].x
		if f.bases[i] == nil {
			x = whitened[i] // It has the same share, and may be much smaller.
		}
		begun.shares = append(begun.shares, -x.varianceShare(f.scores[i]))
	}
	return begun.turns(f.pr.names), nil
}

func (f *linked) covariance(i, l int) float64 {
	return numeric.Dot(f.scores[i], f.scores[l]) / float64(f.pr.n-1)
}

// innerComponent sets dst to Σ_l C_il g'(cov(z_i, z_l)) z_l. As g is convex, a step towards it cannot lower the objective.
func (f *linked) innerComponent(dst []float64, i int) {
	clear(dst)
	for l, link := range f.links.RawRowView(i) {
		if link > 0 {
			numeric.Axpy(dst, link*f.scheme.slope(f.covariance(i, l)), f.scores[l])
		}
	}
	resize(dst, 1)
}

// alignSigns settles the signs that an even scheme leaves open, by the leading eigenvector of the scores' correlations.
func (f *linked) alignSigns(d int) error {
	if !f.scheme.even {
		return nil
	}
	units := mat.NewDense(len(f.scores), len(f.scores[0]), slices.Concat(f.scores...))
	for i := range f.scores {
		resize(units.RawRowView(i), 1)
	}
	_, leading, err := numeric.TopEigen(numeric.RowGram(units, nil), 1)
	if err != nil {
		return err
	}
	for i, z := range f.scores {
		if leading.At(i, 0) < 0 {
			floats.Scale(-1, z)
			floats.Scale(-1, f.directions[i].RawRowView(d))
		}
	}
	return nil
}

// model maps the dense views' coordinates back to their features, and signs the dimensions.
func (f *linked) model(req sdk.PreparedRequest) sdk.Model {
	model := f.pr.finish(&f.solution).(*sdk.DirectedModel)
	k := f.pr.k
	for i, basis := range f.bases {
		if basis == nil {
			continue
		}
		// Expanding both together takes one pass over a wide view.
		var both mat.Dense
		both.Augment(model.Views[i].Weights, model.Views[i].Directions)
		expanded, p := basis.Expand(&both), len(basis.Means)
		model.Views[i] = sdk.LinearView{
			Means:      basis.Means,
			Weights:    mat.DenseCopyOf(expanded.Slice(0, p, 0, k)),
			Directions: mat.DenseCopyOf(expanded.Slice(0, p, k, 2*k)),
		}
	}
	if req.AnySign {
		return model
	}
	signs := signsOf(model.Views, req.Views)
	for i, view := range model.Views {
		model.Views[i].Weights = byFeature(mat.DenseCopyOf(view.Weights.T()), signs)
		model.Views[i].Directions = byFeature(mat.DenseCopyOf(view.Directions.T()), signs)
	}
	return model
}

// signsOf makes each dimension's largest loading positive, in the first view whose score is not zero.
func signsOf(fitted []sdk.LinearView, views []sdk.PreparedView) []float64 {
	signs := make([]float64, fitted[0].Weights.RawMatrix().Cols)
	for i := 0; i < len(views) && slices.Contains(signs, 0); i++ {
		z := numeric.CenteredMul(views[i].X, fitted[i].Means, fitted[i].Weights)
		for d, sign := range numeric.Signs(numeric.Loadings(views[i].X, z)) {
			if signs[d] == 0 && (i == len(views)-1 || !isZero(mat.Col(nil, d, z))) {
				signs[d] = sign
			}
		}
	}
	return signs
}
