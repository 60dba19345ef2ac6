package prep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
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
		Missing: Fills, AnyValue: true, KeepsFeatures: true, AppliesToDropped: true, Erases: Gaps,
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
	fills, _ := moments(in.x)
	residuals := in.done.groupings() != nil || slices.ContainsFunc(in.done, func(s Stage) bool { return s.effect().confounds != nil && !s.effect().batches })
	for j := range fills {
		switch {
		case op.Strategy == halfMin:
			fills[j] = halfMinimum(present(in.x, j))
		case op.Strategy == "median" && !residuals:
			fills[j] = quantile(sortedColumn(in.x, j), 0.5)
		}
	}
	return &Fill{Values: fills, Guesses: op.Strategy != halfMin}, nil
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

func (*Fill) effect() effect { return effect{sameColumns: true, elementwise: true, scaling: true} }

func (f *Fill) width(in int) (int, bool) { return in, len(f.Values) == in }

func (f *Fill) apply(in input) (*mat.Dense, error) {
	return in.eachValue(func(j int, v float64) float64 {
		if math.IsNaN(v) {
			return f.Values[j]
		}
		return v
	}), nil
}
