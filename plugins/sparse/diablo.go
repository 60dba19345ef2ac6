package sparse

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Names of DIABLO's own parameters.
const (
	keep         = "keep"
	designWeight = "design"
)

// diablo finds, one dimension at a time, directions w_i of length 1 with a set number of non-zeros and a large
//
//	Σ_i z_i'u + a Σ_{i<l} z_i'z_l
//
// where z_i = X_i w_i, and u = Yv is the outcome's score for a v of length 1 (Singh et al., 2019; Tenenhaus et al., 2014).
type diablo struct{ viewPreparer }

func (diablo) Spec() sdk.Spec {
	return sdk.Spec{
		Name:    "DIABLO",
		Title:   "multiblock sparse partial least squares with an outcome",
		Summary: "Finds a few features in each view that follow an outcome, and one another.",
		Citation: "Singh, A., Shannon, C. P., Gautier, B., Rohart, F., Vacher, M., Tebbutt, S. J. and Lê Cao, K.-A. (2019). DIABLO: an " +
			"integrative approach for identifying key molecular drivers from multi-omics assays. Bioinformatics, 35, 3055-3062.",
		Linear: true, Sparse: true, TakesOutcome: true, PrepareUses: []string{sdk.Center},
		Params: []sdk.Param{
			{
				Name: keep, Title: "number of features kept", Type: sdk.Int, PerView: true, PerDimension: true, Range: sdk.AtLeast(1),
				Help: "number of features in each direction; all of them if unset. Standardize first",
			},
			{
				Name: designWeight, Title: "design weight of the links between views", Type: sdk.Float, Default: 0.1, Range: sdk.AtLeast(0).AtMost(1),
				Help: "weight of the links between views, where each one's link to the outcome has 1",
			},
			maxIterParam(500, "most sweeps over the views for each dimension"),
			tolParam("change in the directions at which the sweeps stop"),
		},
	}
}

func (e diablo) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.PrepareAndFit(ctx, e, req)
}

func (diablo) FitPrepared(ctx context.Context, req sdk.PreparedRequest) (sdk.Model, error) {
	views := make([]*guidedView, len(req.Views))
	req.Views = slices.Clone(req.Views)
	for i, view := range req.Views {
		views[i] = &guidedView{prepared: view.State.(*prepared), order: view.Order}
		req.Views[i].Order = nil // The guided view sees to it.
	}
	pr, err := newProblem(req)
	if err != nil {
		return nil, err
	}
	f := &guided{
		alternation: newAlternation(alternating{remedy: "it has no covariance with the outcome, so check the data"}, pr, req.Params),
		outcome:     design{mat.DenseCopyOf(req.Outcome.T()), numeric.Norms(req.Outcome, numeric.Means(req.Outcome))},
		views:       views,
		u:           make([]float64, pr.n),
	}
	for d := range pr.k {
		if err := f.findDimension(ctx, d); err != nil {
			return nil, err
		}
	}
	return pr.finish(&f.solution), nil
}

// guided is one fit of DIABLO in progress.
type guided struct {
	*alternation
	views []*guidedView
	// outcome is Y as deflated so far, v its direction and u its score.
	outcome design
	v, u    []float64
}

func (f *guided) findDimension(ctx context.Context, d int) error {
	if d > 0 {
		f.deflateOutcome()
	}
	turns, err := f.start(ctx, d)
	if err != nil {
		return err
	}
	if err := f.converge(ctx, turns, d); err != nil {
		return err
	}
	for i, z := range f.scores {
		*f.Objective += numeric.Dot(z, f.u) + f.params.Float(designWeight)*f.gain(i, d)
		f.views[i].end(f.weights[i], d, f.directions[i].RawRowView(d))
	}
	return nil
}

// start takes for v the leading eigenvector of Σ_i Y'X_i X_i'Y, and returns the views by decreasing |X_i'u|.
// So, unlike a start from each view's first principal component, it does not depend on how the views are listed.
func (f *guided) start(ctx context.Context, d int) (turns []int, err error) {
	sum := mat.NewSymDense(f.outcome.features(), nil)
	products := make([]design, len(f.views))
	for i, view := range f.views {
		products[i].columns = view.productsWith(f.outcome)
		for c := range f.outcome.features() {
			for other := range c + 1 {
				sum.SetSym(other, c, sum.At(other, c)+numeric.Dot(products[i].column(other), products[i].column(c)))
			}
		}
	}
	_, leading, err := numeric.TopEigen(sum, 1)
	if err != nil {
		return nil, err
	}
	f.v = mat.Col(nil, 0, leading)
	f.outcome.score(f.u, f.v)
	strengths := make([]float64, len(f.views))
	for i, view := range f.views {
		g := make([]float64, view.features())
		products[i].score(g, f.v)
		strengths[i] = norm(g)
		view.begin(keepLargest(f.params.Dimension(d).View(i), view.features()), f.directions[i].RawRowView(d), f.scores[i], g, f.u)
		turns = append(turns, i)
	}
	slices.SortFunc(turns, func(i, l int) int {
		return cmp.Or(cmp.Compare(strengths[l], strengths[i]), cmp.Compare(f.pr.names[i], f.pr.names[l]))
	})
	return turns, ctx.Err()
}

// converge updates each w_i from u + a Σ_{l≠i} z_l, and then v from Σ_i z_i, until none moves.
func (f *guided) converge(ctx context.Context, turns []int, d int) error {
	limit, tolerance, link := f.params.Int(maxIter), f.params.Float(tol), f.params.Float(designWeight)
	target := make([]float64, len(f.u))
	outcome := newThresholdRule(f.outcome, keepAll)
	var old []float64
	for range limit {
		f.Iterations++
		settled := true
		for _, i := range turns {
			sumOthers(target, f.scores, i)
			floats.AddScaledTo(target, f.u, link, target)
			moved := f.views[i].update(f.directions[i].RawRowView(d), f.scores[i], target)
			settled = settled && moved < tolerance*tolerance
		}
		old = append(old[:0], f.v...)
		sumOthers(target, f.scores, -1)
		outcome.update(ctx, f.v, f.u, target)
		if err := ctx.Err(); err != nil || settled && unmoved(old, f.v, tolerance) {
			return err
		}
	}
	f.stoppedEarly(fmt.Sprint("dimension ", d+1), limit)
	return nil
}

// deflateOutcome sets Y to Y - (1/M) Σ_i z_i z_i'Y / |z_i|². That never uses Y up, so two classes allow several dimensions.
func (f *guided) deflateOutcome() {
	for c := range f.outcome.features() {
		y := f.outcome.column(c)
		before := slices.Clone(y)
		for _, z := range f.scores {
			if size := numeric.Dot(z, z); size > 0 {
				numeric.Axpy(y, -numeric.Dot(z, before)/size/float64(len(f.scores)), z)
			}
		}
	}
}

// keepLargest soft-thresholds at the largest magnitude below the keep-th, so that all entries that tie with that one stay.
func keepLargest(params sdk.Params, features int) thinner {
	if !params.Has(keep) || params.Int(keep) >= features {
		return keepAll
	}
	count := params.Int(keep)
	var top []float64
	return func(g []float64, _, floor float64) (threshold float64, found bool) {
		top = magnitudesAbove(top, g, floor)
		if len(top) > count {
			moveLargestLast(top, count)
			least := top[len(top)-count]
			for _, size := range top[:len(top)-count] {
				if size > threshold && size < least {
					threshold = size
				}
			}
		}
		softAll(g, threshold)
		return threshold, threshold >= floor
	}
}
