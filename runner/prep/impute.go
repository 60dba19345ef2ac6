package prep

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/table"
)

// Impute is the operation impute.
type Impute struct {
	Strategy string `key:"strategy" default:"mean" choices:"mean,median" help:"which of the training values' averages to use"`
}

// Name implements [Operation].
func (*Impute) Name() string { return "impute" }

// Help implements [Operation].
func (*Impute) Help() string { return "fill missing values with their feature's mean or median" }

func (op *Impute) learn(x *mat.Dense, _ *table.Frame) (Stage, error) {
	fills, _ := moments(x)
	for j := 0; j < len(fills) && op.Strategy == "median"; j++ {
		fills[j] = quantile(sortedColumn(x, j), 0.5)
	}
	return Stage{Fill: &Fill{fills}}, nil
}

// Fill has a value for each feature's gaps: 0 if the training rows had only gaps.
type Fill struct {
	Values []float64 `cbor:"values"`
}

func (f *Fill) width(in int) (int, bool) { return in, len(f.Values) == in }

func (f *Fill) apply(x *mat.Dense, _ *table.Frame) (*mat.Dense, error) {
	return eachValue(x, func(j int, v float64) float64 {
		if math.IsNaN(v) {
			return f.Values[j]
		}
		return v
	}), nil
}
