package resample

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Confounds is the span of some columns and an intercept.
type Confounds struct {
	// basis is orthonormal and centred, or nil if no column varies.
	basis *mat.Dense
}

// NewConfounds spans the columns of the designs, of which any may be nil.
func NewConfounds(designs ...*mat.Dense) (Confounds, error) {
	joined := SideBySide(designs...)
	if joined == nil {
		return Confounds{}, nil
	}
	basis, err := numeric.NewBasis(numeric.UnitColumns(joined), true)
	if err != nil {
		return Confounds{}, err
	}
	return Confounds{basis.U()}, nil
}

// Count is the number of independent columns besides the intercept.
func (c Confounds) Count() int {
	if c.basis == nil {
		return 0
	}
	return c.basis.RawMatrix().Cols
}

// WithIntercept has an orthonormal basis of the intercept and the confounds, in so many rows.
func (c Confounds) WithIntercept(rows int) *mat.Dense {
	return SideBySide(mat.NewDense(rows, 1, slices.Repeat([]float64{1 / math.Sqrt(float64(rows))}, rows)), c.basis)
}

// Remove returns the residuals (I - Q Q')(x - means), for the orthonormal basis Q,
// or x itself if there are no confounds.
// A column that is left with only rounding noise becomes zero.
func (c Confounds) Remove(x *mat.Dense) *mat.Dense {
	if c.basis == nil {
		return x
	}
	means := numeric.Means(x)
	residuals := numeric.Centered(x, means)
	residuals.Sub(residuals, numeric.Mul(c.basis, numeric.Mul(c.basis.T(), residuals)))
	return withoutRoundingNoise(residuals, x, means)
}

// Deflate subtracts from x the multiples of own that leave it uncorrelated with c,
// as a regression on own with the instruments c does. If own spans scores of x and c those
// of another view, that lowers the rank of the views' cross-covariance by their
// number, whatever the weights (Wedderburn's rank reduction). With orthonormal bases
// Q of c and P of own, it is [Confounds.Remove] of x - P (Q'P)⁺ Q'x, for centred x.
func (c Confounds) Deflate(x *mat.Dense, own Confounds) (*mat.Dense, error) {
	if c.basis == nil || own.basis == nil {
		return c.Remove(x), nil
	}
	var cosines mat.SVD
	if !cosines.Factorize(numeric.Mul(c.basis.T(), own.basis), mat.SVDThin) {
		return nil, errors.New("the earlier scores could not be decomposed")
	}
	means := numeric.Means(x)
	residuals := numeric.Centered(x, means)
	// A score that is unrelated to all instruments has no multiple to find.
	rank := floats.Count(func(cosine float64) bool { return cosine > 1e-6 }, cosines.Values(nil))
	if rank > 0 {
		var multiples mat.Dense
		cosines.SolveTo(&multiples, numeric.Mul(c.basis.T(), residuals), rank)
		residuals.Sub(residuals, numeric.Mul(own.basis, &multiples))
	}
	return withoutRoundingNoise(c.Remove(residuals), x, means), nil
}

// withoutRoundingNoise zeroes, in place, the residuals of columns that were explained all but exactly.
func withoutRoundingNoise(residuals, x *mat.Dense, means []float64) *mat.Dense {
	keep := numeric.Norms(residuals, make([]float64, len(means)))
	for j, before := range numeric.Norms(x, means) {
		if keep[j] > 1e-10*before {
			keep[j] = 1
		} else {
			keep[j] = 0
		}
	}
	numeric.ScaleColumns(residuals, keep)
	return residuals
}

// SideBySide joins the columns of the matrices that are not nil.
func SideBySide(parts ...*mat.Dense) *mat.Dense {
	var joined *mat.Dense
	for _, part := range parts {
		switch {
		case joined == nil:
			joined = part
		case part != nil:
			wider := &mat.Dense{}
			wider.Augment(joined, part)
			joined = wider
		}
	}
	return joined
}
