package prep

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
)

// This file is all that an operation with a new kind of stage takes.
func init() {
	registerOperation(1000, &toy{})
	registerStage("ceiling", &ceiling{})
}

// toy states no more than it must.
type toy struct{}

func (*toy) Name() string   { return "toy" }
func (*toy) Help() string   { return "cap all values at the largest in training" }
func (*toy) Traits() Traits { return Traits{Words: "capped"} }

func (*toy) learn(in input) (Stage, error) { return &ceiling{mat.Max(in.x)}, nil }

type ceiling struct {
	Limit float64 `cbor:"limit"`
}

func (*ceiling) effect() effect { return effect{} }

func (*ceiling) width(in int) (int, bool) { return in, true }

func (c *ceiling) apply(in input) (matrix.Matrix, error) {
	return in.eachValue(func(_ int, v float64) float64 { return min(v, c.Limit) }), nil
}

func TestNothingIsAssumedOfAnOperationThatSaysNothing(t *testing.T) {
	recipe := Recipe{&toy{}, &Impute{}}
	_, blocker := recipe.Imputes()
	if blocker != "toy" || !recipe.Projects() || len(recipe.UpToLastLog()) != 1 || len(recipe[:1].UpToLinear()) != 1 {
		t.Error("the operation is taken for more than it states")
	}
	learnt, _ := mustLearn(t, recipe, mat.NewDense(2, 1, []float64{1, 3}), nil)
	fitted := storedAndRead(t, learnt)
	if fitted.Elementwise() || fitted.Scaling(1) != nil || fitted.Origins(1) != nil || !fitted.Reduces() {
		t.Error("the stage is taken for more than it states")
	}
	got, err := fitted.Apply(mat.NewDense(2, 1, []float64{2, 9}), nil)
	if err != nil || !mat.Equal(got, mat.NewDense(2, 1, []float64{2, 3})) {
		t.Errorf("got %v, %v", got, err)
	}
}
