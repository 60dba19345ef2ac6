package resample

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Procrustes returns the orthogonal R, reflections allowed, that brings
// target·R closest to reference: R = U V', where target'·reference = U S V'.
func Procrustes(reference, target *mat.Dense) (*mat.Dense, error) {
	var svd mat.SVD
	if !svd.Factorize(numeric.Mul(target.T(), reference), mat.SVDThin) {
		return nil, errors.New("the loadings could not be aligned")
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	return numeric.Mul(&u, v.T()), nil
}

// Match returns the signed permutation R for which the columns of target·R
// have the largest total inner product with those of reference.
func Match(reference, target *mat.Dense) *mat.Dense {
	products := numeric.Mul(target.T(), reference)
	k, _ := products.Dims()
	matching := mat.NewDense(k, k, nil)
	for column, row := range assign(k, func(row, column int) float64 { return -math.Abs(products.At(row, column)) }) {
		matching.Set(row, column, math.Copysign(1, products.At(row, column)))
	}
	return matching
}

// assign gives each of k columns its own row at least total cost, by the
// Hungarian method: rows join one at a time along a shortest augmenting path.
func assign(k int, cost func(row, column int) float64) (rowOf []int) {
	// Column k is where each new row waits.
	rowOf = slices.Repeat([]int{-1}, k+1)
	rowPrice := make([]float64, k)
	columnPrice := make([]float64, k+1)
	cameFrom := make([]int, k)
	for joining := range k {
		rowOf[k] = joining
		slack := slices.Repeat([]float64{math.Inf(1)}, k+1)
		reached := make([]bool, k+1)
		at := k
		for rowOf[at] >= 0 {
			reached[at] = true
			row := rowOf[at]
			next := -1
			for column := range k {
				if reached[column] {
					continue
				}
				reduced := cost(row, column) - rowPrice[row] - columnPrice[column]
				if reduced < slack[column] {
					slack[column] = reduced
					cameFrom[column] = at
				}
				if next < 0 || slack[column] < slack[next] {
					next = column
				}
			}
			step := slack[next]
			for column, isReached := range reached {
				if isReached {
					rowPrice[rowOf[column]] += step
					columnPrice[column] -= step
				} else {
					slack[column] -= step
				}
			}
			at = next
		}
		for ; at != k; at = cameFrom[at] {
			rowOf[at] = rowOf[cameFrom[at]]
		}
	}
	return rowOf[:k]
}
