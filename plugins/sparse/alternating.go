package sparse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// alternating finds one dimension at a time. It updates each view's direction
// from the sum of the other views' scores until none moves, and then deflates
// each view by its own score.
type alternating struct {
	sdk.LinearLoader
	spec    sdk.Spec
	start   startKind
	newRule func(ctx context.Context, in ruleInput) (rule, error)
	// remedy says how to make an emptied view keep features.
	remedy string
	// standardizes divides the columns by their standard deviations first.
	standardizes bool
	// perSample divides the objective by n, for rules that scale their target.
	perSample bool

	// warnings, if set, checks the views' parameters.
	warnings func(names []string, views []ruleInput) []string
	// penalty, if set, is what a direction costs in the objective.
	penalty func(own sdk.Params, w []float64) float64
	// reexpress, if set, gives the weights of a later dimension from its score.
	reexpress func(ctx context.Context, original ruleInput, weights, z []float64) error
}

// ruleInput is one view, as deflated so far, with its own parameters.
type ruleInput struct {
	x      design
	n      int
	params sdk.Params
}

// rule updates one view's direction w within one dimension. Both methods take and leave Xw in z.
type rule interface {
	// scale sizes w, at the start and at the end.
	scale(w, z []float64)
	// update may change the target t. It reports whether its own solver has settled.
	update(ctx context.Context, w, z, t []float64) bool
}

func (a alternating) Spec() sdk.Spec {
	spec := a.spec
	spec.Linear, spec.Sparse, spec.PrepareUses = true, true, []string{sdk.Center}
	spec.Params = slices.Concat(spec.Params, []sdk.Param{
		maxIterParam(500, "most sweeps over the views for each dimension"),
		tolParam("relative change in the directions at which the sweeps stop"),
		{Name: sdk.RandomState, Title: "seed", Type: sdk.Int, Range: sdk.AtLeast(0), Help: "has no effect: the start is not random"},
	})
	for i, param := range spec.Params {
		spec.Params[i].PerDimension = param.PerView
	}
	return spec
}

func (a alternating) Prepare(_ context.Context, req sdk.PrepareRequest) (any, error) {
	return prepare(req, a.standardizes)
}

func (a alternating) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.PrepareAndFit(ctx, a, req)
}

func (a alternating) FitPrepared(ctx context.Context, req sdk.PreparedRequest) (sdk.Model, error) {
	pr, err := newProblem(req)
	if err != nil {
		return nil, err
	}
	f := newAlternation(a, pr, req.Params)
	for d := range pr.k {
		if err := f.findDimension(ctx, d); err != nil {
			return nil, err
		}
	}
	return pr.finish(&f.solution), nil
}

// alternation is one fit in progress.
type alternation struct {
	alternating
	solution
	pr     *problem
	params sdk.Params
	inputs []ruleInput
	// removed holds each view's P_d, a row per deflation.
	removed []*mat.Dense
	scores  [][]float64
	// roots are those of the views as deflated so far, from the second dimension on.
	roots []root
	// target sets dst to what view i's score should follow.
	target func(dst []float64, i int)
}

func newAlternation(a alternating, pr *problem, params sdk.Params) *alternation {
	f := &alternation{alternating: a, pr: pr, params: params, scores: newVectors(len(pr.views), pr.views[0].length())}
	f.solution.remedy, f.Objective = a.remedy, new(float64)
	f.target = func(dst []float64, i int) { sumOthers(dst, f.scores, i) }
	for _, x := range pr.views {
		f.inputs = append(f.inputs, ruleInput{x: x, n: pr.n})
		f.weights = append(f.weights, mat.NewDense(pr.k, x.features(), nil))
		f.directions = append(f.directions, mat.NewDense(pr.k, x.features(), nil))
	}
	return f
}

// enter deflates the views by the dimension before d, and gives them d's parameters.
func (f *alternation) enter(d int) {
	own := f.params.Dimension(d)
	for i := range f.inputs {
		in := &f.inputs[i]
		in.params = own.View(i)
		if d == 1 {
			in.x.columns = mat.DenseCopyOf(in.x.columns)
			f.removed = append(f.removed, mat.NewDense(f.pr.k, in.x.features(), nil))
		}
		if d > 0 {
			in.x.deflate(f.removed[i].RawRowView(d-1), f.scores[i])
		}
	}
	if f.warnings != nil {
		f.warnOnce(f.warnings(f.pr.names, f.inputs))
	}
}

func (f *alternation) warnOnce(warnings []string) {
	for _, warning := range warnings {
		if !slices.Contains(f.Warnings, warning) {
			f.Warnings = append(f.Warnings, warning)
		}
	}
}

