package prep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/table"
)

func init() {
	registerOperation(40, &Impute{})
	registerStage("fill", &Fill{})
}

// Impute is the operation impute.
type Impute struct {
	Strategy string `key:"strategy" default:"mean" choices:"mean,median,half_min" help:"the training values' mean or median, or half of the smallest positive one"`
}

// Name implements [Operation].
func (*Impute) Name() string { return "impute" }

// Help implements [Operation].
func (*Impute) Help() string { return "fill missing values from their feature's other values" }

// Traits implements [Operation].
func (op *Impute) Traits() Traits {
	fill := "the " + op.Strategy
	if op.Strategy == "half_min" {
		fill = "half of the smallest positive value"
	}
	return Traits{
		Words: "imputed with " + fill, Option: "method of imputation",
		Missing: Fills, AnyValue: true, KeepsFeatures: true, AppliesToDropped: true,
	}
}

func (op *Impute) learn(x *mat.Dense, _ *table.Frame) (Stage, error) {
	fills, _ := moments(x)
	for j := range fills {
		switch op.Strategy {
		case "median":
			fills[j] = quantile(sortedColumn(x, j), 0.5)
		case "half_min":
			fills[j] = halfMinimum(present(x, j))
		}
	}
	return &Fill{fills}, nil
}

// halfMinimum stands in for a value under the limit of detection. It is 0 if no value is positive.
func halfMinimum(values []float64) float64 {
	positive := slices.DeleteFunc(values, func(v float64) bool { return v <= 0 })
	if len(positive) == 0 {
		return 0
	}
	return slices.Min(positive) / 2
}

// Fill has a value for each feature's gaps: 0 if the training rows had only gaps.
type Fill struct {
	Values []float64 `cbor:"values"`
}

func (*Fill) effect() effect { return effect{sameColumns: true, elementwise: true, scaling: true} }

func (f *Fill) width(in int) (int, bool) { return in, len(f.Values) == in }

func (f *Fill) apply(x *mat.Dense, _ *table.Frame) (*mat.Dense, error) {
	return eachValue(x, func(j int, v float64) float64 {
		if math.IsNaN(v) {
			return f.Values[j]
		}
		return v
	}), nil
}
