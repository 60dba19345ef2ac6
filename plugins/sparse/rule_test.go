package sparse

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// fixedPoint is one view's direction w in one dimension, with the deflated view
// x, the score z = xw and the sum of the other views' scores.
type fixedPoint struct {
	x            *mat.Dense
	n            float64
	w, z, target []float64
}

func applied(x mat.Matrix, v []float64) []float64 {
	return mat.Col(nil, 0, numeric.Mul(x, mat.NewDense(len(v), 1, v)))
}

func withLength(v []float64, length float64) []float64 {
	return floats.ScaleTo(make([]float64, len(v)), length/max(norm(v), 1e-300), v)
}

// eachFixedPoint fits every shape, and deflates the views anew from the directions.
func eachFixedPoint(t *testing.T, e sdk.Estimator, changes given, check func(*testing.T, fixedPoint)) {
	t.Helper()
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		model := fit(t, e, views, moderate(e, changes))
		if model.Diagnostics().Unconverged {
			t.Fatal(model.Diagnostics().Warnings)
		}
		n, k := views[0].RawMatrix().Rows, model.Weights(0).RawMatrix().Cols
		points, transformed := make([]fixedPoint, len(views)), scores(t, model, views)
		for i, x := range views {
			points[i] = fixedPoint{x: centred(x), n: float64(n)}
			if e.(alternating).standardizes {
				points[i].x.Scale(math.Sqrt(float64(n)/float64(n-1)), points[i].x)
			}
		}
		for d := range k {
			total := make([]float64, n)
			for i := range points {
				points[i].w = mat.Col(nil, d, model.(sdk.Directed).Directions(i))
				points[i].z = applied(points[i].x, points[i].w)
				floats.Add(total, points[i].z)
				if !floats.EqualApprox(points[i].z, mat.Col(nil, d, transformed[i]), 1e-8) {
					t.Errorf("the weights of view %d miss the score of dimension %d", i, d+1)
				}
			}
			for _, p := range points {
				if p.target = floats.SubTo(make([]float64, n), total, p.z); isZero(p.w) {
					t.Fatalf("dimension %d is empty", d+1)
				}
				check(t, p)
				p.x.RankOne(p.x, -1/floats.Dot(p.z, p.z), mat.NewVecDense(n, p.z), mat.NewVecDense(len(p.w), applied(p.x.T(), p.z)))
			}
		}
	})
}

func (p fixedPoint) expect(t *testing.T, unscaled []float64) {
	t.Helper()
	want := withLength(unscaled, 1)
	if !floats.EqualApprox(p.w, want, 1e-6) {
		t.Errorf("one more update moves %v to %v", p.w, want)
	}
	for j := range want {
		if (want[j] == 0) != (p.w[j] == 0) {
			t.Errorf("feature %d has weight %v, want %v", j, p.w[j], want[j])
		}
	}
}

func softened(g []float64, threshold float64) []float64 {
	g = slices.Clone(g)
	softAll(g, threshold)
	return g
}

func TestPMDMeetsItsBoundAsBisectionDoes(t *testing.T) {
	eachFixedPoint(t, pmdCCA, nil, func(t *testing.T, p fixedPoint) {
		g, bound := applied(p.x.T(), p.target), 0.55*math.Sqrt(float64(len(p.w)))
		low, high := 0.0, floats.Norm(g, math.Inf(1))
		for range 60 {
			if mid := (low + high) / 2; floats.Norm(withLength(softened(g, mid), 1), 1) > bound {
				low = mid
			} else {
				high = mid
			}
		}
		p.expect(t, softened(g, low))
		if got := floats.Norm(p.w, 1); got > bound+1e-9 || low > 0 && got < bound-1e-9 {
			t.Errorf("the L1 norm is %v, and the bound %v", got, bound)
		}
	})
}

func thin(r rule) thinner {
	if pmd, ok := r.(*pmdRule); ok {
		return pmd.thin
	}
	return r.(*thresholdRule).thin
}

func TestACoreChangesNoSweep(t *testing.T) {
	plain, cores := pmdCCA, 0
	plain.newRule = func(ctx context.Context, in ruleInput) (rule, error) {
		r, err := newPMDRule(ctx, in)
		return r.(*pmdRule).thresholdRule, err
	}
	for seed := range 12 {
		var rules []*pmdRule
		watched := pmdCCA
		watched.newRule = func(ctx context.Context, in ruleInput) (rule, error) {
			r, err := newPMDRule(ctx, in)
			rules = append(rules, r.(*pmdRule))
			return r, err
		}
		rng := numeric.NewRand(1, "core", seed)
		views := []*mat.Dense{mat.NewDense(30, 3000, nil), mat.NewDense(30, 40, nil)}
		for _, x := range views {
			x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
		}
		params := given{tau: 0.4, sdk.LatentDimensions: 2, maxIter: []int{500, 9}[seed%2]}
		got, want := fit(t, watched, views, params), fit(t, plain, views, params)
		if extra := got.Diagnostics().Iterations - want.Diagnostics().Iterations; extra != 0 || !mat.EqualApprox(got.Weights(0), want.Weights(0), 1e-10) {
			t.Errorf("seed %d: the weights differ, after %d more sweeps", seed, extra)
		}
		cores += oneIf(rules[0].core != nil)
	}
	if cores < 6 {
		t.Errorf("only %d fits had a core", cores)
	}
}

