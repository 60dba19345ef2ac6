package numeric

import (
	"gonum.org/v1/gonum/mat"
)

// Basis is the thin SVD X - Means = U diag(Values) Q' of a view, without the
// directions whose singular value is at most 1e-10 of the largest.
// It keeps X, which must not change while the Basis is in use.
type Basis struct {
	Means  []float64 // all zero if X is not centred
	Values []float64 // decreasing; empty at rank 0

	x, u, q *mat.Dense
}

// NewBasis decomposes x, about its column means if center is set.
func NewBasis(x *mat.Dense, center bool) (*Basis, error) {
	n, p := x.Dims()
	b := &Basis{Means: make([]float64, p), x: x}
	if center {
		b.Means = Means(x)
	}
	values, u, q, err := TopSVD(Centered(x, b.Means), min(n, p))
	if err != nil {
		return nil, err
	}
	for _, s := range values {
		if s > 1e-10*values[0] {
			b.Values = append(b.Values, s)
		}
	}
	if r := b.Rank(); r > 0 {
		b.u, b.q = mat.DenseCopyOf(u.Slice(0, n, 0, r)), mat.DenseCopyOf(q.Slice(0, p, 0, r))
	}
	return b, nil
}

// Rank returns the number of directions.
func (b *Basis) Rank() int { return len(b.Values) }

// U returns the left singular vectors (n x rank), or nil at rank 0. They are
// computed on first use and shared: do not change them.
func (b *Basis) U() *mat.Dense { return b.u }

// Cross returns U'V (rank x other's rank), V being the other basis's U. On
// tall, well-conditioned views it forms neither.
func (b *Basis) Cross(other *Basis) *mat.Dense {
	var cross mat.Dense
	cross.Mul(b.u.T(), other.u)
	return &cross
}

// Variances returns the variance along each direction, s²/(n-1).
func (b *Basis) Variances() []float64 {
	n, _ := b.x.Dims()
	variances := make([]float64, b.Rank())
	for d, s := range b.Values {
		variances[d] = s * s / float64(n-1)
	}
	return variances
}

// Expand returns the weights Q a (p x k) for coordinates a (rank x k).
func (b *Basis) Expand(a *mat.Dense) *mat.Dense {
	var w mat.Dense
	w.Mul(b.q, a)
	return &w
}

// Loadings returns each feature's correlation with the scores (X - Means) Q a.
func (b *Basis) Loadings(a *mat.Dense) *mat.Dense {
	var scores mat.Dense
	scores.Mul(Centered(b.x, b.Means), b.Expand(a))
	return Loadings(b.x, &scores)
}
