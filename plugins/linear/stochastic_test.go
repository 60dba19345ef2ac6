package linear

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestStochasticEYNearsTheExactOptimum(t *testing.T) {
	for _, c := range []struct{ c, unit float64 }{{0, 1}, {0, 1e4}, {0.3, 1}, {1, 1}, {1, 1e-3}} {
		views := planted(1, 257, 6, 5, 4)
		views[1].Scale(c.unit, views[1])
		model := fit(t, stochasticEY{}, views, given{shrinkage: c.c, batchSize: 64})
		got, best := *model.Outcome.Objective, *fit(t, ccaEY, views, given{shrinkage: c.c}).Outcome.Objective
		// The documented accuracy is 1%.
		if got < best-rounding || got > 0.99*best || model.Outcome.Unconverged {
			t.Errorf("%+v: objective %v, optimum %v, after %d epochs", c, got, best, model.Outcome.Iterations)
		}
		var loss numeric.EY
		loss.SetRidge(scores(t, model, views), []*mat.Dense{model.Weights(0), model.Weights(1), model.Weights(2)}, c.c)
		if math.Abs(loss.Loss()/got-1) > rounding || math.Abs(loss.V.At(0, 1)) > rounding || loss.V.At(0, 0) < loss.V.At(1, 1) {
			t.Errorf("%+v: loss %v, reported %v, V %v", c, loss.Loss(), got, loss.V.RawMatrix().Data)
		}
	}
}

func TestStochasticEYDependsOnlyOnItsSeed(t *testing.T) {
	views := planted(2, 100, 5, 4)
	seeded := func(seed int) *sdk.LinearModel {
		return fit(t, stochasticEY{}, views, given{sdk.RandomState: seed, batchSize: 32, maxIter: 5})
	}
	if first := seeded(1); !sameWeights(first, seeded(1), 0) || sameWeights(first, seeded(2), 0) {
		t.Error("the fit does not follow random_state")
	}
}

func TestStochasticEYReportsTrouble(t *testing.T) {
	views, e := planted(3, 100, 5, 4), stochasticEY{}
	outcome := fit(t, e, views, given{maxIter: 3}).Outcome
	if !outcome.Unconverged || outcome.Iterations != 3 || !strings.Contains(strings.Join(outcome.Warnings, ""), maxIter) {
		t.Errorf("at max_iter: %+v", outcome)
	}
	if _, err := sdk.Fit(t.Context(), e, views, given{learningRate: 100}); err == nil || !strings.Contains(err.Error(), learningRate) {
		t.Errorf("with huge steps: %v", err)
	}
}

func TestStochasticEYHandlesMixedUnitsAndNearCopies(t *testing.T) {
	views := planted(4, 300, 6, 5)
	for row := range 300 {
		x := views[0].RawRowView(row)
		x[0], x[1], x[2] = 1e4*x[0], x[2]+0.03*x[1], 1e-3*x[2]
	}
	got, best := fit(t, stochasticEY{}, views, given{}).Outcome, *fit(t, ccaEY, views, given{}).Outcome.Objective
	if *got.Objective > 0.9999*best || got.Unconverged {
		t.Errorf("objective %v, optimum %v, after %d passes", *got.Objective, best, got.Iterations)
	}
}
