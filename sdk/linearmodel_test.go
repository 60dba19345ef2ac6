package sdk

import (
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func smallLinearModel() *LinearModel {
	return &LinearModel{
		Views: []LinearView{
			{Means: []float64{1, 2}, Weights: mat.NewDense(2, 1, []float64{3, -1})},
			{Means: []float64{0}, Weights: mat.NewDense(1, 1, []float64{0.1})},
		},
		Outcome: Diagnostics{Objective: new(-1.5), Iterations: 3, Warnings: []string{"careful"}},
	}
}

func reloadLinear(t *testing.T, m *LinearModel) (Model, error) {
	t.Helper()
	state, err := m.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return LinearLoader{}.Load(state)
}

func TestLinearModelTransform(t *testing.T) {
	m, x := smallLinearModel(), mat.NewDense(2, 2, []float64{1, 2, 3, 3})
	scores, err := m.Transform(0, x)
	if err != nil || !mat.Equal(scores, mat.NewDense(2, 1, []float64{0, 5})) {
		t.Errorf("got %v, %v", scores, err)
	}
	for _, view := range []int{-1, 1, 2} {
		if _, err := m.Transform(view, x); err == nil {
			t.Errorf("view %d accepted two features", view)
		}
	}
}

func TestLinearModelIsDirectedOnlyWithDirections(t *testing.T) {
	m := smallLinearModel()
	if got, err := reloadLinear(t, m); err != nil || !reflect.DeepEqual(got, m) {
		t.Errorf("got %#v, %v", got, err)
	}
	m.Views[0].Directions, m.Views[1].Directions = mat.NewDense(2, 1, []float64{7, 8}), mat.NewDense(1, 1, []float64{9})
	got, err := reloadLinear(t, m)
	if directed, ok := got.(Directed); !ok || directed.Directions(1).At(0, 0) != 9 {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestLinearLoaderRefusesPartsThatDoNotFit(t *testing.T) {
	for name, spoil := range map[string]func(*LinearModel){
		"no views":         func(m *LinearModel) { m.Views = nil },
		"no first weights": func(m *LinearModel) { m.Views[0].Weights = nil },
		"no later weights": func(m *LinearModel) { m.Views[1].Weights = nil },
		"no means":         func(m *LinearModel) { m.Views[0].Means = nil },
		"other width":      func(m *LinearModel) { m.Views[1].Weights = mat.NewDense(1, 2, nil) },
		"NaN mean":         func(m *LinearModel) { m.Views[1].Means[0] = math.NaN() },
		"infinite weight":  func(m *LinearModel) { m.Views[1].Weights.Set(0, 0, math.Inf(1)) },
		"some directions":  func(m *LinearModel) { m.Views[0].Directions = m.Views[0].Weights },
	} {
		m := smallLinearModel()
		spoil(m)
		if _, err := reloadLinear(t, m); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestLinearLoaderRefusesAShapeThatOverflows(t *testing.T) {
	view := map[string]any{"Means": make([]float64, 4), "Weights": matrixClaiming(t, 4, 1<<62+1)}
	if _, err := (LinearLoader{}).Load(mustMarshalState(t, map[string]any{"Views": []any{view, view}})); err == nil {
		t.Error("accepted")
	}
}
