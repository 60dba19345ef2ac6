package gam

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

type params = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func near(t *testing.T, what string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	if !mat.EqualApprox(got, want, tolerance) {
		t.Errorf("%s: differs by more than %g", what, tolerance)
	}
}

func noise(n, p, stream int) *mat.Dense {
	rng, x := numeric.NewRand(1, "noise", stream), mat.NewDense(n, p, nil)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	return x
}

// smooth plants x1² and cos(2 x2) in a second view.
func smooth(n, p int) []*mat.Dense {
	x, y := noise(n, p, 0), noise(n, p, 1)
	// Uniform features keep the square's tail from mixing the two components.
	x.Apply(func(_, _ int, v float64) float64 { return 2 * math.Erf(v/math.Sqrt2) }, x)
	for i := range n {
		y.Set(i, 0, x.At(i, 0)*x.At(i, 0)+0.1*y.At(i, 0))
		y.Set(i, 1, math.Cos(2*x.At(i, 1))+0.3*y.At(i, 1))
	}
	return []*mat.Dense{x, y}
}

func fit(views []*mat.Dense, given params) *model {
	return must(sdk.Fit(context.Background(), gamCCA{}, views, given)).(*model)
}

func scores(m sdk.Model, views []*mat.Dense) []*mat.Dense {
	z := make([]*mat.Dense, len(views))
	for i, x := range views {
		z[i] = must(m.Transform(i, x))
	}
	return z
}

// correlationWith returns how strongly a score follows a function of the rows of x.
func correlationWith(z *mat.Dense, dimension int, x *mat.Dense, f func(row []float64) float64) float64 {
	score := mat.Col(nil, dimension, z)
	signal := make([]float64, len(score))
	for i := range signal {
		signal[i] = f(x.RawRowView(i))
	}
	return math.Abs(stat.Correlation(score, signal, nil))
}

func TestRecoversPlantedCurves(t *testing.T) {
	views := smooth(2000, 6)
	z := scores(fit(views, params{"latent_dimensions": 2}), views)[0]
	square := correlationWith(z, 0, views[0], func(x []float64) float64 { return x[0] * x[0] })
	wave := correlationWith(z, 1, views[0], func(x []float64) float64 { return math.Cos(2 * x[1]) })
	if square < 0.95 || wave < 0.95 {
		t.Errorf("correlations with the planted curves are %v and %v", square, wave)
	}
}

func TestFindsOnlyTheAdditivePartOfAProduct(t *testing.T) {
	x, y := noise(2000, 6, 0), noise(2000, 6, 1)
	for i := range 2000 {
		y.Set(i, 0, x.At(i, 0)*x.At(i, 1)+0.1*y.At(i, 0))
	}
	views := []*mat.Dense{x, y}
	z := scores(fit(views, nil), views)
	product := correlationWith(z[0], 0, x, func(x []float64) float64 { return x[0] * x[1] })
	if shared := numeric.Correlations(z)[0]; shared < 0.85 || product > 0.15 {
		t.Errorf("the views correlate %v, and the score %v with the product", shared, product)
	}
}

func TestShapesSumToScores(t *testing.T) {
	views, fresh := smooth(200, 4), noise(50, 4, 2)
	views[0].SetCol(3, make([]float64, 200))
	fresh.Scale(3, fresh)
	m, sum := fit(views, params{"latent_dimensions": 2}), mat.NewDense(50, 2, nil)
	for j := range 4 {
		sum.Add(sum, m.Shape(0, j, mat.Col(nil, j, fresh)))
	}
	near(t, "sum of shapes", sum, must(m.Transform(0, fresh)), 1e-10)
}

func TestUnitsChangeNoScore(t *testing.T) {
	views, moved := smooth(200, 3), smooth(200, 3)
	moved[0].Apply(func(_, j int, v float64) float64 { return (v + 100) * []float64{1e-100, 7, 1e100}[j] }, moved[0])
	near(t, "scores", scores(fit(moved, nil), moved)[0], scores(fit(views, nil), views)[0], 1e-9)
}

func TestUnpenalisedIsCCAOnTheBases(t *testing.T) {
	views := smooth(300, 3)
	got := numeric.Correlations(scores(fit(views, params{"latent_dimensions": 3, "alpha": 0}), views))
	var cca stat.CC
	a, b := must(prepare(t.Context(), views[0], 5)), must(prepare(t.Context(), views[1], 5))
	if err := cca.CanonicalCorrelations(a.wholeBasis(), b.wholeBasis(), nil); err != nil {
		t.Fatal(err)
	}
	near(t, "correlations", mat.NewVecDense(3, got), mat.NewVecDense(3, cca.CorrsTo(nil)[:3]), 1e-8)
}

// Sizes as rows, features and knots: wide, small, in blocks and sparse.
var sizes = [][3]int{{25, 10, 5}, {200, 3, 5}, {8000, 6, 5}, {4000, 3, 25}}

