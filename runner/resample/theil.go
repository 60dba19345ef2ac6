package resample

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// ErrTooFewRows says that too few rows are left once one is set aside for each confound.
var ErrTooFewRows = errors.New("too few rows are left to shuffle; use fewer confounds or dimensions")

// theil maps residuals, which are not exchangeable, to the uncorrelated ones
// of Theil (1965) and back. With N an orthonormal basis of the confounds and
// the intercept, one row is set aside per column of N. Those rows of N have the
// SVD A S C', and H is the kept rows of N times C.
type theil struct {
	aside, kept []int
	a, h        *mat.Dense
	// damping is the diagonal of (I+S)^-1.
	damping []float64
	// groups, if not nil, have no means in the confounds or the views. They are
	// first turned into contrasts, and then take the intercept's place. Setting
	// a plain row aside would break up its group.
	groups [][]int
}

func newTheil(c Confounds, n int, groups [][]int) (*theil, error) {
	t := &theil{a: &mat.Dense{}, groups: groups}
	rows := lists.Range(n)
	basis := t.reflected(c.basis)
	if groups == nil {
		basis = c.WithIntercept(n)
	} else {
		rows = nil
		for _, group := range groups {
			rows = append(rows, group[1:]...)
		}
	}
	if len(rows)-basis.RawMatrix().Cols < MinTestRows {
		return nil, ErrTooFewRows
	}
	t.aside = lists.Pick(rows, pivotRows(numeric.Rows(basis, rows)))
	t.kept = slices.DeleteFunc(rows, func(row int) bool { return slices.Contains(t.aside, row) })

	var svd mat.SVD
	if !svd.Factorize(numeric.Rows(basis, t.aside), mat.SVDThin) {
		return nil, errors.New("the confounds could not be decomposed")
	}
	var right mat.Dense
	svd.UTo(t.a)
	svd.VTo(&right)
	t.h = numeric.Mul(numeric.Rows(basis, t.kept), &right)
	for _, s := range svd.Values(nil) {
		t.damping = append(t.damping, 1/(1+s))
	}
	return t, nil
}

// pivotRows picks a row for each column, as a pivoted QR of the transpose does:
// always the one furthest from the span of those before. Samples with like
// confounds tie, and then the first is taken, so that rounding has no say.
func pivotRows(basis *mat.Dense) (picked []int) {
	n, count := basis.Dims()
	rest := mat.DenseCopyOf(basis)
	squares := make([]float64, n)
	for range count {
		for i := range squares {
			squares[i] = numeric.Dot(rest.RawRowView(i), rest.RawRowView(i))
		}
		largest := slices.Max(squares)
		pivot := slices.IndexFunc(squares, func(square float64) bool { return square >= largest*(1-1e-9) })
		direction := mat.Row(nil, pivot, rest)
		for i := range n {
			numeric.Axpy(rest.RawRowView(i), -numeric.Dot(rest.RawRowView(i), direction)/squares[pivot], direction)
		}
		picked = append(picked, pivot)
	}
	return picked
}

// reduce returns the Theil residuals of x, a row for each kept row. For centred x
// they are x[kept] - H ((I+S)^-1 H' x[kept] + A' x[aside]). It is the
// transpose of restore, and so ignores the confounds' part of x.
func (t *theil) reduce(x *mat.Dense) *mat.Dense {
	x = t.reflected(x)
	// Centring keeps a constant column exactly constant.
	means := make([]float64, x.RawMatrix().Cols)
	if t.groups == nil {
		means = numeric.Means(x)
	}
	reduced := numeric.Rows(x, t.kept)
	for i := range t.kept {
		numeric.Axpy(reduced.RawRowView(i), -1, means)
	}
	along := numeric.ScaleRows(numeric.Mul(t.h.T(), reduced), t.damping)
	along.Add(along, numeric.Mul(t.a.T(), numeric.Centered(numeric.Rows(x, t.aside), means)))
	t.subtractAlong(reduced, along)
	return reduced
}

// restore returns x plus the ordinary residuals that Theil residuals stand for. It overwrites those.
func (t *theil) restore(x, reduced *mat.Dense) *mat.Dense {
	dst := t.reflected(mat.DenseCopyOf(x))
	along := numeric.Mul(t.h.T(), reduced)
	aside := numeric.Mul(t.a, along)
	for i, row := range t.aside {
		numeric.Axpy(dst.RawRowView(row), -1, aside.RawRowView(i))
	}
	t.subtractAlong(reduced, numeric.ScaleRows(along, t.damping))
	for i, row := range t.kept {
		numeric.Axpy(dst.RawRowView(row), 1, reduced.RawRowView(i))
	}
	return t.reflected(dst)
}

// reflected turns each group into its mean, in its first row, and contrasts, or
// back again. It is the Householder reflection that swaps the constant with that row.
func (t *theil) reflected(x *mat.Dense) *mat.Dense {
	if t.groups == nil {
		return x
	}
	x = mat.DenseCopyOf(x)
	along := make([]float64, x.RawMatrix().Cols)
	for _, rows := range t.groups {
		first := x.RawRowView(rows[0])
		share := 1 / math.Sqrt(float64(len(rows)))
		copy(along, first)
		for _, row := range rows {
			numeric.Axpy(along, share, x.RawRowView(row))
		}
		for _, row := range rows {
			numeric.Axpy(x.RawRowView(row), -share/(1+share), along)
		}
		numeric.Axpy(first, -1/(1+share), along)
	}
	return x
}

// subtractAlong takes H times along from the kept rows, in place.
func (t *theil) subtractAlong(kept, along *mat.Dense) {
	blas64.Gemm(blas.NoTrans, blas.NoTrans, -1, t.h.RawMatrix(), along.RawMatrix(), 1, kept.RawMatrix())
}
