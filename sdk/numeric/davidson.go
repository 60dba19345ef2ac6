package numeric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// topEigenPenalised is TopEigen for a matrix whose off-diagonal part has a norm of
// about size. A penalty stretches the diagonal far below that, which stalls Lanczos
// and would leave a large problem to the cubic direct method.
func topEigenPenalised(a *mat.SymDense, k int, size float64) ([]float64, *mat.Dense, error) {
	order := a.SymmetricDim()
	diagonal := make([]float64, order)
	for i := range diagonal {
		diagonal[i] = a.At(i, i)
	}
	top := slices.Max(diagonal)
	if order < 800 || k > order/50 || top-slices.Min(diagonal) <= 10*size {
		return TopEigen(a, k)
	}
	preconditioner := make([]float64, order)
	for i, v := range diagonal {
		preconditioner[i] = 1 / (1 + top - v)
	}
	// The direct method takes over if these steps do not suffice.
	values, rows := davidson(a, k, preconditioner, min(order/5, 300))
	if rows == nil {
		return TopEigen(a, k)
	}
	return values, mat.DenseCopyOf(rows.T()), nil
}

// davidson returns the k largest eigenvalues and their vectors in rows, or nil if so many
// steps do not find them. It is Davidson's (1975) method on blocks, with a fixed diagonal
// preconditioner. It fills the lower triangle of a's storage.
func davidson(a *mat.SymDense, k int, preconditioner []float64, steps int) ([]float64, *mat.Dense) {
	order := a.SymmetricDim()
	whole := mirrored(a.RawSymmetric())
	// Spare vectors keep a close neighbour of the k-th from slowing it.
	width := k + 2
	capacity := 12 * width
	basis := mat.NewDense(capacity, order, nil)
	images := mat.NewDense(capacity, order, nil)
	projected := mat.NewDense(capacity, capacity, nil)

	corrections := mat.NewDense(width, order, nil)
	random := NewRand(0, "davidson", 0)
	corrections.Apply(func(_, j int, _ float64) float64 { return random.NormFloat64() * preconditioner[j] }, corrections)
	for size := 0; steps > 0; steps-- {
		added := size
		size = appendOrthonormal(basis, size, corrections)
		if size == added {
			break
		}
		space := rowRange(basis, 0, size)
		rowRange(images, added, size).Copy(Mul(whole, rowRange(basis, added, size).T()).T())
		projected.Slice(0, size, added, size).(*mat.Dense).Mul(space, rowRange(images, added, size).T())

		full := size+width > capacity
		wanted := width
		if full {
			wanted = capacity / 3
		}
		values, mixtures, err := eigenRows(mat.NewSymDense(capacity, projected.RawMatrix().Data).SliceSym(0, size).(*mat.SymDense), wanted)
		if err != nil {
			break
		}
		vectors := Mul(mixtures, space)
		products := Mul(mixtures, rowRange(images, 0, size))
		var worst float64
		for d := range width {
			residual := corrections.RawRowView(d)
			floats.AddScaledTo(residual, products.RawRowView(d), -values[d], vectors.RawRowView(d))
			floats.Mul(residual, preconditioner)
			if d < k {
				worst = max(worst, math.Sqrt(Dot(residual, residual)))
			}
		}
		if worst <= 1e-12*max(1, values[0]) {
			return values[:k:k], rowRange(vectors, 0, k)
		}
		if full {
			basis.Copy(vectors)
			images.Copy(products)
			projected.Zero()
			for d, value := range values {
				projected.Set(d, d, value)
			}
			size = wanted
		}
	}
	return nil, nil
}

// appendOrthonormal extends the first size rows of basis by what is new in the
// candidates, and returns the number of rows that then count.
func appendOrthonormal(basis *mat.Dense, size int, candidates *mat.Dense) int {
	space := lanczos{basis: basis}
	for d := range candidates.RawMatrix().Rows {
		candidate := candidates.RawRowView(d)
		basis.SetRow(size, candidate)
		if _, length := space.orthonormalize(size); length > 1e-8*math.Sqrt(Dot(candidate, candidate)) {
			size++
		}
	}
	return size
}
