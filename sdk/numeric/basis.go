package numeric

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

// Basis is the thin SVD X - Means = U diag(Values) Q' of a view, with as many
// directions as it takes to give each column to within 1e-10 of its own length.
// It keeps X, which must not change while the Basis is in use.
type Basis struct {
	Means  []float64 // all zero if X is not centred
	Values []float64 // decreasing; empty at rank 0

	x     *mat.Dense
	norms func() []float64 // of the columns, about Means
	u     func() *mat.Dense
	q     *mat.Dense    // nil if X'U gives it accurately, as for most wide views
	gram  *mat.SymDense // of the centred columns; nil for wide or uncentred views
	// gramSuffices says that products of columns lose no direction to rounding.
	gramSuffices bool
	repeats      *repeats // nil unless X is wide, and has equal rows
}

// NewBasis decomposes x, about its column means if center is set. Ordinary data
// costs one Gram matrix of the shorter side; mixed units and nearly dependent
// columns cost more, and are as accurate.
func NewBasis(x *mat.Dense, center bool) (*Basis, error) { return newBasis(x, center, nil) }

// NewBasisFrom is NewBasis about the means, for an x that is not wide and whose [Scatter] with itself is known.
func NewBasisFrom(x, scatter *mat.Dense) (*Basis, error) {
	n, p := x.Dims()
	requireShape(p <= n)
	return newBasis(x, true, mat.NewSymDense(p, scatter.RawMatrix().Data))
}

func newBasis(x *mat.Dense, center bool, gram *mat.SymDense) (*Basis, error) {
	n, p := x.Dims()
	b := &Basis{Means: make([]float64, p), x: x}
	b.u = sync.OnceValue(b.leftVectors)
	limit := n
	if center {
		b.Means, limit = Means(x), n-1
	}
	if p > n {
		b.repeats = findRepeats(x)
	}
	switch {
	case b.repeats != nil:
		gram = b.repeats.gram(x, b.Means)
		limit -= n - len(b.repeats.distinct)
	case p > n:
		gram = RowGram(x, b.Means)
	case gram == nil:
		gram = tallGram(x, b.Means)
	}
	if err := b.decompose(gram, limit); err != nil {
		return nil, err
	}
	if !center {
		b.gram = nil // correlations need products about the means
	}
	return b, nil
}

// Rotated returns the basis of the view's coordinates U diag(Values), which does not keep X.
func (b *Basis) Rotated() *Basis {
	u := b.U()
	x := mat.DenseCopyOf(u)
	ScaleColumns(x, b.Values)
	return &Basis{Means: make([]float64, b.Rank()), Values: b.Values, x: x, u: func() *mat.Dense { return u }}
}

// Rank returns the number of directions.
func (b *Basis) Rank() int { return len(b.Values) }

// U returns the left singular vectors (n x rank), or nil at rank 0. They are
// computed on first use and shared: do not change them.
func (b *Basis) U() *mat.Dense { return b.u() }

func (b *Basis) leftVectors() *mat.Dense {
	if b.Rank() == 0 {
		return nil
	}
	u := CenteredMul(b.x, b.Means, b.q)
	ScaleColumns(u, Reciprocals(1, b.Values))
	return u
}

// PreciseU returns U with columns that are orthonormal to rounding. Those of U
// may be so to only ten digits. It must not be changed.
func (b *Basis) PreciseU() *mat.Dense {
	if b.q == nil {
		return b.U()
	}
	// One step of Newton and Schulz, U(3I - U'U)/2, squares the error.
	u := b.leftVectors()
	step := Scatter(u, nil, u, nil, nil)
	step.Scale(-0.5, step)
	for d := range b.Values {
		step.Set(d, d, 1.5+step.At(d, d))
	}
	return Mul(u, step)
}