func TestThresholdTiesGoToTheFirstFeatures(t *testing.T) {
	in := ruleInput{x: design{mat.NewDense(5, 1, nil), make([]float64, 5)}, params: sdk.Params{tol: 1e-6, tau: 0.7, span: 2}}
	for _, e := range []alternating{pmdCCA, spanCCA} {
		r, err := e.newRule(t.Context(), in)
		must(t, err)
		g := []float64{0.5, -1, 1, 0, 1}
		if thin(r)(g, 0, 0); !slices.Equal(g, []float64{0, -1, 1, 0, 0}) {
			t.Errorf("%s gives %v", e.spec.Name, g)
		}
	}
}

func TestSpanKeepsTheLargestEntries(t *testing.T) {
	eachFixedPoint(t, spanCCA, nil, func(t *testing.T, p fixedPoint) {
		g, want := applied(p.x.T(), p.target), make([]float64, len(p.w))
		for range 4 {
			best := 0
			for j := range g {
				if math.Abs(g[j]) > math.Abs(g[best])*(1+1e-12) {
					best = j
				}
			}
			want[best], g[best] = g[best], 0
		}
		p.expect(t, want)
	})
}

func TestParkhomenkoThresholdsCorrelations(t *testing.T) {
	eachFixedPoint(t, parkhomenkoCCA, nil, func(t *testing.T, p fixedPoint) {
		p.expect(t, softened(applied(p.x.T(), withLength(p.target, 1/math.Sqrt(p.n))), 0.2))
	})
}

func TestParkhomenkoIgnoresUnits(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		want := scores(t, fit(t, parkhomenkoCCA, views, moderate(parkhomenkoCCA, nil)), views)
		views[0].Apply(func(_, j int, v float64) float64 { return v * math.Pow(100, float64(j%5-2)) }, views[0])
		if got := scores(t, fit(t, parkhomenkoCCA, views, moderate(parkhomenkoCCA, nil)), views); !mat.EqualApprox(got[0], want[0], 1e-6) {
			t.Error("the scores changed")
		}
	})
}

func TestCovarianceNeverFalls(t *testing.T) {
	for _, e := range []alternating{pmdCCA, spanCCA} {
		eachShape(t, func(t *testing.T, views []*mat.Dense) {
			last := 0.0
			for sweeps := 2; sweeps < 8; sweeps++ {
				got := *fit(t, e, views, moderate(e, given{sdk.LatentDimensions: 1, maxIter: sweeps})).Diagnostics().Objective
				if got < last*(1-1e-12) {
					t.Errorf("%s fell from %v to %v in sweep %d", e.spec.Name, last, got, sweeps)
				}
				last = got
			}
		})
	}
}

func TestUnthresholdedRulesArePLS(t *testing.T) {
	for _, c := range []struct {
		e      alternating
		params given
	}{{pmdCCA, given{tau: 1.0}}, {spanCCA, given{span: nil}}, {parkhomenkoCCA, given{tau: 0.0}}} {
		eachShape(t, func(t *testing.T, views []*mat.Dense) {
			model := fit(t, c.e, views[:2], moderate(c.e, c.params))
			x, y := centred(views[0]), centred(views[1])
			for d := range 2 {
				_, u, v, err := numeric.TopSVD(numeric.Mul(x.T(), y), 1)
				must(t, err)
				if cosine := mat.Dot(u.ColView(0), model.(sdk.Directed).Directions(0).ColView(d)); math.Abs(cosine) < 1-1e-9 {
					t.Errorf("%s has a cosine of %v with PLS in dimension %d", c.e.spec.Name, cosine, d+1)
				}
				for view, w := range map[*mat.Dense]*mat.Dense{x: u, y: v} {
					z := numeric.UnitColumns(numeric.Mul(view, w))
					view.Sub(view, numeric.Mul(z, numeric.Mul(z.T(), view)))
				}
			}
		})
	}
}

