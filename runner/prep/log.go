package prep

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/table"
)

func init() {
	registerOperation(50, &Log1p{})
	registerOperation(60, &CLR{})
	registerStage("log1p", &Log1p{})
	registerStage("clr", &CLR{})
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
	return Traits{Words: "transformed to ln(1 + x)", Missing: Passes, KeepsFeatures: true}
}

func (op *Log1p) learn(*mat.Dense, *table.Frame) (Stage, error) { return op, nil }

func (*Log1p) effect() effect { return effect{sameColumns: true, elementwise: true} }

func (*Log1p) width(in int) (int, bool) { return in, true }

func (*Log1p) apply(x *mat.Dense, _ *table.Frame) (*mat.Dense, error) {
	if err := requireAbove(x, -1, "log1p needs values above -1, so put it before any centring or leave this view out of it"); err != nil {
		return nil, err
	}
	return eachValue(x, func(_ int, v float64) float64 { return math.Log1p(v) }), nil
}

// CLR is the operation clr, the centred log-ratio of Aitchison (1982):
// ln(x + Pseudocount) less its mean over the row. It too is its own stage.
type CLR struct {
	Pseudocount float64 `key:"pseudocount" min:"0" help:"added to every value first, so that zeros have a logarithm" cbor:"pseudocount"`
}

// Name implements [Operation].
func (*CLR) Name() string { return "clr" }

// Help implements [Operation].
func (*CLR) Help() string { return "take logarithms and subtract each row's mean, for compositions" }

// Traits implements [Operation].
func (op *CLR) Traits() Traits {
	return Traits{
		Words: fmt.Sprintf("transformed to centred log-ratios with a pseudocount of %g", op.Pseudocount), Option: "pseudocount",
		Citation: "Aitchison, J. (1982). The statistical analysis of compositional data. Journal of the Royal Statistical Society B, 44, 139-177.",
		Missing:  Blocks, KeepsFeatures: true,
	}
}

func (op *CLR) learn(*mat.Dense, *table.Frame) (Stage, error) { return op, nil }

func (*CLR) effect() effect { return effect{sameColumns: true} }

func (*CLR) width(in int) (int, bool) { return in, true }

func (op *CLR) apply(x *mat.Dense, _ *table.Frame) (*mat.Dense, error) {
	if err := requireAbove(x, -op.Pseudocount, "clr needs positive values, so for counts with zeros write clr: {pseudocount: 1}"); err != nil {
		return nil, err
	}
	logs := eachValue(x, func(_ int, v float64) float64 { return math.Log(v + op.Pseudocount) })
	n, p := logs.Dims()
	for i := range n {
		row := logs.RawRowView(i)
		floats.AddConst(-row[0], row) // A row of equal values becomes exactly 0.
		sum := 0.0
		for _, v := range row {
			sum += v
		}
		floats.AddConst(-sum/float64(p), row)
	}
	return logs, nil
}
