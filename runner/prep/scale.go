package prep

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Center is the operation center.
type Center struct{}

// Name implements [Operation].
func (*Center) Name() string { return "center" }

// Help implements [Operation].
func (*Center) Help() string { return "subtract each feature's mean" }

func (*Center) learn(x *mat.Dense, _ *table.Frame) (Stage, error) {
	return Stage{Affine: &Affine{Shift: numeric.Means(x)}}, nil
}

// Standardize is the operation standardize.
type Standardize struct{}

// Name implements [Operation].
func (*Standardize) Name() string { return "standardize" }

// Help implements [Operation].
func (*Standardize) Help() string {
	return "subtract each feature's mean and divide by its standard deviation (n-1)"
}

// roundingSpread is the largest spread, relative to a column's level, that
// counts as rounding noise, as between 0.3 and 0.1+0.2. It is never scaled up.
const roundingSpread = 1e-14

func (*Standardize) learn(x *mat.Dense, _ *table.Frame) (Stage, error) {
	return Stage{Affine: standardScaling(x)}, nil
}

func standardScaling(x *mat.Dense) *Affine {
	n, _ := x.Dims()
	means := numeric.Means(x)
	deviations := numeric.Norms(x, means)
	for j := range deviations {
		deviations[j] /= math.Sqrt(float64(n - 1))
		if deviations[j] <= roundingSpread*math.Abs(means[j]) {
			deviations[j] = 0
		}
	}
	return &Affine{Shift: means, Factor: numeric.Reciprocals(1, deviations)}
}

// Affine maps feature j to (x - Shift[j]) * Factor[j]. A nil Factor is all ones.
type Affine struct {
	Shift  []float64 `cbor:"shift"`
	Factor []float64 `cbor:"factor,omitempty"`
}

func (a *Affine) apply(x *mat.Dense) *mat.Dense {
	out := numeric.Centered(x, a.Shift)
	if a.Factor != nil {
		numeric.ScaleColumns(out, a.Factor)
	}
	return out
}