// expectNetOptimum checks that a positive multiple of w minimises
// |target - xv|²/2 + l1 |v|_1 + l2 |v|²/2.
func (p fixedPoint) expectNetOptimum(t *testing.T, target []float64, l1, l2 float64) {
	t.Helper()
	f := (floats.Dot(p.z, target) - l1*floats.Norm(p.w, 1)) / (floats.Dot(p.z, p.z) + l2*floats.Dot(p.w, p.w))
	slack := 1e-6 * p.n
	for j, g := range applied(p.x.T(), floats.AddScaledTo(make([]float64, len(target)), target, -f, p.z)) {
		if g -= l2 * f * p.w[j]; f <= 0 || math.Abs(g) > l1+slack || p.w[j] != 0 && math.Abs(g-math.Copysign(l1, p.w[j])) > slack {
			t.Errorf("feature %d has weight %v and gradient %v, at a penalty of %v and multiple %v", j, p.w[j], g, l1, f)
		}
	}
}

func TestRegressionsAreOptimal(t *testing.T) {
	for _, c := range [][2]float64{{0.1, 1}, {0.01, 1}, {0.2, 0.5}, {0.3, 0.02}, {0.5, 0}} {
		eachFixedPoint(t, iplsCCA, given{alpha: c[0], l1Ratio: c[1], tol: 1e-7}, func(t *testing.T, p fixedPoint) {
			p.expectNetOptimum(t, withLength(p.target, math.Sqrt(p.n)), p.n*c[0]*c[1], p.n*c[0]*(1-c[1]))
			if math.Abs(floats.Dot(p.z, p.z)/p.n-1) > 1e-9 {
				t.Errorf("the score has length %v", norm(p.z))
			}
		})
	}
}

func TestUnpenalisedRegressionsAreCCA(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		x, err := numeric.NewBasis(views[0], true)
		must(t, err)
		y, err := numeric.NewBasis(views[1], true)
		must(t, err)
		want, _, _, err := numeric.TopSVD(x.Cross(y), 2)
		must(t, err)
		if got := trainingCorrelations(t, iplsCCA, views[:2], moderate(iplsCCA, given{alpha: 0.0})); !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestADMMIsAScaledLasso(t *testing.T) {
	eachFixedPoint(t, admmCCA, nil, func(t *testing.T, p fixedPoint) {
		p.expectNetOptimum(t, p.target, 1, 0)
		if math.Abs(norm(p.z)-1) > 1e-9 {
			t.Errorf("the score has length %v", norm(p.z))
		}
	})
}

func TestADMMAgreesWithIPLSOnTwoViews(t *testing.T) {
	views := plantedSparse(t)[:2]
	got := trainingCorrelations(t, admmCCA, views, moderate(admmCCA, given{tau: 3.0}))
	if want := trainingCorrelations(t, iplsCCA, views, moderate(iplsCCA, given{alpha: 3.0 / 20})); !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// descendLasso is plain coordinate descent from v, as an independent check.
func descendLasso(x *mat.Dense, target, v []float64, l1 float64) (residual []float64) {
	columns := mat.DenseCopyOf(x.T())
	residual = floats.SubTo(make([]float64, len(target)), target, applied(x, v))
	for moved := 1.0; moved > 1e-11; {
		moved = 0
		for j := range v {
			column := columns.RawRowView(j)
			if square := floats.Dot(column, column); square > 0 {
				step := soft(floats.Dot(column, residual)+square*v[j], l1)/square - v[j]
				floats.AddScaled(residual, -step, column)
				v[j], moved = v[j]+step, max(moved, math.Abs(step))
			}
		}
	}
	return residual
}

func TestSARMinimisesBIC(t *testing.T) {
	checked := 0
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		model := fit(t, sar, views, moderate(sar, given{sdk.LatentDimensions: 1, maxIter: freeChoices}))
		if model.Diagnostics().Unconverged {
			return
		}
		checked++
		z := scores(t, model, views)
		for i, view := range views {
			n, p := view.Dims()
			target, x := make([]float64, n), centred(view)
			for l := range z {
				if l != i {
					floats.Add(target, mat.Col(nil, 0, z[l]))
				}
			}
			x.SetCol(p-2, make([]float64, n)) // the repeated column loses the tie
			target = withLength(target, math.Sqrt(float64(n)))
			v, best, lowest := make([]float64, p), make([]float64, p), math.Inf(1)
			for q := range 20 {
				residual := descendLasso(x, target, v, floats.Norm(applied(x.T(), target), math.Inf(1))*math.Pow(0.001, float64(q)/19))
				df := floats.Count(func(w float64) bool { return math.Abs(w) > 1e-12 }, v)
				if df > n/2 {
					break
				}
				if bic := float64(n)*math.Log(floats.Dot(residual, residual)/float64(n)) + float64(df)*math.Log(float64(n)); bic < lowest {
					lowest, best = bic, slices.Clone(v)
				}
			}
			fixedPoint{w: withLength(mat.Col(nil, 0, model.Weights(i)), 1)}.expect(t, best)
		}
	})
	if checked < 6 {
		t.Errorf("only %d shapes converged", checked)
	}
}
