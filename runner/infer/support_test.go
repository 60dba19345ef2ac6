package infer

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/plugins/linear"
	"github.com/ccaflow/ccaflow/plugins/sparse"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit/fittest"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const permutations = 39

// study is some data and the model to fit to them.
type study struct {
	views []*mat.Dense
	// confounds are nil, or regressed out after the recipe.
	confounds *mat.Dense
	recipe    prep.Recipe
	estimator sdk.Estimator
	params    map[string]any
	exchange  resample.Exchange
}

// newStudy has a view of each width, whose first two features share a factor of some
// strength. Its model is MCCA with shrinkage, in two dimensions.
func newStudy(seed uint64, rows int, strength float64, widths ...int) study {
	s := study{
		estimator: estimator("MCCA"),
		params:    map[string]any{"c": 0.5, sdk.LatentDimensions: 2},
		exchange:  resample.Exchange{Rows: rows, Seed: 7},
	}
	factor := noise(seed, 0, rows, 1)
	for v, width := range widths {
		x := noise(seed, 1+v, rows, width)
		for i := range rows {
			for j := range 2 {
				x.Set(i, j, x.At(i, j)+strength*factor.At(i, 0))
			}
		}
		s.views = append(s.views, x)
	}
	return s
}

func noise(seed uint64, index, rows, columns int) *mat.Dense {
	random := numeric.NewRand(seed, "noise", index)
	x := mat.NewDense(rows, columns, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, x)
	return x
}

func estimator(name string) sdk.Estimator {
	all := slices.Concat(linear.Family().Estimators, sparse.Family().Estimators)
	return all[slices.IndexFunc(all, func(e sdk.Estimator) bool { return e.Spec().Name == name })]
}

// withConfounds adds one of the confounds to each feature.
func (s study) withConfounds(count int) study {
	s.confounds = noise(s.exchange.Seed, -1, s.exchange.Rows, count)
	s.views = slices.Clone(s.views)
	for v, x := range s.views {
		s.views[v] = &mat.Dense{}
		s.views[v].Apply(func(i, j int, value float64) float64 { return value + s.confounds.At(i, j%count) }, x)
	}
	return s
}

// withBlocks puts consecutive rows in blocks of one size.
func (s study) withBlocks(size int, whole bool) study {
	s.exchange.Whole = whole
	s.exchange.Blocks = make([]int, s.exchange.Rows)
	for row := range s.exchange.Blocks {
		s.exchange.Blocks[row] = row / size
	}
	return s
}

// withTable gives the study its own permutations.
func (s study) withTable() study {
	for b := range permutations * (len(s.views) - 1) {
		s.exchange.Table = append(s.exchange.Table, numeric.NewRand(0, "table", b).Perm(s.exchange.Rows))
	}
	return s
}

var errNoLuck = errors.New("no luck")

// failing is an estimator that refuses some fits.
type failing struct {
	sdk.Estimator
	fails func(sdk.FitRequest) bool
}

// Spec has every fit go through Fit.
func (f failing) Spec() sdk.Spec {
	spec := f.Estimator.Spec()
	spec.Ridge = nil
	return spec
}

func (f failing) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	if f.fails(req) {
		return nil, errNoLuck
	}
	return f.Estimator.Fit(ctx, req)
}

func (s study) failingIf(fails func(sdk.FitRequest) bool) study {
	s.estimator = failing{s.estimator, fails}
	return s
}

// fittedOneByOne has the estimator itself fit every permutation, as one that is not MCCA does.
func (s study) fittedOneByOne() study {
	return s.failingIf(func(sdk.FitRequest) bool { return false })
}

// sometimesFailing fails if the second view starts with a larger value than the study's own, and a positive one.
func (s study) sometimesFailing() study {
	limit := max(0, s.views[1].At(0, 0))
	return s.failingIf(func(req sdk.FitRequest) bool { return req.Views[1].At(0, 0) > limit })
}

// samples returns the table of the confounds, and the operation that removes them, if there are any.
func (s study) samples() (*table.Frame, prep.Recipe) {
	if s.confounds == nil {
		return nil, nil
	}
	frame := &table.Frame{}
	op := &prep.RegressOut{}
	for j := range s.confounds.RawMatrix().Cols {
		column := &table.Column{Name: "confound" + strconv.Itoa(j), Numbers: mat.Col(nil, j, s.confounds)}
		for _, value := range column.Numbers {
			text := ""
			if !math.IsNaN(value) {
				text = strconv.FormatFloat(value, 'g', -1, 64)
			}
			column.Text = append(column.Text, text)
		}
		frame.Columns = append(frame.Columns, column)
		op.Columns = append(op.Columns, column.Name)
	}
	return frame, prep.Recipe{op}
}

