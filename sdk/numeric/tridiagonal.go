package numeric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

// tridiagonal is T = H'AH, where H is a product of Householder reflections
// I - tau v v' (Golub and Van Loan, 2013, chapter 8).
type tridiagonal struct {
	diagonal, beside []float64 // beside[i] joins i and i+1; the last is 0
	norm             float64   // bounds the eigenvalues' magnitudes
	tau              []float64
	reflectors       blas64.Symmetric // row i holds its v right of the diagonal
}

// tridiagonalize reduces a, in place. It must be laid out as by scaledUpper.
// Each reflection is applied in the pass that prepares the next, so the matrix is read once a step.
func tridiagonalize(a blas64.Symmetric) *tridiagonal {
	n, padded := a.N, a.Stride
	t := &tridiagonal{diagonal: make([]float64, n), beside: make([]float64, n), norm: 1, tau: make([]float64, n), reflectors: a}
	vectors := slices.Collect(slices.Chunk(make([]float64, 4*padded), padded))
	// The rows from i on still lack the update by v and w.
	v, w, next, product := vectors[0], vectors[1], vectors[2], vectors[3]
	for i := range n {
		row := a.Data[i*padded+i : i*padded+n]
		Axpy(row, -v[i], w[i:n])
		Axpy(row, -w[i], v[i:n])
		if t.diagonal[i] = row[0]; i == n-1 {
			break
		}
		t.beside[i], t.tau[i] = householder(row[1:])
		clear(next[:i+1])
		copy(next[i+1:], row[1:])
		clear(product)
		kernel.Sweep(a.Data, i+1, v, w, next, product)
		floats.Scale(t.tau[i], product[i+1:])
		Axpy(product[i+1:], -t.tau[i]/2*Dot(product[i+1:], next[i+1:]), next[i+1:])
		v, w, next, product = next, product, v, w
	}
	var before float64
	for i, after := range t.beside {
		t.norm = max(t.norm, math.Abs(before)+math.Abs(t.diagonal[i])+math.Abs(after))
		before = after
	}
	return t
}

// householder overwrites x with the v for which I - tau vv' maps x to (beta, 0, 0, ...).
func householder(x []float64) (beta, tau float64) {
	squares := Dot(x[1:], x[1:])
	if squares < 1e-200 {
		return x[0], 0
	}
	beta = -math.Copysign(math.Sqrt(x[0]*x[0]+squares), x[0])
	tau = (beta - x[0]) / beta
	floats.Scale(1/(x[0]-beta), x)
	x[0] = 1
	return beta, tau
}

func (t *tridiagonal) reflector(i int) []float64 {
	return t.reflectors.Data[i*t.reflectors.Stride:][i+1 : len(t.diagonal)]
}

// top returns A's k largest eigenvalues, and their vectors in rows.
func (t *tridiagonal) top(k int) (values []float64, rows *mat.Dense, err error) {
	found := false
	if k <= 2*len(kernel.Shifts{}) && 2*k <= len(t.diagonal) || 8*k <= len(t.diagonal) {
		values = t.largest(k)
		rows, found = t.inverseIteration(values)
	}
	if !found {
		all, err := t.divide()
		if err != nil {
			return nil, nil, err
		}
		values, rows = all.largest(k)
	}
	t.reflectBack(rows)
	return values, rows, nil
}

// reflectBack turns rows of eigenvectors of T into those of A, in place.
func (t *tridiagonal) reflectBack(rows *mat.Dense) {
	const group = 48
	k, n := rows.Dims()
	if k >= group {
		for to := n - 2; to > 0; to -= group {
			t.reflectGroup(rows, max(0, to-group), to)
		}
		return
	}
	for i := n - 3; i >= 0; i-- {
		v := t.reflector(i)
		for d := range k {
			z := rows.RawRowView(d)[i+1:]
			Axpy(z, -t.tau[i]*Dot(v, z), v)
		}
	}
}

// reflectGroup applies some reflections at once, as I - V'Y for their vectors in
// the rows of V and a Y of the same shape (Bischof and Van Loan, 1987).
func (t *tridiagonal) reflectGroup(rows *mat.Dense, from, to int) {
	k, n := rows.Dims()
	v := mat.NewDense(to-from, n-from-1, nil)
	for i := range to - from {
		copy(v.RawRowView(i)[i:], t.reflector(from+i))
	}
	// Y is an upper triangle times V, and each row of the triangle follows from those below.
	overlaps, triangle := RowGram(v, nil), mat.NewDense(to-from, to-from, nil)
	for i := to - from - 1; i >= 0; i-- {
		row, tau := triangle.RawRowView(i), t.tau[from+i]
		row[i] = tau
		for j := i + 1; j < to-from; j++ {
			Axpy(row, -tau*overlaps.At(i, j), triangle.RawRowView(j))
		}
	}
	z := rows.Slice(0, k, from+1, n).(*mat.Dense)
	along := Mul(Mul(z, v.T()), triangle.T())
	blas64.Gemm(blas.NoTrans, blas.NoTrans, -1, along.RawMatrix(), v.RawMatrix(), 1, z.RawMatrix())
}
