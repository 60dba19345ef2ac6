package prep

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/table"
)

func init() {
	registerOperation(40, &Impute{})
	registerStage("fill", &Fill{})
}

// Impute is the operation impute.
type Impute struct {
	Strategy string `key:"strategy" default:"mean" choices:"mean,median" help:"which of the training values' averages to use"`
}

// Name implements [Operation].
func (*Impute) Name() string { return "impute" }

// Help implements [Operation].
func (*Impute) Help() string { return "fill missing values with their feature's mean or median" }

// Traits implements [Operation].
func (*Impute) Traits() Traits {
	return Traits{Words: "imputed", Missing: Fills, AnyValue: true, KeepsFeatures: true, AppliesToDropped: true}
}

func (op *Impute) learn(x *mat.Dense, _ *table.Frame) (Stage, error) {
	fills, _ := moments(x)
	if op.Strategy == "median" {
		for j := range fills {
			fills[j] = quantile(sortedColumn(x, j), 0.5)
		}
	}
	return &Fill{fills}, nil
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
