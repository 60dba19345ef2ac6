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
				Name: designWeight, Title: "weight of the links between views", Type: sdk.Float, Default: 0.1, Range: sdk.AtLeast(0).AtMost(1),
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
	pr, err := newProblem(req)
	if err != nil {
		return nil, err
	}
	f := &guided{
		alternation: newAlternation(alternating{remedy: "it has no covariance with the outcome, so check the data"}, pr, req.Params),
		outcome:     design{mat.DenseCopyOf(req.Outcome.T()), numeric.Norms(req.Outcome, numeric.Means(req.Outcome))},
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
	// outcome is Y as deflated so far, v its direction and u its score.
	outcome design
	v, u    []float64
}

func (f *guided) findDimension(ctx context.Context, d int) error {
	if d > 0 {
		f.deflateOutcome()
	}
	f.enter(d)
	rules := make([]*thresholdRule, len(f.inputs))
	for i, in := range f.inputs {
		rules[i] = newThresholdRule(in.x, keepLargest(in))
	}
	turns, err := f.start(ctx, rules, d)
	if err != nil {
		return err
	}
	if err := f.converge(ctx, rules, turns, d); err != nil {
		return err
	}
	for i, z := range f.scores {
		*f.Objective += numeric.Dot(z, f.u) + f.params.Float(designWeight)*f.gain(i, d)
		if err := f.setWeights(ctx, i, d); err != nil {
			return err
		}
	}
	return nil
}

// start takes for v the leading eigenvector of Σ_i Y'X_i X_i'Y, and returns the views by decreasing |X_i'u|.
// So, unlike a start from each view's first principal component, it does not depend on how the views are listed.
func (f *guided) start(ctx context.Context, rules []*thresholdRule, d int) (turns []int, err error) {
	sum := mat.NewSymDense(f.outcome.features(), nil)
	products := make([]*mat.Dense, len(rules))
	for i, r := range rules {
		products[i] = numeric.Mul(r.x.columns, f.outcome.columns.T())
		sum.AddSym(sum, numeric.Gram(products[i], nil))
	}
	_, leading, err := numeric.TopEigen(sum, 1)
	if err != nil {
		return nil, err
	}
	f.v = mat.Col(nil, 0, leading)
	f.outcome.score(f.u, f.v)
	strengths := make([]float64, len(rules))
	for i, r := range rules {
		w := f.directions[i].RawRowView(d)
		copy(w, numeric.Mul(products[i], leading).RawMatrix().Data)
		strengths[i] = norm(w)
		r.thin(w, 0, 0)
		r.x.score(f.scores[i], w)
		r.scale(w, f.scores[i])
		turns = append(turns, i)
	}
	slices.SortFunc(turns, func(i, l int) int {
		return cmp.Or(cmp.Compare(strengths[l], strengths[i]), cmp.Compare(f.pr.names[i], f.pr.names[l]))
	})
	return turns, ctx.Err()
}

// converge updates each w_i from u + a Σ_{l≠i} z_l, and then v from Σ_i z_i, until none moves.
func (f *guided) converge(ctx context.Context, rules []*thresholdRule, turns []int, d int) error {
	limit, tolerance, link := f.params.Int(maxIter), f.params.Float(tol), f.params.Float(designWeight)
	target := make([]float64, len(f.u))
	outcome := newThresholdRule(f.outcome, keepAll)
	var old []float64
	for range limit {
		f.Iterations++
		settled := true
		for _, i := range turns {
			w := f.directions[i].RawRowView(d)
			old = append(old[:0], w...)
			sumOthers(target, f.scores, i)
			floats.AddScaledTo(target, f.u, link, target)
			rules[i].update(ctx, w, f.scores[i], target)
			settled = unmoved(old, w, tolerance) && settled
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
func keepLargest(in ruleInput) thinner {
	if !in.params.Has(keep) || in.params.Int(keep) >= in.x.features() {
		return keepAll
	}
	count := in.params.Int(keep)
	var top []float64
	return func(g []float64, _, floor float64) (threshold float64, found bool) {
		top = magnitudesAbove(top, g, floor)
		if len(top) > count {
			slices.Sort(top)
			if first, _ := slices.BinarySearch(top, top[len(top)-count]); first > 0 {
				threshold = top[first-1]
			}
		}
		softAll(g, threshold)
		return threshold, threshold >= floor
	}
}