func (s study) model(t *testing.T) Model {
	t.Helper()
	samples, ops := s.samples()
	data := fittest.Data(s.views...)
	data.Train.Samples = samples
	recipe := s.recipe.Then(ops)
	m := Model{Session: fittest.Session(s.estimator, data), Pipeline: fittest.Pipeline(s.estimator, len(s.views), s.params, recipe...)}
	var err error
	m.Fit, err = m.Session.Final(t.Context(), m.Pipeline)
	check(t, err)
	return m
}

// options are what a test asks of [study.newTest].
type options struct {
	method                            Method
	search                            *tune.Plan
	tuned, features, keepNullLoadings bool
}

// newTest is the one place that builds a Test and its Scheme. For the holdout method, the study is that of the held-out rows.
func (s study) newTest(o options) (Test, error) {
	samples, ops := s.samples()
	if o.method == (Simple{}) {
		ops = nil
	}
	scheme, err := NewScheme(s.exchange, len(s.views), []prep.Recipe{ops}, new(dataset.Rows).With(s.views, samples))
	if err == nil {
		err = scheme.Check(o.method)
	}
	test := Test{
		Method: o.method, Permutations: permutations, Search: o.search,
		Tuned: o.tuned, Features: o.features, KeepNullLoadings: o.keepNullLoadings,
	}
	if o.method == (HeldOut{}) {
		test.Holdout = scheme
	} else {
		test.Training = scheme
	}
	return test, err
}

// run tests the study's model, and checks that the test foresaw its number of fits unless some failed.
func (s study) run(t *testing.T, o options) *results.Permtest {
	t.Helper()
	test, err := s.newTest(o)
	check(t, err)
	m := s.model(t)
	runner := &countingRunner{}
	m.Session.Runner = runner
	result, err := test.Run(t.Context(), m)
	check(t, err)
	_, mayFail := s.estimator.(failing)
	if foreseen := test.Fits(m.dimensions()); !mayFail && runner.fits != foreseen {
		t.Errorf("the test foresaw %d fits, and made %d", foreseen, runner.fits)
	}
	return result
}

// countingRunner counts the fits that a step's progress would.
type countingRunner struct {
	work.Inline
	fits int
}

func (r *countingRunner) Run(ctx context.Context, all ...work.Series) error {
	for _, series := range all {
		r.fits += series.AllFits()
	}
	return r.Inline.Run(ctx, all...)
}

// naiveFit returns the training scores, or nil if a failing estimator refuses.
func (s study) naiveFit(t *testing.T, views []*mat.Dense, dimensions int) []*mat.Dense {
	t.Helper()
	model := s.naiveModel(t, views, dimensions)
	if model == nil {
		return nil
	}
	return transform(t, model, views)
}

func (s study) naiveModel(t *testing.T, views []*mat.Dense, dimensions int) sdk.Model {
	t.Helper()
	params := maps.Clone(s.params)
	params[sdk.LatentDimensions] = dimensions
	model, err := sdk.Fit(t.Context(), s.estimator, views, params)
	if errors.Is(err, errNoLuck) {
		return nil
	}
	check(t, err)
	return model
}

func transform(t *testing.T, model sdk.Model, views []*mat.Dense) (scores []*mat.Dense) {
	t.Helper()
	for v, x := range views {
		z, err := model.Transform(v, x)
		check(t, err)
		scores = append(scores, z)
	}
	return scores
}

// naiveNull has the training correlations of each permutation, NaN for a failed one.
func (s study) naiveNull(t *testing.T, views []*mat.Dense, permuter *resample.Permuter, dimensions int) *mat.Dense {
	t.Helper()
	null := mat.NewDense(permutations, dimensions, slices.Repeat([]float64{math.NaN()}, permutations*dimensions))
	for b := range permutations {
		scores := s.naiveFit(t, shuffled(views, permuter, b), dimensions)
		if scores != nil {
			null.SetRow(b, naiveCorrelations(scores))
		}
	}
	return null
}

// newPermuter shuffles each view's residuals of its own confounds, which may be nil.
func newPermuter(t *testing.T, exchange resample.Exchange, confounds []*mat.Dense) *resample.Permuter {
	t.Helper()
	var spans []resample.Confounds
	for _, design := range confounds {
		span, err := resample.NewConfounds(design)
		check(t, err)
		spans = append(spans, span)
	}
	permuter, err := exchange.Permuter(spans)
	check(t, err)
	return permuter
}

