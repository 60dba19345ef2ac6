package sdk

import (
	"context"
	"errors"
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// echoEstimator's model is the request that it was fitted on.
type echoEstimator struct{}

type echoModel struct {
	Model
	req PreparedRequest
}

func (echoEstimator) Spec() Spec { return pairSpec }

func (e echoEstimator) Fit(ctx context.Context, req FitRequest) (Model, error) {
	return PrepareAndFit(ctx, e, req)
}

func (echoEstimator) Prepare(_ context.Context, req PrepareRequest) (any, error) {
	if req.Params.Int("knots") < 0 {
		return nil, errors.New("raise knots")
	}
	return req.Params.Int("knots"), nil
}

func (echoEstimator) FitPrepared(_ context.Context, req PreparedRequest) (Model, error) {
	return echoModel{req: req}, nil
}

func TestFitPreparesEachView(t *testing.T) {
	x, y := mat.NewDense(2, 1, nil), mat.NewDense(2, 3, nil)
	model, err := Fit(t.Context(), echoEstimator{}, []*mat.Dense{x, y}, map[string]any{"knots": []any{3, 4}, RandomState: 8})
	want := echoModel{req: PreparedRequest{
		Views: []PreparedView{{X: x, State: 3}, {X: y, State: 4}}, Names: []string{"0", "1"}, Seed: 8,
		Params: Params{LatentDimensions: 1, Center: true, "knots": PerView{3, 4}, RandomState: 8},
	}}
	if err != nil || !reflect.DeepEqual(model, want) {
		t.Errorf("got %+v, %v; want %+v", model, err, want)
	}
}

func TestFitRefuses(t *testing.T) {
	rows := func(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }
	for _, c := range []struct {
		views []*mat.Dense
		knots any
		want  string
	}{
		{[]*mat.Dense{rows(1, 2)}, 1, "a fit needs at least two views, or one and an outcome"},
		{[]*mat.Dense{rows(1), rows(1)}, 1, "a fit needs at least two rows"},
		{[]*mat.Dense{rows(1, 2), rows(1, 2, 3)}, 1, "view 1 has 3 rows, but view 0 has 2"},
		{[]*mat.Dense{rows(1, 2), rows(1, math.NaN())}, 1, "view 1 has missing or infinite values"},
		{[]*mat.Dense{rows(1, 2), rows(1, 2)}, 0.5, "knots must be an integer, not 0.5"},
		{[]*mat.Dense{rows(1, 2), rows(1, 2)}, []any{1, -1}, "view 1: raise knots"},
	} {
		if _, err := Fit(t.Context(), echoEstimator{}, c.views, map[string]any{"knots": c.knots}); errorText(err) != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