// Cross returns U'V (rank x other's rank), V being the other basis's U. On
// tall, well-conditioned views it forms neither.
func (b *Basis) Cross(other *Basis) *mat.Dense {
	return b.CrossFrom(other, func() *mat.Dense { return tallScatter(b.x, b.Means, other.x, other.Means) })
}

// CrossFrom is Cross for a caller with a quicker way to the views' [Scatter], should that suffice.
func (b *Basis) CrossFrom(other *Basis, scatter func() *mat.Dense) *mat.Dense {
	if !b.gramSuffices || !other.gramSuffices {
		return Mul(b.U().T(), other.U())
	}
	cross := Mul(Mul(b.q.T(), scatter()), other.q)
	ScaleColumns(cross, Reciprocals(1, other.Values))
	ScaleRows(cross, Reciprocals(1, b.Values))
	return cross
}

// Along returns U'z. On a tall view it does not form U.
func (b *Basis) Along(z *mat.Dense) *mat.Dense {
	if b.q == nil {
		return CrossProduct(b.U(), nil, z, nil)
	}
	return ScaleRows(CrossProduct(b.q, nil, CenteredCross(b.x, b.Means, z), nil), Reciprocals(1, b.Values))
}

// Project returns the coordinates Q'(rows - Means)' of further rows, a column for each.
func (b *Basis) Project(rows *mat.Dense) *mat.Dense {
	if b.q != nil {
		return multiplyFactors(kernel.Whole, columnFactor(b.q, nil, nil), rowFactor(rows, b.Means))
	}
	products := multiplyFactors(kernel.Whole, rowFactor(b.x, b.Means), rowFactor(rows, b.Means))
	return ScaleRows(Mul(b.U().T(), products), Reciprocals(1, b.Values))
}

// Coordinates is the transpose of [Basis.Project].
func (b *Basis) Coordinates(rows *mat.Dense) *mat.Dense {
	if b.q != nil {
		return CenteredMul(rows, b.Means, b.q)
	}
	return mat.DenseCopyOf(b.Project(rows).T())
}

// Scores returns (X - Means) Q a for coordinates a (rank x k).
func (b *Basis) Scores(a *mat.Dense) *mat.Dense {
	if b.q != nil {
		return CenteredMul(b.x, b.Means, Mul(b.q, a))
	}
	return Mul(b.U(), ScaleRows(mat.DenseCopyOf(a), b.Values))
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

// Expand returns the weights Q a (p x k) for coordinates a (rank x k). Columns
// that centre to zero get exactly 0, and duplicated columns share their weight.
func (b *Basis) Expand(a *mat.Dense) *mat.Dense {
	if b.q != nil {
		return Mul(b.q, a)
	}
	duals := Mul(b.U(), ScaleRows(mat.DenseCopyOf(a), Reciprocals(1, b.Values)))
	if b.repeats != nil {
		return b.repeats.cross(b.x, b.Means, duals)
	}
	return CenteredCross(b.x, b.Means, duals)
}

// Loadings returns each feature's correlation with the scores (X - Means) Q a.
// On a tall, centred, well-conditioned view its cost does not depend on the number of rows.
func (b *Basis) Loadings(a *mat.Dense) *mat.Dense {
	if b.gram == nil || !b.gramSuffices {
		return Loadings(b.x, b.Scores(a))
	}
	scores := ScaleRows(mat.DenseCopyOf(a), b.Values) // in the coordinates of U
	_, k := a.Dims()
	scoreNorms := Norms(scores, make([]float64, k))
	p := b.gram.SymmetricDim()
	loadings := Mul(mat.NewDense(p, p, b.gram.RawSymmetric().Data), b.Expand(a)) // Gram filled both triangles.
	ScaleColumns(loadings, Reciprocals(1, scoreNorms))
	ScaleRows(loadings, Reciprocals(1, b.norms()))
	loadings.Apply(func(_, _ int, r float64) float64 { return max(-1, min(1, r)) }, loadings)
	return loadings
}