// permuter allows for the same confounds in all views.
func (s study) permuter(t *testing.T, confounds *mat.Dense) *resample.Permuter {
	t.Helper()
	return newPermuter(t, s.exchange, slices.Repeat([]*mat.Dense{confounds}, len(s.views)))
}

func shuffled(views []*mat.Dense, permuter *resample.Permuter, index int) (moved []*mat.Dense) {
	for v, shuffle := range permuter.Draw(index) {
		moved = append(moved, shuffle.Apply(views[v]))
	}
	return moved
}

func rowsOf(views []*mat.Dense, rows []int) (taken []*mat.Dense) {
	for _, x := range views {
		taken = append(taken, numeric.Rows(x, rows))
	}
	return taken
}

// withIntercept puts a column of ones before the parts, which may be nil.
func withIntercept(rows int, parts ...*mat.Dense) *mat.Dense {
	ones := mat.NewDense(rows, 1, slices.Repeat([]float64{1}, rows))
	return resample.SideBySide(append([]*mat.Dense{ones}, parts...)...)
}

// regressOut returns each view's least-squares residuals, or the views themselves for nil confounds.
func regressOut(t *testing.T, views []*mat.Dense, confounds *mat.Dense) (residuals []*mat.Dense) {
	t.Helper()
	if confounds == nil {
		return views
	}
	design := withIntercept(confounds.RawMatrix().Rows, confounds)
	for _, x := range views {
		var coefficients, residual mat.Dense
		check(t, coefficients.Solve(design, x))
		residual.Sub(x, numeric.Mul(design, &coefficients))
		residuals = append(residuals, &residual)
	}
	return residuals
}

// naiveCorrelations averages each dimension's over the pairs of views.
func naiveCorrelations(scores []*mat.Dense) (means []float64) {
	for d := range scores[0].RawMatrix().Cols {
		var pairs []float64
		for i, a := range scores {
			for _, b := range scores[:i] {
				pairs = append(pairs, stat.Correlation(mat.Col(nil, d, a), mat.Col(nil, d, b), nil))
			}
		}
		means = append(means, stat.Mean(pairs, nil))
	}
	return means
}

// naiveLoadings correlates each view's features with its scores. It has a row per feature of all views.
func naiveLoadings(views, scores []*mat.Dense) *mat.Dense {
	k := scores[0].RawMatrix().Cols
	var values []float64
	for v, x := range views {
		for j := range x.RawMatrix().Cols {
			for d := range k {
				values = append(values, stat.Correlation(mat.Col(nil, j, x), mat.Col(nil, d, scores[v]), nil))
			}
		}
	}
	return mat.NewDense(len(values)/k, k, values)
}

// naivePValue counts ties and failed fits against the observed value.
func naivePValue(null []float64, observed float64) float64 {
	reached := 1.0
	for _, value := range null {
		if math.IsNaN(value) || value >= observed-1e-12 {
			reached++
		}
	}
	return reached / float64(1+len(null))
}

func naivePValues(null *mat.Dense, observed []float64) (p []float64) {
	for d, value := range observed {
		p = append(p, naivePValue(mat.Col(nil, d, null), value))
	}
	return p
}

func runningMaximum(p []float64) (raised []float64) {
	for d := range p {
		raised = append(raised, slices.Max(p[:d+1]))
	}
	return raised
}

// flat lists the values of the matrices, row by row.
func flat(parts ...*mat.Dense) (values []float64) {
	for _, part := range parts {
		values = append(values, mat.DenseCopyOf(part).RawMatrix().Data...)
	}
	return values
}

// countFailed counts the NaNs, and stops a test whose data give none or nothing else.
func countFailed(t *testing.T, values []float64) int {
	t.Helper()
	failed := len(values) - len(slices.DeleteFunc(slices.Clone(values), math.IsNaN))
	if failed == 0 || failed == len(values) {
		t.Fatalf("%d of %d fits fail, and the test needs both kinds", failed, len(values))
	}
	return failed
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectClose holds NaN equal to itself.
func expectClose(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: got %d values, want %d", what, len(got), len(want))
		return
	}
	for i := range want {
		if math.IsNaN(got[i]) != math.IsNaN(want[i]) || math.Abs(got[i]-want[i]) > 1e-8 {
			t.Errorf("%s: value %d is %v, want %v", what, i, got[i], want[i])
			return
		}
	}
}

// expectWarnings wants exactly one warning for each of the parts, in their order.
func expectWarnings(t *testing.T, got []string, parts ...string) {
	t.Helper()
	if !slices.EqualFunc(got, parts, strings.Contains) {
		t.Errorf("the warnings are %q, want %q", got, parts)
	}
}
