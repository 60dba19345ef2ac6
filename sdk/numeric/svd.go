package numeric

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// gramRange is the smallest eigenvalue of a Gram matrix, relative to its
// largest, that is taken on trust: it still has about ten correct digits.
const gramRange = 1e-6

// TopSVD returns the k largest singular values of a, decreasing, and their
// left and right singular vectors in the orthonormal columns of u and v.
func TopSVD(a *mat.Dense, k int) (values []float64, u, v *mat.Dense, err error) {
	n, p := a.Dims()
	if err := checkWanted(k, min(n, p)); err != nil {
		return nil, nil, nil, err
	}
	gramOf, vectors := Gram, &v
	if p > n {
		gramOf, vectors = RowGram, &u
	}
	gram := gramOf(a, nil)
	if squares := gram.Trace(); !(squares > 1e-120 && squares < 1e120) {
		var largest float64
		for i := range n {
			largest = max(largest, largestMagnitude(a.RawRowView(i)))
		}
		if largest != 0 {
			return scaledSVD(a, largest, k)
		}
	}
	values, *vectors, err = TopEigen(gram, k)
	if err != nil {
		return nil, nil, nil, err
	}
	if trusted(values) < k {
		return directSVD(a, k)
	}
	values = squareRoots(values)
	if p <= n {
		u = Mul(a, v)
		ScaleColumns(u, Reciprocals(1, values))
	} else {
		v = Mul(a.T(), u)
		ScaleColumns(v, Reciprocals(1, values))
	}
	return values, u, v, nil
}

// scaledSVD is TopSVD for entries too large or too small to square.
func scaledSVD(a *mat.Dense, largest float64, k int) (values []float64, u, v *mat.Dense, err error) {
	scale, err := binaryScale(largest)
	if err != nil {
		return nil, nil, nil, err
	}
	var scaled mat.Dense
	scaled.Scale(1/scale, a)
	values, u, v, err = TopSVD(&scaled, k)
	floats.Scale(scale, values)
	return values, u, v, err
}

// directSVD is the slower route that never squares a.
func directSVD(a *mat.Dense, k int) (values []float64, u, v *mat.Dense, err error) {
	var svd mat.SVD
	if !svd.Factorize(a, mat.SVDThin) {
		return nil, nil, nil, errNoConvergence
	}
	n, p := a.Dims()
	var left, right mat.Dense
	svd.UTo(&left)
	svd.VTo(&right)
	return svd.Values(nil)[:k], mat.DenseCopyOf(left.Slice(0, n, 0, k)), mat.DenseCopyOf(right.Slice(0, p, 0, k)), nil
}

// trusted counts the decreasing eigenvalues of a Gram matrix that lie within gramRange.
func trusted(values []float64) int {
	return floats.Count(func(v float64) bool { return v > gramRange*values[0] }, values)
}

func squareRoots(values []float64) []float64 {
	roots := make([]float64, len(values))
	for i, v := range values {
		roots[i] = math.Sqrt(v)
	}
	return roots
}
