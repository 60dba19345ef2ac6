package prep

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

func init() {
	registerOperation(50, &Log1p{})
	registerStage("log1p", &Log1p{})
}

// BadValue is a value that an operation is not defined for.
type BadValue struct {
	// Feature is among those that entered the recipe, or -1 after pca.
	Row, Feature int
	Value        float64
	Advice       string
}

func (b *BadValue) Error() string { return fmt.Sprintf("%v is out of range; %s", b.Value, b.Advice) }

func requireAbove(x *mat.Dense, limit float64, advice string) error {
	n, _ := x.Dims()
	for i := range n {
		for j, v := range x.RawRowView(i) {
			if v <= limit {
				return &BadValue{Row: i, Feature: j, Value: v, Advice: advice}
			}
		}
	}
	return nil
}

// Log1p is the operation log1p. It learns nothing, and so is its own stage.
type Log1p struct{}

// Name implements [Operation].
func (*Log1p) Name() string { return "log1p" }

// Help implements [Operation].
func (*Log1p) Help() string { return "take the natural logarithm of 1 plus each value" }

// Traits implements [Operation].
func (*Log1p) Traits() Traits {
	return Traits{Words: "transformed to ln(1 + x)", Missing: Passes, KeepsFeatures: true, Erases: Ratios}
}

func (op *Log1p) learn(input) (Stage, error) { return op, nil }

func (*Log1p) effect() effect { return effect{sameColumns: true, elementwise: true} }

func (*Log1p) width(in int) (int, bool) { return in, true }

func (*Log1p) apply(in input) (*mat.Dense, error) {
	if err := requireAbove(in.x, -1, "log1p needs values above -1, so put it before any centring or leave this view out of it"); err != nil {
		return nil, err
	}
	return in.eachValue(func(_ int, v float64) float64 { return math.Log1p(v) }), nil
}