func (f *alternation) findDimension(ctx context.Context, d int) error {
	f.enter(d)
	begin, err := f.startAt(ctx, d)
	if err != nil {
		return err
	}
	rules := make([]rule, len(f.inputs))
	for i := range rules {
		if rules[i], err = f.newRule(ctx, f.inputs[i]); err != nil {
			return err
		}
		f.directions[i].SetRow(d, begin.weights[i].RawRowView(0))
		copy(f.scores[i], begin.scores[i][0])
		rules[i].scale(f.directions[i].RawRowView(d), f.scores[i])
	}
	if err := f.converge(ctx, rules, begin.turns(f.pr.names), d); err != nil {
		return err
	}
	for i, r := range rules {
		r.scale(f.directions[i].RawRowView(d), f.scores[i])
		*f.Objective += f.gain(i, d)
		if err := f.setWeights(ctx, i, d); err != nil {
			return err
		}
	}
	return nil
}

// startAt returns the leading start of the views as deflated so far.
func (f *alternation) startAt(ctx context.Context, d int) (*start, error) {
	if d == 0 {
		return f.pr.start(ctx, f.start, 1)
	}
	if d == 1 {
		f.roots = f.pr.roots(f.start)
	}
	views := make([]design, len(f.inputs))
	for i, in := range f.inputs {
		views[i] = in.x
		f.roots[i] = f.roots[i].deflated(f.scores[i], f.start)
	}
	return startFromRoots(ctx, views, f.roots, f.start, 1)
}

func (f *alternation) converge(ctx context.Context, rules []rule, turns []int, d int) error {
	limit, tolerance := f.params.Int(maxIter), f.params.Float(tol)
	target := make([]float64, len(f.scores[0]))
	var old []float64
	var moving []string
	for range limit {
		f.Iterations++
		moving = moving[:0]
		for _, i := range turns {
			w := f.directions[i].RawRowView(d)
			old = append(old[:0], w...)
			f.target(target, i)
			if settled := rules[i].update(ctx, w, f.scores[i], target); !settled || !unmoved(old, w, tolerance) {
				moving = append(moving, f.pr.names[i])
			}
		}
		if err := ctx.Err(); err != nil || len(moving) == 0 {
			return err
		}
	}
	slices.Sort(moving)
	f.stoppedEarly(fmt.Sprintf("dimension %d of view %s", d+1, strings.Join(moving, " and view ")), limit)
	return nil
}

// unmoved compares w with its old value, which it overwrites.
func unmoved(old, w []float64, tolerance float64) bool {
	size := max(norm(old), norm(w))
	numeric.Axpy(old, -1, w)
	return size == 0 || norm(old) < tolerance*size
}

// gain is view i's share of the objective: the products of its score with the
// earlier views', less its penalty.
func (f *alternation) gain(i, d int) float64 {
	var gain float64
	for _, z := range f.scores[:i] {
		gain += numeric.Dot(z, f.scores[i])
	}
	if f.perSample {
		gain /= float64(f.pr.n)
	}
	if f.penalty != nil {
		gain -= f.penalty(f.inputs[i].params, f.directions[i].RawRowView(d))
	}
	return gain
}

// setWeights finds the weights that give a direction's score on the original view.
func (f *alternation) setWeights(ctx context.Context, i, d int) error {
	weights, w := f.weights[i].RawRowView(d), f.directions[i].RawRowView(d)
	if d > 0 && f.reexpress != nil {
		return f.reexpress(ctx, ruleInput{f.pr.views[i], f.pr.n, f.inputs[i].params}, weights, f.scores[i])
	}
	copy(weights, w)
	for e := range d {
		numeric.Axpy(weights, -numeric.Dot(f.removed[i].RawRowView(e), w), f.weights[i].RawRowView(e))
	}
	return nil
}

// deflate regresses z out of the columns, in place, and stores the slopes. A
// column left with only rounding becomes zero, so that no rule can choose it.
func (x design) deflate(slopes, z []float64) {
	size := numeric.Dot(z, z)
	if size == 0 {
		return
	}
	for j := range slopes {
		column := x.column(j)
		slopes[j] = numeric.Dot(column, z) / size
		numeric.Axpy(column, -slopes[j], z)
		if norm(column) < 1e-6*x.norms[j] {
			clear(column)
		}
	}
}

// currentNorms returns the columns' lengths as deflated so far.
func (x design) currentNorms() []float64 {
	norms := make([]float64, x.features())
	for j := range norms {
		norms[j] = norm(x.column(j))
	}
	return norms
}

// resize scales v to the given length, unless it is zero, and returns the factor.
func resize(v []float64, length float64) float64 {
	size := norm(v)
	if size == 0 {
		return 0
	}
	floats.Scale(length/size, v)
	return length / size
}

// resizeScore scales z = Xw to the given length, and w with it.
func resizeScore(w, z []float64, length float64) { floats.Scale(resize(z, length), w) }
