package kernel

import (
	"context"
	"encoding"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestPreparedOrdersAgreeWithFit(t *testing.T) {
	train, fresh := planted(80, 1), planted(20, 2)
	eachEstimator(t, func(t *testing.T, e sdk.Estimator, given params) {
		req := sdk.PreparedRequest{Names: []string{"a", "b", "c"}, Params: must(e.Spec().Resolve(given, 3, 0))}
		var shuffled []*mat.Dense
		for i, x := range train {
			own, seed := e.Spec().PrepareInputs(req.Params, i, 0)
			state := must(e.(sdk.Preparer).Prepare(t.Context(), sdk.PrepareRequest{View: x, Params: own, Seed: seed}))
			order := numeric.NewRand(1, "order", i).Perm(80)
			req.Views = append(req.Views, sdk.PreparedView{X: x, State: state, Order: order})
			shuffled = append(shuffled, numeric.Rows(x, order))
		}
		m := must(e.(sdk.Preparer).FitPrepared(t.Context(), req))
		sameScores(t, scoresOf(m, fresh), scoresOf(fit(t, e, shuffled, given), fresh), 1e-7)
	})
}

func TestRowAloneOrInABatch(t *testing.T) {
	batch := planted(blockRows+9, 2)[0]
	eachEstimator(t, func(t *testing.T, e sdk.Estimator, given params) {
		m := fit(t, e, planted(80, 1), given)
		for _, i := range []int{0, 77, blockRows + 8} {
			row := numeric.Rows(batch, []int{i})
			if !mat.Equal(must(m.Transform(0, row)), numeric.Rows(must(m.Transform(0, batch)), []int{i})) {
				t.Errorf("row %d scores differently alone", i)
			}
			if u, ok := m.(sdk.Uncertain); ok && must(u.Deviation(0, row))[0] != must(u.Deviation(0, batch))[i] {
				t.Errorf("row %d has another deviation alone", i)
			}
		}
	})
}

func TestSavedModels(t *testing.T) {
	train := planted(80, 1)
	eachEstimator(t, func(t *testing.T, e sdk.Estimator, given params) {
		m := fit(t, e, train, given)
		state := must(m.(encoding.BinaryMarshaler).MarshalBinary())
		loaded := must(e.(sdk.Loader).Load(state))
		sameScores(t, scoresOf(loaded, train), scoresOf(m, train), 0)
		if !reflect.DeepEqual(loaded, m) {
			t.Error("the loaded model differs")
		}
		for name, damage := range map[string]func(*modelState){
			"one view":     func(s *modelState) { s.Views = s.Views[:1] },
			"kind":         func(s *modelState) { s.Views[1].Kernel.Kind = "cosine" },
			"gamma":        func(s *modelState) { s.Views[1].Kernel.Gamma = math.NaN() },
			"no landmarks": func(s *modelState) { s.Views[0].Landmarks = nil },
			"origin":       func(s *modelState) { s.Views[0].Origin = nil },
			"offset":       func(s *modelState) { s.Views[2].Offset[0] = math.Inf(1) },
			"coefficients": func(s *modelState) { s.Views[2].Coefficients = mat.NewDense(3, 2, nil) },
		} {
			var s modelState
			if err := sdk.UnmarshalState(state, &s); err != nil {
				t.Fatal(err)
			}
			damage(&s)
			if _, err := e.(sdk.Loader).Load(must(sdk.MarshalState(&s))); err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	})
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	eachEstimator(t, func(t *testing.T, e sdk.Estimator, given params) {
		if _, err := sdk.Fit(ctx, e, planted(80, 1), given); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestRefusals(t *testing.T) {
	train := planted(40, 1)
	for _, c := range []struct {
		estimator sdk.Estimator
		views     []*mat.Dense
		given     params
		want      string
	}{
		{kcca{}, affine(train, 0, 0.1), nil, "constant"},
		{kcca{}, train, params{gamma: 1e-30}, "tells no training rows"},
		{kcca{}, train, params{kernelName: linear, sdk.LatentDimensions: 4}, "lower latent_dimensions to 3"},
		{kcca{}, train, params{kernelName: poly, degree: 5000}, "lower gamma or degree"},
		{gaussianProcess{}, train, params{alpha: 100.0}, "lower alpha"},
		{gaussianProcess{}, train, params{lengthScale: 1e200}, "length_scale"},
	} {
		if _, err := sdk.Fit(t.Context(), c.estimator, c.views, c.given); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v, want %q", c.given, err, c.want)
		}
	}
}

func TestKernelValuesAcrossBlocksOfColumns(t *testing.T) {
	const p = 2*blockColumns + 3
	rng := numeric.NewRand(1, "wide", 0)
	all := mat.NewDense(7, p, nil)
	all.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, all)
	x := all.Slice(0, 4, 0, p).(*mat.Dense)
	e := expansion{function{Kind: rbf, Gamma: 1. / p}, all.RawRowView(4), all.Slice(5, 7, 0, p).(*mat.Dense)}
	got := e.at(x, e.Origin)
	for i := range 4 {
		for l := range 2 {
			var distance float64
			for j, origin := range e.Origin {
				difference := x.At(i, j) - origin - e.Landmarks.At(l, j)
				distance += difference * difference
			}
			if want := math.Exp(-distance / p); math.Abs(got.At(i, l)-want) > 1e-14 {
				t.Errorf("row %d at landmark %d: %v, want %v", i, l, got.At(i, l), want)
			}
		}
	}
}
