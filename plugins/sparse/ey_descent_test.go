package sparse

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestEYQuarticMinimiserBeatsAGrid(t *testing.T) {
	rng := numeric.NewRand(1, "quartic", 0)
	for trial := range 2000 {
		q := quartic{u: rng.NormFloat64() / 2, q2: 3 * rng.NormFloat64(), q1: rng.NormFloat64(), l1: rng.Float64(), w: rng.NormFloat64()}
		onlyPositive := trial%2 == 0
		best := q.minimiser(onlyPositive)
		if onlyPositive && q.w+best < 0 {
			t.Fatalf("%+v: the weight turns negative", q)
		}
		for step := -8.0; step < 8; step += 0.01 {
			if (!onlyPositive || q.w+step >= 0) && !(q.at(best) <= q.at(step)+1e-12) {
				t.Fatalf("%+v: %g is better than %g", q, step, best)
			}
		}
	}
}

func TestEYSweepsLowerTheObjectiveByWhatTheySay(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		req := eyPrepared(t, elasticNetCCA, views, given{"latent_dimensions": 3, alpha: 0.3})
		pr := eyProblem(t, req)
		for _, penalty := range []eyPenalty{entryPenalty{}, entryPenalty{positive: true}, newRowPenalty(3)} {
			start := randomWeights(pr, 1)
			clipToPositive(start)
			d := newEYDescent(pr, req.Params, start, penalty)
			for _, d.stage = range penaltyStages {
				for range 10 {
					before, fall := d.objective(), d.fullSweep()+d.activeSweep()
					d.refresh()
					requireWithin(t, "the fall", fall, before-d.objective(), 1e-10*(1+math.Abs(before)))
					if fall < -1e-12 {
						t.Fatalf("%T: the objective rose by %g", penalty, -fall)
					}
				}
			}
		}
	})
}

// checkStationary checks a penalised fit's gradient, objective and order of dimensions.
func checkStationary(t *testing.T, e eyEstimator, views []*mat.Dense, onlyPositive bool) {
	t.Helper()
	const k, tolerance = 2, 1e-8
	strengths := []any{0.3, 0.5, 0.4}[:len(views)]
	params, group := given{"latent_dimensions": k, alpha: strengths, l1Ratio: 0.7, tol: tolerance, maxIter: 20000}, 1
	if onlyPositive {
		params[positive] = true
	}
	if e.spec.Name == multiTaskCCA.spec.Name {
		group = k
	}
	model := fit(t, e, views, params)
	loss, gradients := lossOf(t, model, views)
	objective, slack := loss.Loss(), 10*math.Sqrt(tolerance)
	for i, gradient := range gradients {
		l1, l2 := 0.7*strengths[i].(float64), 0.3*strengths[i].(float64)
		weights, h := model.Weights(i).RawMatrix().Data, gradient.RawMatrix().Data
		if !isZero(weights[len(weights)-k:]) || isZero(weights) || onlyPositive && floats.Min(weights) < 0 {
			t.Fatalf("view %d has the weights %v", i, weights)
		}
		floats.AddScaled(h, l2, weights)
		for at := 0; at < len(weights); at += group {
			w, g := weights[at:at+group], h[at:at+group]
			objective += l1*norm(w) + l2/2*norm(w)*norm(w)
			switch {
			case !isZero(w):
				floats.AddScaled(g, l1/norm(w), w)
				requireWithin(t, "an active gradient", norm(g), 0, slack)
			case !onlyPositive || g[0] < 0:
				requireWithin(t, "an idle gradient", norm(g), 0, l1+slack)
			}
		}
	}
	requireWithin(t, "the objective", *model.Diagnostics().Objective, objective, 1e-9)
	if loss.V.At(0, 0) < loss.V.At(1, 1) {
		t.Errorf("the dimensions are out of order: V is %v", loss.V)
	}
	if group > 1 {
		requireWithin(t, "the covariance of the dimensions", loss.V.At(0, 1), 0, 1e-9)
	}
}

func TestEYPenalisedFitsAreStationary(t *testing.T) {
	check := func(t *testing.T, views []*mat.Dense) {
		checkStationary(t, elasticNetCCA, views, false)
		checkStationary(t, elasticNetCCA, views, true)
		checkStationary(t, multiTaskCCA, views, false)
	}
	eachShape(t, check)
	t.Run("wide enough for active sweeps", func(t *testing.T) {
		views := signalViews(3, 40, 2*manyIdle, 10)
		for _, x := range views {
			x.SetCol(x.RawMatrix().Cols-1, make([]float64, 40))
		}
		check(t, views)
	})
}

func TestEYWithoutL1IsTheExactSolve(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		for _, ridge := range []float64{0, 0.4} {
			want := exactEY(t, views, ridge, 2)
			for _, e := range []eyEstimator{elasticNetCCA, multiTaskCCA} {
				model := fit(t, e, views, given{"latent_dimensions": 2, alpha: ridge, l1Ratio: 0, tol: 1e-10, maxIter: 20000})
				requireWithin(t, "the objective", *model.Diagnostics().Objective, numeric.EYOptimum(want), 1e-5)
				loss, _ := lossOf(t, model, views)
				if !mat.EqualApprox(&loss.V, mat.NewDiagDense(2, want), 1e-3) {
					t.Errorf("%s: V is %v, want the diagonal %v", e.spec.Name, loss.V, want)
				}
			}
		}
	})
}

func TestEYMultiTaskIsElasticNetInOneDimension(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		params := given{alpha: 0.3, tol: 1e-11, maxIter: 20000}
		want := *fit(t, elasticNetCCA, views, params).Diagnostics().Objective
		requireWithin(t, "the objective", *fit(t, multiTaskCCA, views, params).Diagnostics().Objective, want, 1e-7)
	})
}

func TestEYSweepsAreTheSameByProductsAndByScores(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		for k := 1; k <= 2; k++ {
			req := eyPrepared(t, elasticNetCCA, views, given{"latent_dimensions": k, alpha: 0.5})
			pr := eyProblem(t, req)
			for _, penalty := range []eyPenalty{entryPenalty{}, entryPenalty{positive: true}, newRowPenalty(k)} {
				start := randomWeights(pr, 1)
				clipToPositive(start)
				quick, plain := newEYDescent(pr, req.Params, start, penalty), newEYDescent(pr, req.Params, start, penalty)
				for i := range plain.views {
					plain.views[i].eyProducts = nil
				}
				for range 15 {
					want := plain.fullSweep()
					requireWithin(t, "the fall", quick.fullSweep(), want, 1e-8*(1+want))
				}
			}
		}
	})
}
