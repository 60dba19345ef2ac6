package engine_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/plugins/linear"
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/engine"
	"github.com/ccaflow/ccaflow/runner/engine/moments"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/fit/fittest"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// The test binary doubles as the plugin.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "as-plugin" {
		sdk.Serve(sdk.Family{Name: "suite", Estimators: []sdk.Estimator{ridge{}, ridge{alwaysCenters: true}}})
		return
	}
	os.Exit(m.Run())
}

// ridge is MCCA that warns of what it was told, and fails if c is refused.
type ridge struct {
	sdk.LinearLoader
	alwaysCenters bool
}

const refused = 0.13

var mcca = func() sdk.Estimator {
	all := linear.Family().Estimators
	return all[slices.IndexFunc(all, func(e sdk.Estimator) bool { return e.Spec().Name == "MCCA" })]
}()

func (r ridge) Spec() sdk.Spec {
	spec := mcca.Spec()
	if r.alwaysCenters {
		spec.Name = "Centring"
		spec.AlwaysCenters = true
	}
	return spec
}

func (r ridge) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	return sdk.SolveAndFit(ctx, r, req)
}

func (ridge) Solve(ctx context.Context, req sdk.SolveRequest) (sdk.Solution, error) {
	if req.Params.View(0).Float("c") == refused {
		return sdk.Solution{}, errors.New("choose another c")
	}
	solution, err := mcca.(sdk.Solver).Solve(ctx, req)
	solution.Outcome.Warnings = append([]string{strconv.Itoa(req.Rows), strconv.FormatUint(req.Seed, 10)}, req.Names...)
	return solution, err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// route fits ridge with one of the real engines.
type route struct {
	engines   fit.Engines
	estimator *catalog.Estimator
}

// onBothEngines also checks that the test leaves no shared matrix behind.
func onBothEngines(t *testing.T, test func(*testing.T, route)) {
	for name, solves := range map[string]bool{"rows": false, "moments": true} {
		t.Run(name, func(t *testing.T) {
			scratch := t.TempDir()
			t.Setenv("TMPDIR", scratch)
			plugins := host.New(host.Options{})
			defer plugins.Close()
			family := &catalog.Family{
				Plugin:   catalog.Plugin{Name: "suite", Command: []string{os.Args[0], "as-plugin"}},
				Identity: func() (string, error) { return "suite", nil },
			}
			estimator := &catalog.Estimator{Spec: ridge{}.Spec(), Family: family}
			estimator.Solves = solves
			chosen := engine.On(plugins)(estimator)
			if pooling, ok := chosen.(moments.Engine); ok {
				pooling.PoolFrom = 0 // The suite's views are tiny.
				chosen = pooling
			}
			test(t, route{func(*catalog.Estimator) fit.Engine { return chosen }, estimator})
			if left := must(filepath.Glob(filepath.Join(scratch, "*", "*.f64"))); left != nil {
				t.Errorf("%d shared matrices were never released", len(left))
			}
		})
	}
}

func (r route) session(data *fit.Data) fit.Session {
	return fit.Session{Data: data, Engines: r.engines, Runner: work.Inline{}}
}

// oracle has its own copy of the data, so that it shares nothing with an engine.
func oracle(data *fit.Data) fit.Session { return fittest.Session(ridge{}, fit.NewData(data.Dataset)) }

// scenario is some views and how they are fitted.
type scenario struct {
	widths     []int
	recipe     prep.Recipe
	uncentred  bool
	incomplete bool
}

const sampleCount, dimensions = 48, 2

// Of the sampleCount rows, a fourth is enough to pool a view of up to 12 features.
var scenarios = map[string]scenario{
	"narrow":          {widths: []int{5, 4}},
	"wide":            {widths: []int{70, 60}},
	"three views":     {widths: []int{5, 70, 3}},
	"uncentred":       {widths: []int{5, 4}, uncentred: true},
	"wide, uncentred": {widths: []int{4, 60}, uncentred: true},
	"scaled":          {widths: []int{5, 4, 3}, recipe: prep.Recipe{&prep.Standardize{}}},
	"selected":        {widths: []int{8, 7}, recipe: prep.Recipe{&prep.TopVariance{Count: 4}, &prep.RobustScale{}}},
	"imputed":         {widths: []int{5, 4}, recipe: prep.Recipe{&prep.Impute{Strategy: "median"}, &prep.Standardize{}}, incomplete: true},
	"regressed":       {widths: []int{5, 4}, recipe: prep.Recipe{&prep.RegressOut{Columns: []string{"age"}}}},
	"projected":       {widths: []int{6, 60}, recipe: prep.Recipe{&prep.PCA{Components: 3}}},
}

func inEveryScenario(t *testing.T, test func(t *testing.T, r route, s scenario)) {
	onBothEngines(t, func(t *testing.T, r route) {
		for name, s := range scenarios {
			t.Run(name, func(t *testing.T) { test(t, r, s) })
		}
	})
}

// noise has columns of different spreads, away from zero.
func noise(seed, rows, columns int) *mat.Dense {
	x := mat.NewDense(rows, columns, nil)
	random := numeric.NewRand(0, "test", seed)
	x.Apply(func(_, j int, _ float64) float64 { return 3 + float64(1+j%4)*random.NormFloat64() }, x)
	return x
}

func (s scenario) rows(seed, count int) *dataset.Rows {
	var views []*mat.Dense
	for i, width := range s.widths {
		views = append(views, noise(seed+i, count, width))
	}
	if s.incomplete {
		views[1].Set(3, 2, math.NaN())
	}
	rows := fittest.Rows(views...)
	ages := mat.Col(nil, 0, noise(seed-1, count, 1))
	texts := lists.Map(ages, func(age float64) string { return strconv.FormatFloat(age, 'g', -1, 64) })
	rows.Samples = &table.Frame{Columns: []*table.Column{{Name: "age", Text: texts, Numbers: ages}}}
	return rows
}

func (s scenario) data() *fit.Data {
	train := s.rows(10, sampleCount)
	data := fittest.Data(lists.Map(train.X, matrix.Dense)...)
	data.Train = train
	data.Holdout = s.rows(20, 9)
	return data
}

func (s scenario) pipeline(r route, c float64) fit.Pipeline {
	given := map[string]any{"c": c, sdk.LatentDimensions: dimensions, sdk.Center: !s.uncentred}
	p := fittest.Pipeline(ridge{}, len(s.widths), given, s.recipe...)
	p.Estimator = r.estimator
	p.Seed = 7
	return p
}

type whole fit.Want

func (w whole) Want() fit.Want { return fit.Want(w) }

func (whole) Of(result *fit.Result) (*fit.Result, error) { return result, nil }

// outcomes returns those of a design, in its order.
func outcomes(ctx context.Context, s fit.Session, design fit.Design, want fit.Want) []*fit.Result {
	var all []*fit.Result
	err := s.Run(ctx, fit.Measure(design, whole(want), func(trial int, o *fit.Result) {
		all = append(all, make([]*fit.Result, max(0, trial+1-len(all)))...)
		all[trial] = o
	}))
	return must(all, err)
}

// wanted lists the tables of an outcome that must be there.
func wanted(o *fit.Result, want fit.Want) []*mat.Dense {
	tables := slices.Clone(o.Test)
	if want.Scores {
		tables = append(tables, o.Train...)
	}
	if want.Loadings {
		tables = append(tables, o.Loadings...)
	}
	if want.CrossLoadings {
		tables = append(tables, o.CrossLoadings...)
	}
	if want.Weights {
		tables = append(tables, o.Weights...)
	}
	return tables
}

const tolerance = 1e-9

// agree allows each dimension one change of sign, for all of an outcome's tables at once.
func agree(t *testing.T, got, expected []*fit.Result, want fit.Want) {
	t.Helper()
	if len(got) != len(expected) || len(got) == 0 {
		t.Fatalf("%d outcomes, want %d", len(got), len(expected))
	}
	for trial, e := range expected {
		g := got[trial]
		if g.Failure != "" || e.Failure != "" || !slices.Equal(g.Warnings, e.Warnings) {
			t.Fatalf("trial %d: failure %q and warnings %q; the oracle has %q and %q", trial, g.Failure, g.Warnings, e.Failure, e.Warnings)
		}
		if want.Correlations && !floats.EqualApprox(g.Correlations, e.Correlations, tolerance) {
			t.Fatalf("trial %d: correlations of %v, want %v", trial, g.Correlations, e.Correlations)
		}
		if !equalUpToSigns(wanted(g, want), wanted(e, want)) {
			t.Fatalf("trial %d: the tables for %+v differ from the oracle's", trial, want)
		}
	}
}

func equalUpToSigns(got, expected []*mat.Dense) bool {
	if len(got) != len(expected) || len(got) == 0 {
		return len(got) == len(expected)
	}
	signs := make([]float64, dimensions)
	for d := range signs {
		signs[d] = math.Copysign(1, mat.Dot(got[0].ColView(d), expected[0].ColView(d)))
	}
	return slices.EqualFunc(got, expected, func(g, e *mat.Dense) bool {
		signed := mat.DenseCopyOf(g)
		numeric.ScaleColumns(signed, signs)
		return mat.EqualApprox(signed, e, tolerance)
	})
}
