package sparse

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/conformance"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// classesOf cuts a view's first feature into three.
func classesOf(x *mat.Dense) *mat.Dense {
	n, _ := x.Dims()
	y := mat.NewDense(n, 3, nil)
	for i := range n {
		y.Set(i, int(1+math.Round(max(-1, min(1, x.At(i, 0))))), 1)
	}
	standardize(y)
	return y
}

func fitDIABLO(t *testing.T, views []*mat.Dense, y *mat.Dense, params given) *sdk.DirectedModel {
	t.Helper()
	params[tol] = 1e-12
	model, err := sdk.FitOutcome(t.Context(), diablo{}, views, y, params)
	must(t, err)
	return model.(*sdk.DirectedModel)
}

func nonZeros(x *mat.Dense, d int) int {
	return floats.Count(func(w float64) bool { return w != 0 }, mat.Col(nil, d, x))
}

func TestDIABLOKeepsWhatItIsToldInAnyOrderOfViews(t *testing.T) {
	for seed := range uint64(8) {
		views := signalViews(seed, 50, 30, 12, 9)
		y := classesOf(views[0])
		counts := []any{[]any{8, 3}, []any{2, 5}, []any{4, 9}}
		model := fitDIABLO(t, views, y, given{sdk.LatentDimensions: 2, keep: counts, designWeight: 1})
		slices.Reverse(views)
		slices.Reverse(counts)
		reversed := fitDIABLO(t, views, numeric.Columns(y, []int{2, 0, 1}), given{sdk.LatentDimensions: 2, keep: counts, designWeight: 1})
		for i, z := range scores(t, reversed, views) {
			if r := numeric.ColumnCorrelations(numeric.Columns(z, []int{0}), numeric.Columns(z, []int{1})); math.Abs(r[0]) > 1e-10 {
				t.Errorf("view %d's scores correlate at %v", i, r)
			}
			for d := range 2 {
				if got := nonZeros(reversed.Directions(i), d); got != counts[i].([]any)[d] {
					t.Errorf("view %d keeps %d features in dimension %d", i, got, d+1)
				}
				if alike := mat.Dot(reversed.Directions(i).ColView(d), model.Directions(2-i).ColView(d)); math.Abs(alike) < 1-1e-9 {
					t.Errorf("seed %d: reversing the views changes dimension %d of view %d", seed, d+1, i)
				}
			}
		}
	}
}

// The same prepared views serve every fit, so nothing that they remember may outlast its order.
func TestDIABLOAgreesUnderRowOrders(t *testing.T) {
	eachShape(t, func(t *testing.T, views []*mat.Dense) {
		e, y := diablo{}, classesOf(views[0])
		var states []any
		for run, count := range []int{1, 4, 4, 1000} {
			values := given{sdk.LatentDimensions: 3, keep: count, tol: 1e-12}
			params, err := e.Spec().Resolve(values, len(views), 0)
			must(t, err)
			req := sdk.PreparedRequest{Params: params, Names: make([]string, len(views)), Outcome: y}
			var shuffled []*mat.Dense
			for i, x := range views {
				if run == 0 {
					own, _ := e.Spec().PrepareInputs(params, i, 0)
					state, err := e.Prepare(t.Context(), sdk.PrepareRequest{View: x, Params: own})
					must(t, err)
					states = append(states, state)
				}
				var order []int
				if i > 0 || run%2 == 1 {
					order = numeric.NewRand(uint64(run/2), "order", i).Perm(x.RawMatrix().Rows)
				}
				req.Views = append(req.Views, sdk.PreparedView{X: x, State: states[i], Order: order})
				shuffled = append(shuffled, numeric.Rows(x, order))
			}
			model, err := e.FitPrepared(t.Context(), req)
			must(t, err)
			want := fitDIABLO(t, shuffled, y, values)
			for i := range views {
				if !mat.EqualApprox(model.(sdk.Weighted).Weights(i), want.Weights(i), 1e-7) {
					t.Errorf("run %d: the weights of view %d differ", run, i)
				}
			}
		}
	})
}

func TestDIABLOKeepsTiedFeatures(t *testing.T) {
	views := signalViews(1, 50, 10, 10)
	views[0].SetCol(9, mat.Col(nil, 0, views[0]))
	model := fitDIABLO(t, views, numeric.Columns(views[0], []int{0}), given{keep: 1})
	if w := model.Directions(0); nonZeros(w, 0) != 2 || w.At(0, 0) != w.At(9, 0) {
		t.Errorf("the direction is %v", mat.Col(nil, 0, w))
	}
}

func TestEachDimensionTakesItsOwnPenalty(t *testing.T) {
	views := signalViews(1, 60, 20, 15)
	model := fit(t, spanCCA, views, given{sdk.LatentDimensions: 2, span: []any{[]any{7, 2}, 3}}).(sdk.Directed)
	got := []int{nonZeros(model.Directions(0), 0), nonZeros(model.Directions(0), 1), nonZeros(model.Directions(1), 0), nonZeros(model.Directions(1), 1)}
	if !slices.Equal(got, []int{7, 2, 3, 3}) {
		t.Errorf("the directions keep %v", got)
	}
}

func TestDIABLOConforms(t *testing.T) { conformance.Test(t, diablo{}, given{keep: 3}) }
