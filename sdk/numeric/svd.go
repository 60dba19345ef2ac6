package numeric

import (
	"errors"

	"gonum.org/v1/gonum/mat"
)

// TopSVD returns the k largest singular values of a, decreasing, and their
// left and right singular vectors in the columns of u and v.
func TopSVD(a *mat.Dense, k int) (values []float64, u, v *mat.Dense, err error) {
	var svd mat.SVD
	if !Finite(a) || !svd.Factorize(a, mat.SVDThin) {
		return nil, nil, nil, errors.New("the singular values did not converge")
	}
	n, p := a.Dims()
	var left, right mat.Dense
	svd.UTo(&left)
	svd.VTo(&right)
	return svd.Values(nil)[:k], mat.DenseCopyOf(left.Slice(0, n, 0, k)), mat.DenseCopyOf(right.Slice(0, p, 0, k)), nil
}
