package prep

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func init() {
	registerOperation(10, &Center{})
	registerOperation(20, &Standardize{})
	registerOperation(30, &RobustScale{})
	registerStage("affine", &Affine{})
}

// Center is the operation center.
type Center struct{}

// Name implements [Operation].
func (*Center) Name() string { return "center" }

// Help implements [Operation].
func (*Center) Help() string { return "subtract each feature's mean" }

// Traits implements [Operation].
func (*Center) Traits() Traits {
	return Traits{Words: "centred", Missing: Passes, Linear: true, AnyValue: true, KeepsFeatures: true, Erases: origin}
}

func (*Center) learn(in input) (Stage, error) { return centring(in.x), nil }

// centring gives x - mean, and 0 for a feature that is constant.
func centring(x *mat.Dense) *Affine {
	means, varies := moments(x)
	// Once the level is gone, no later operation could tell rounding noise from signal.
	for j, deviation := range varies {
		if deviation > 0 {
			varies[j] = 1
		}
	}
	return &Affine{Shift: means, Factor: varies}
}

// Standardize is the operation standardize.
type Standardize struct{}

// Name implements [Operation].
func (*Standardize) Name() string { return "standardize" }

// Help implements [Operation].
func (*Standardize) Help() string {
	return "subtract each feature's mean and divide by its standard deviation (n-1)"
}

// Traits implements [Operation].
func (*Standardize) Traits() Traits {
	return Traits{Words: "standardised", Missing: Passes, Linear: true, AnyValue: true, KeepsFeatures: true, Erases: origin | Variances}
}

func (*Standardize) learn(in input) (Stage, error) {
	return standardScaling(in.x), nil
}

// standardScaling gives (x - mean) / sd, and 0 for a feature that is constant.
func standardScaling(x *mat.Dense) *Affine {
	means, deviations := moments(x)
	return &Affine{Shift: means, Factor: numeric.Reciprocals(1, deviations)}
}

// RobustScale is the operation robust_scale.
type RobustScale struct{}

// Name implements [Operation].
func (*RobustScale) Name() string { return "robust_scale" }

// Help implements [Operation].
func (*RobustScale) Help() string {
	return "subtract each feature's median and divide by its interquartile range or, if that is 0, its standard deviation"
}

// Traits implements [Operation].
func (*RobustScale) Traits() Traits {
	return Traits{Words: "scaled by median and interquartile range", Missing: Passes, Linear: true, AnyValue: true, KeepsFeatures: true, Erases: origin}
}

// learn gives (x - median) / (Q3 - Q1), and 0 for a feature that is constant.
func (*RobustScale) learn(in input) (Stage, error) {
	medians, spreads := moments(in.x)
	for j, deviation := range spreads {
		sorted := sortedColumn(in.x, j)
		medians[j] = quantile(sorted, 0.5)
		spread := quantile(sorted, 0.75) - quantile(sorted, 0.25)
		// A feature that is mostly one value has only its deviation to scale by.
		if deviation > 0 && spread > explained*deviation {
			spreads[j] = spread
		}
	}
	return &Affine{Shift: medians, Factor: numeric.Reciprocals(1, spreads)}, nil
}

// Affine maps feature j to (x - Shift[j]) * Factor[j]. A nil Factor is all ones.
type Affine struct {
	Shift  []float64 `cbor:"shift"`
	Factor []float64 `cbor:"factor,omitempty"`
}

func (a *Affine) effect() effect {
	return effect{sameColumns: true, elementwise: true, scaling: true, factors: a.Factor}
}

func (a *Affine) width(in int) (int, bool) {
	return in, len(a.Shift) == in && (a.Factor == nil || len(a.Factor) == in)
}

func (a *Affine) apply(in input) (matrix.Matrix, error) {
	return in.eachRow(func(row []float64) {
		numeric.Axpy(row, -1, a.Shift)
		if a.Factor != nil {
			numeric.ScaleColumns(mat.NewDense(1, len(row), row), a.Factor)
		}
	}), nil
}
