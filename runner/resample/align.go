package resample

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Procrustes returns the orthogonal R, reflections allowed, that brings
// target·R closest to reference.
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
