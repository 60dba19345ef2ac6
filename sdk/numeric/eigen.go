package numeric

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"
)

// TopEigen returns the k algebraically largest eigenvalues of a, decreasing,
// and their unit eigenvectors in columns. It reads the upper triangle.
func TopEigen(a *mat.SymDense, k int) (values []float64, vectors *mat.Dense, err error) {
	var e mat.EigenSym
	if !e.Factorize(a, true) {
		return nil, nil, errors.New("the eigenvalues did not converge")
	}
	n := a.SymmetricDim()
	var all mat.Dense
	e.VectorsTo(&all)
	values, vectors = make([]float64, k), mat.NewDense(n, k, nil)
	for d := range k {
		values[d] = e.RawValues()[n-1-d]
		vectors.SetCol(d, mat.Col(nil, n-1-d, &all))
	}
	return values, vectors, nil
}

// TopEigenOf is TopEigen for a symmetric operator: apply overwrites dst with its product with x.
func TopEigenOf(ctx context.Context, apply func(dst, x []float64), order, k int) (values []float64, vectors *mat.Dense, err error) {
	data := make([]float64, order*order)
	for i := range order {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		x := make([]float64, order)
		x[i] = 1
		apply(data[i*order:(i+1)*order], x)
	}
	return TopEigen(mat.NewSymDense(order, data), k)
}
