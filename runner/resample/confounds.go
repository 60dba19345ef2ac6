package resample

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Confounds is the span of some columns and an intercept.
type Confounds struct {
	// basis is orthonormal and centred, or nil if no column varies.
	basis *mat.Dense
	// narrowed holds what [Confounds.among] has made.
	narrowed *sync.Map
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
	return Confounds{basis.U(), &sync.Map{}}, nil
}

// among is the span on some of the rows. A view has the same ones in every permutation, so it is kept.
func (c Confounds) among(rows []int) Confounds {
	key := string(numeric.Bytes(lists.Map(rows, func(row int) float64 { return float64(row) })))
	if known, found := c.narrowed.Load(key); found {
		return known.(Confounds)
	}
	own := Confounds{}
	// Rows of an orthonormal basis are finite, so they can be decomposed.
	if basis, err := numeric.NewBasis(numeric.Rows(c.basis, rows), true); err == nil && basis.Rank() > 0 {
		own.basis = basis.U()
	}
	c.narrowed.Store(key, own)
	return own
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
// A column that is left with only rounding noise becomes zero. Absent rows stay so, and have no say.
func (c Confounds) Remove(x *mat.Dense) *mat.Dense {
	if c.basis == nil {
		return x
	}
	if present := absent.Present(x); present != nil {
		return absent.Around(x, func(own *mat.Dense) *mat.Dense { return c.among(present).Remove(own) })
	}
	means := numeric.Means(x)
	residuals := numeric.Centered(x, means)
	residuals.Sub(residuals, numeric.Mul(c.basis, numeric.Mul(c.basis.T(), residuals)))
	return withoutRoundingNoise(residuals, x, means)
}

// Rebalance gives residuals back the resemblance inside blocks that the regression took. Confounds that a block shares use up a far larger share
// h of the few degrees of freedom between blocks than of those within. Blocks that are moved whole would then seem less related than they
// are, and give too narrow a null. So each part is divided by its 1 - h, as in the jackknife's residuals (MacKinnon and White, 1985).
func (c Confounds) Rebalance(residuals *mat.Dense, blocks [][]int) *mat.Dense {
	const mostUsed = 0.9 // Beyond it, little but rounding is left to scale.
	rows, _ := residuals.Dims()
	within := Demean(c.basis, blocks).RawMatrix().Data
	usedWithin := numeric.Dot(within, within)
	leftWithin := 1 - min(mostUsed, usedWithin/float64(rows-len(blocks)))
	leftBetween := 1 - min(mostUsed, (float64(c.Count())-usedWithin)/float64(len(blocks)-1))
	balanced := Demean(residuals, blocks)
	var means mat.Dense
	means.Sub(residuals, balanced)
	numeric.Axpy(balanced.RawMatrix().Data, leftWithin/leftBetween, means.RawMatrix().Data)
	return balanced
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
	parts = slices.DeleteFunc(slices.Clone(parts), func(part *mat.Dense) bool { return part == nil })
	if len(parts) <= 1 {
		return cmp.Or(parts...)
	}
	rows, width := parts[0].RawMatrix().Rows, 0
	for _, part := range parts {
		width += part.RawMatrix().Cols
	}
	values := make([]float64, 0, rows*width)
	for i := range rows {
		for _, part := range parts {
			values = append(values, part.RawRowView(i)...)
		}
	}
	return mat.NewDense(rows, width, values)
}
