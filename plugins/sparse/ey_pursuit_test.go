package sparse

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestEYPursuitIsCCAOnItsBudget(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		budgets := []any{4, 3, 5}[:len(views)]
		model := fit(t, pursuitCCA, views, given{"latent_dimensions": 2, nonzeroCoefs: budgets})
		loss, gradients := lossOf(t, model, views)
		selected := make([]*mat.Dense, len(views))
		for i, x := range views {
			rows := activeRows(model.Weights(i))
			if len(rows) != budgets[i] || slices.Max(rows) >= x.RawMatrix().Cols-2 {
				t.Fatalf("view %d keeps %v, want %d features and neither the copy nor the constant", i, rows, budgets[i])
			}
			requireWithin(t, "the active gradient", mat.Norm(numeric.Rows(gradients[i], rows), 2), 0, 1e-8)
			selected[i] = mat.DenseCopyOf(numeric.Rows(mat.DenseCopyOf(x.T()), rows).T())
		}
		want := numeric.EYOptimum(exactEY(t, selected, 0, 2))
		requireWithin(t, "the loss", loss.Loss(), want, 1e-9)
		requireWithin(t, "the objective", *model.Diagnostics().Objective, want, 1e-9)
	})
}

func TestEYPursuitIgnoresUnits(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		params := given{"latent_dimensions": 2, nonzeroCoefs: 4}
		want := scores(t, fit(t, pursuitCCA, views, params), views)
		for _, x := range views {
			x.Apply(func(_, j int, value float64) float64 { return value * math.Pow(10, float64(j%9-4)) }, x)
		}
		for i, z := range scores(t, fit(t, pursuitCCA, views, params), views) {
			if !mat.EqualApprox(z, want[i], 1e-7) {
				t.Errorf("view %d's scores changed", i)
			}
		}
	})
}

func TestEYPursuitReturnsItsBestRound(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		var best float64
		for rounds := 1; rounds <= 5; rounds++ {
			loss := *fit(t, pursuitCCA, views, given{nonzeroCoefs: 3, maxIter: rounds}).Diagnostics().Objective
			if loss > best {
				t.Fatalf("round %d raised the loss from %g to %g", rounds, best, loss)
			}
			best = loss
		}
	})
}

func TestEYPursuitBudgets(t *testing.T) {
	views := signalViews(1, 20, 59, 8)
	model := fit(t, pursuitCCA, views, given{"latent_dimensions": 2})
	if a, b := len(activeRows(model.Weights(0))), len(activeRows(model.Weights(1))); a != 5 || b != 2 {
		t.Errorf("by default the views keep %d and %d features, want 5 and 2", a, b)
	}
	requireEYWarning(t, fit(t, pursuitCCA, views, given{nonzeroCoefs: 30}), "view 0 keeps 19 features, not 30", "too many selected features for 20 rows")
	_, err := sdk.Fit(t.Context(), pursuitCCA, views, given{"latent_dimensions": 3, nonzeroCoefs: 2})
	if err == nil || !strings.Contains(err.Error(), "raise it to 3") {
		t.Errorf("a budget below latent_dimensions gave %v", err)
	}
}
