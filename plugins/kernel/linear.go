package kernel

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// findLinearDirections serves the linear kernel without K(U,U) = UU', in which
// large columns would round small ones away. The landmarks give way to an
// orthonormal basis Q of their span, so that the features are K(x,Q') = xQ.
func (f *features) findLinearDirections(x *mat.Dense) error {
	span, err := numeric.NewBasis(f.Landmarks, false)
	if err != nil || span.Rank() == 0 {
		return err
	}
	q := directionsOf(span)
	f.Landmarks = mat.DenseCopyOf(q.T())
	basis, err := numeric.NewBasis(numeric.CenteredMul(x, f.Origin, q), true)
	if err != nil || basis.Rank() == 0 {
		return err
	}
	f.toDirections = directionsOf(basis)
	f.means = numeric.Mul(mat.NewDense(1, span.Rank(), basis.Means), f.toDirections)
	f.variances = basis.Variances()
	f.unit = basis.U()
	return nil
}

// directionsOf returns the right singular vectors, in columns.
func directionsOf(basis *numeric.Basis) *mat.Dense {
	identity := mat.NewDense(basis.Rank(), basis.Rank(), nil)
	for d := range basis.Rank() {
		identity.Set(d, d, 1)
	}
	return basis.Expand(identity)
}
