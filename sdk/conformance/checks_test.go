package conformance

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// faulty is PLS, except that it breaks the check that it is named after.
type faulty struct {
	sdk.LinearLoader
	breaks string
	fits   int
}

func (f *faulty) Spec() sdk.Spec {
	return sdk.Spec{Name: "Faulty", Linear: true, TakesGaps: f.breaks == "gaps and absent views"}
}

func (f *faulty) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	x, y := req.Views[0], req.Views[1]
	_, u, v, err := numeric.TopSVD(numeric.CenteredCross(x, numeric.Means(x), y), 1)
	n, p := x.Dims()
	switch f.fits++; {
	case f.breaks == "finite scores of the right shape", f.breaks == "wide data" && p > n,
		f.breaks == "a constant column" && x.At(0, 2) == x.At(1, 2):
		u.Set(0, 0, math.NaN())
	case f.breaks == "same seed, same model":
		u.Scale(float64(f.fits), u)
	case f.breaks == "inputs stay untouched":
		x.Set(0, 0, 0)
	case f.breaks == "cancellation" && ctx.Err() != nil:
		time.Sleep(2 * TimeLimit)
	}
	return &faultyModel{sdk.LinearModel{Views: []sdk.LinearView{{Means: numeric.Means(x), Weights: u}, {Means: numeric.Means(y), Weights: v}}}, f.breaks}, err
}

type faultyModel struct {
	sdk.LinearModel
	breaks string
}

func (m *faultyModel) Transform(view int, x *mat.Dense) (*mat.Dense, error) {
	scores, err := m.LinearModel.Transform(view, x)
	switch m.breaks {
	case "a row scores the same alone":
		numeric.CenterScores(scores)
	case "weights give the scores", "a saved model scores the same":
		scores.Scale(2, scores)
	}
	return scores, err
}

// careless commits the faults that lie between an estimator and its tasks.
type careless struct {
	Subject
	breaks string
}

func (c careless) Fit(ctx context.Context, task Task) (Outcome, error) {
	if c.breaks == "row orders and Prepare agree with Fit" {
		task.Orders = nil
	}
	outcome, err := c.Subject.Fit(ctx, task)
	if c.breaks == "a view ignores the others" {
		outcome.Scores[0] = outcome.Scores[1]
	}
	return outcome, err
}

func TestEachCheckCanFail(t *testing.T) {
	Test(t, &faulty{}, nil)
	TimeLimit = 2 * time.Second
	for _, check := range Checks {
		if check.Run(t.Context(), careless{InProcess(&faulty{breaks: check.Name}), check.Name}, nil) == nil {
			t.Errorf("%q misses its fault", check.Name)
		}
	}
}

type unfit struct{}

func (unfit) Spec() sdk.Spec { return sdk.Spec{Name: "Unfit"} }

func (unfit) Fit(context.Context, sdk.FitRequest) (sdk.Model, error) { return nil, errors.New("never") }

func TestNoCheckPassesWithoutAFit(t *testing.T) {
	for _, check := range Checks {
		if check.Run(t.Context(), InProcess(unfit{}), nil) == nil {
			t.Errorf("%q passes", check.Name)
		}
	}
}
