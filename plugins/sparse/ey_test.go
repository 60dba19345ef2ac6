package sparse

import (
	"context"
	"encoding"
	"errors"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func eachEY(t *testing.T, test func(t *testing.T, e eyEstimator)) {
	t.Helper()
	for _, e := range eyEstimators() {
		t.Run(e.Spec().Name, func(t *testing.T) { test(t, e.(eyEstimator)) })
	}
}

func TestEYRecoversPlantedFeatures(t *testing.T) {
	views := plantedSparse(t)
	planted := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
	for _, e := range []eyEstimator{elasticNetCCA, multiTaskCCA} {
		model := fit(t, e, views, given{"latent_dimensions": 2})
		for i := range views {
			if rows := activeRows(model.Weights(i)); !slices.Equal(rows, planted) {
				t.Errorf("%s keeps %v of view %d", e.spec.Name, rows, i)
			}
		}
	}
	model := fit(t, pursuitCCA, views, given{"latent_dimensions": 2, nonzeroCoefs: 8})
	for i := range views {
		if rows := activeRows(model.Weights(i)); len(rows) != 8 || slices.Max(rows) >= len(planted) {
			t.Errorf("matching pursuit keeps %v of view %d", rows, i)
		}
	}
}

func TestEYRowOrdersAndSavedModelsAgreeWithFit(t *testing.T) {
	eachEY(t, func(t *testing.T, e eyEstimator) {
		eachShape(t, func(t *testing.T, views []*mat.Dense) {
			params := given{"latent_dimensions": 2}
			if _, penalised := e.spec.Param(alpha); penalised {
				params[alpha] = 0.3 // Once a view is emptied, the others' features tie, and rounding chooses.
			}
			req := eyPrepared(t, e, views, params)
			req.Views[1].Order = numeric.NewRand(1, "order", 0).Perm(views[1].RawMatrix().Rows)
			model, err := e.FitPrepared(t.Context(), req)
			must(t, err)
			state, err := model.(encoding.BinaryMarshaler).MarshalBinary()
			must(t, err)
			loaded, err := e.Load(state)
			must(t, err)
			views[1] = numeric.Rows(views[1], req.Views[1].Order)
			want := scores(t, fit(t, e, views, params), views)
			for i, z := range scores(t, loaded, views) {
				if !mat.EqualApprox(z, want[i], 1e-6) {
					t.Errorf("view %d's scores differ", i)
				}
			}
		})
	})
}

func TestEYSecondStartWinsOnlyIfBetter(t *testing.T) {
	eachEY(t, func(t *testing.T, e eyEstimator) {
		var wins int
		eachShape(t, func(t *testing.T, views []*mat.Dense) {
			// Views with nothing in common have many local minima.
			views[1] = numeric.Rows(views[1], numeric.NewRand(2, "order", 0).Perm(views[1].RawMatrix().Rows))
			params := given{}
			if _, penalised := e.Spec().Param(l1Ratio); penalised {
				params[l1Ratio] = 1
			}
			one := fit(t, e, views, params)
			params[sdk.RandomState] = 0
			two := fit(t, e, views, params)
			if *two.Diagnostics().Objective < *one.Diagnostics().Objective-1e-6 {
				wins++
			} else if !mat.Equal(one.Weights(0), two.Weights(0)) {
				t.Error("a second fit that was no better changed the weights")
			}
		})
		if wins == 0 {
			t.Error("the second fit never won")
		}
	})
}

func TestEYWarnsOfEmptyViewsAndLimits(t *testing.T) {
	views := signalViews(1, 60, 12, 9)
	for _, e := range []eyEstimator{elasticNetCCA, multiTaskCCA} {
		for _, strength := range []any{100, []any{0.1, 100}} {
			model := fit(t, e, views, given{"latent_dimensions": 2, alpha: strength})
			requireEYWarning(t, model, "view 1 keeps no features in dimension 1", "lower alpha")
			requireWithin(t, "the correlation", numeric.Correlations(scores(t, model, views))[0], 0, 0)
		}
	}
	eachEY(t, func(t *testing.T, e eyEstimator) {
		model := fit(t, e, views, given{maxIter: 1})
		requireEYWarning(t, model, "raise max_iter")
		if !model.Diagnostics().Unconverged || fit(t, e, views, nil).Diagnostics().Unconverged {
			t.Error("only the fit with max_iter 1 should be unconverged")
		}
		constant := mat.NewDense(60, 3, nil)
		for _, first := range []*mat.Dense{views[0], constant} {
			model = fit(t, e, []*mat.Dense{first, constant}, given{"latent_dimensions": 2, sdk.RandomState: 1})
			requireEYWarning(t, model, "all are constant")
			if !numeric.Finite(model.Weights(0)) || len(activeRows(model.Weights(1))) > 0 {
				t.Error("a constant view spoilt the weights")
			}
		}
	})
}

func TestEYSolversStopWhenCancelled(t *testing.T) {
	eachEY(t, func(t *testing.T, e eyEstimator) {
		req := eyPrepared(t, e, signalViews(1, 60, 12, 9), nil)
		pr := eyProblem(t, req)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := e.solveFrom(ctx, pr, req.Params, randomWeights(pr, 1)); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}