func TestFitIsStationaryAtItsObjective(t *testing.T) {
	alphas := []float64{0.01, 0.1, 0.001}
	for _, size := range sizes {
		views := append(smooth(size[0], size[1]), noise(size[0], 2, 2))
		m := fit(views, params{"latent_dimensions": 2, "n_knots": size[2], "alpha": []any{alphas[0], alphas[1], alphas[2]}})
		z := scores(m, views)
		var ey numeric.EY
		ey.Set(z)
		objective := ey.Loss()
		for i, e := range m.views {
			objective += alphas[i] / 2 * math.Pow(mat.Norm(e.weights, 2), 2)
			var gradient, pull mat.Dense
			ey.WeightGradient(&gradient, centred(must(prepare(t.Context(), views[i], size[2])).wholeBasis()), z[i], e.weights)
			pull.Scale(-alphas[i], e.weights)
			near(t, fmt.Sprint("gradient at ", size), &gradient, &pull, 1e-6)
		}
		if reported := *m.Diagnostics().Objective; math.Abs(objective-reported) > 1e-7 {
			t.Errorf("%v: objective %v, reported as %v", size, objective, reported)
		}
	}
}

func TestPreparedAgreesWithFitInAnyOrder(t *testing.T) {
	for _, size := range sizes {
		views, given := smooth(size[0], size[1]), params{"latent_dimensions": 2, "n_knots": size[2]}
		req := sdk.PreparedRequest{Names: []string{"x", "y"}, Params: must(gamCCA{}.Spec().Resolve(given, 2, 0))}
		for _, x := range views {
			req.Views = append(req.Views, sdk.PreparedView{X: x, State: must(prepare(t.Context(), x, size[2]))})
		}
		order := numeric.NewRand(1, "order", 0).Perm(size[0])
		for _, orders := range [][2][]int{{}, {nil, order}, {nil, order}, {order, order}, {order, nil}} {
			req.Views[0].Order, req.Views[1].Order = orders[0], orders[1]
			want := fit([]*mat.Dense{numeric.Rows(views[0], orders[0]), numeric.Rows(views[1], orders[1])}, given)
			got := must(gamCCA{}.FitPrepared(t.Context(), req))
			near(t, fmt.Sprint("scores at ", size), scores(got, views)[1], scores(want, views)[1], 1e-7)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	huge := noise(40, 2, 0)
	huge.SetRow(0, []float64{0, math.MaxFloat64})
	huge.SetRow(1, []float64{0, -math.MaxFloat64})
	for want, c := range map[string]struct {
		x     *mat.Dense
		given params
	}{
		"lower alpha":                  {noise(40, 2, 0), params{"alpha": 100}},
		"lower latent_dimensions to 2": {noise(40, 2, 0), params{"latent_dimensions": 3}},
		"view 0 is constant":           {mat.NewDense(40, 2, nil), nil},
		"feature 2: the values are":    {huge, nil},
	} {
		_, err := sdk.Fit(t.Context(), gamCCA{}, []*mat.Dense{c.x, noise(40, 3, 1)}, c.given)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestWarnsOfCertainOverfitting(t *testing.T) {
	for alpha, want := range map[float64]int{0: 1, 0.01: 0} {
		if got := fit(smooth(30, 4), params{"alpha": alpha}).Diagnostics().Warnings; len(got) != want {
			t.Errorf("alpha %v: warnings %q, want %d", alpha, got, want)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sdk.Fit(ctx, gamCCA{}, smooth(50, 2), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, want cancellation", err)
	}
}

func TestSavedModels(t *testing.T) {
	views := smooth(100, 3)
	m := fit(views, params{"latent_dimensions": 2})
	state := must(m.MarshalBinary())
	near(t, "loaded scores", scores(must(gamCCA{}.Load(state)), views)[1], scores(m, views)[1], 0)
	for name, damage := range map[string]func(v *savedView){
		"no knots":       func(v *savedView) { v.Knots[0] = nil },
		"repeated knot":  func(v *savedView) { v.Knots[0][1] = v.Knots[0][0] },
		"short means":    func(v *savedView) { v.Means = v.Means[1:] },
		"no weights":     func(v *savedView) { v.Weights = nil },
		"narrow weights": func(v *savedView) { v.Weights = mat.NewDense(len(v.Means), 1, nil) },
		"NaN":            func(v *savedView) { v.Weights.Set(0, 0, math.NaN()) },
	} {
		var saved savedModel
		if err := sdk.UnmarshalState(state, &saved); err != nil {
			t.Fatal(err)
		}
		damage(&saved.Views[1])
		if _, err := (gamCCA{}).Load(must(sdk.MarshalState(&saved))); err == nil {
			t.Errorf("%s: the model loaded", name)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for _, size := range [][3]int{{200, 6, 5}, {10000, 30, 5}, {20000, 30, 5}, {100000, 30, 5}, {20000, 10, 18}, {20000, 10, 19}} {
		b.Run(fmt.Sprintf("rows=%d/features=%d/knots=%d", size[0], size[1], size[2]), func(b *testing.B) {
			views := smooth(size[0], size[1])
			b.ReportAllocs()
			for b.Loop() {
				fit(views, params{"latent_dimensions": 3, "n_knots": size[2]})
			}
		})
	}
}
