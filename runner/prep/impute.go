package prep

import (
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/matrix"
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
	traits := Traits{
		Words: "imputed with the " + op.Strategy, Option: "method of imputation",
		Missing: Fills, AnyValue: true, KeepsFeatures: true, Sparse: true, AppliesToDropped: true, Erases: Gaps,
	}
	if op.Strategy == halfMin {
		traits.Words = "imputed with half of the smallest positive value"
		traits.Needs = Gaps | Ratios
	}
	return traits
}

const halfMin = "half_min"

// learn fills residuals with their mean, 0, whatever the strategy. That is also what
// a gap becomes if it is filled first, so the order of the two makes no difference.
func (op *Impute) learn(in input) (Stage, error) {
	fills, _ := moments(in.rows())
	residuals := in.done.groupings() != nil || slices.ContainsFunc(in.done, func(s Stage) bool { return s.effect().confounds != nil && !s.effect().batches })
	if op.Strategy == halfMin || op.Strategy == "median" && !residuals {
		for columns, block := range matrix.Blocks(in.rows()) {
			for at, j := range columns {
				fills[j] = op.typical(present(block, at))
			}
		}
	}
	return &Fill{Values: fills, Guesses: op.Strategy != halfMin}, nil
}

// typical is the median or [halfMinimum] of a column's observed values, which it may change. That of none is 0.
func (op *Impute) typical(values []float64) float64 {
	if op.Strategy == halfMin || len(values) == 0 {
		return halfMinimum(values)
	}
	return unsortedQuantile(values, 0.5)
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
	// Guesses says that the values stand for no measurement, so that later regressions pass over them.
	Guesses bool `cbor:"guesses,omitempty"`
}

func (*Fill) effect() effect {
	return effect{sameColumns: true, elementwise: true, scaling: true, sparse: true}
}

func (f *Fill) width(in int) (int, bool) { return in, len(f.Values) == in }

func (f *Fill) apply(in input) (matrix.Matrix, error) {
	if in.sparse != nil {
		return in.sparse, nil
	}
	return in.eachValue(func(j int, v float64) float64 {
		if math.IsNaN(v) {
			return f.Values[j]
		}
		return v
	}), nil
}
