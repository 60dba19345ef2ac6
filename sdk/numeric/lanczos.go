package numeric

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// TopEigenOf is TopEigen for a symmetric operator too large to form: apply
// overwrites dst with the operator's product with x, and leaves x alone.
func TopEigenOf(ctx context.Context, apply func(dst, x []float64), order, k int) (values []float64, vectors *mat.Dense, err error) {
	if err := checkWanted(k, order); err != nil {
		return nil, nil, err
	}
	if order <= 2*krylovSize(k) {
		return topEigenOfSmall(ctx, apply, order, k)
	}
	values, rows, err := newLanczos(apply, order, 2000*krylovSize(k)).top(ctx, k)
	if err != nil {
		return nil, nil, err
	}
	return values, mat.DenseCopyOf(rows.T()), nil
}

// topEigenOfSmall forms the operator, which takes fewer products than iterating.
func topEigenOfSmall(ctx context.Context, apply func(dst, x []float64), order, k int) ([]float64, *mat.Dense, error) {
	data, axis := make([]float64, order*order), make([]float64, order)
	for i := range order {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		axis[i] = 1
		apply(data[i*order:(i+1)*order], axis)
		axis[i] = 0
	}
	return TopEigen(mat.NewSymDense(order, data), k)
}

// krylovSize is how many vectors are held before a restart.
func krylovSize(k int) int { return 2*k + 40 }

// lanczos is thick-restart Lanczos (Wu and Simon, 2000) with full reorthogonalisation.
type lanczos struct {
	apply  func(dst, x []float64)
	order  int
	budget int     // products left
	norm   float64 // the longest product so far: a lower bound on the operator's norm
	random *rand.Rand
	basis  *mat.Dense // orthonormal rows: the locked vectors, then the Krylov space
}

func newLanczos(apply func(dst, x []float64), order, budget int) *lanczos {
	return &lanczos{apply: apply, order: order, budget: budget, random: rand.New(rand.NewPCG(1, 1))}
}

// top returns the k largest eigenvalues, and their vectors in rows.
func (l *lanczos) top(ctx context.Context, k int) (values []float64, rows *mat.Dense, err error) {
	l.basis = mat.NewDense(krylovSize(k)+1, l.order, nil)
	if values, rows, err = l.converge(ctx, 0, k, math.Inf(-1)); err != nil {
		return nil, nil, err
	}
	// A Krylov space holds one vector per distinct eigenvalue. So search the
	// rest of the space from new starts until nothing there beats the k-th.
	for values[0] > values[k-1]+l.tolerance(values[k-1]) {
		bar := values[k-1] + l.tolerance(values[k-1])
		l.basis.Copy(rows)
		next, row, err := l.converge(ctx, k, 1, bar)
		if err != nil {
			return nil, nil, err
		}
		if next[0] <= bar {
			break
		}
		d := k - 1
		for ; d > 0 && values[d-1] < next[0]; d-- {
			values[d] = values[d-1]
			rows.SetRow(d, rows.RawRowView(d-1))
		}
		values[d] = next[0]
		rows.SetRow(d, row.RawRowView(0))
	}
	return values, rows, nil
}

func (l *lanczos) tolerance(value float64) float64 { return residualTolerance(value, l.norm) }

// converge returns the k largest eigenpairs orthogonal to the first locked rows
// of the basis. Those clearly below bar are found only roughly.
func (l *lanczos) converge(ctx context.Context, locked, k int, bar float64) ([]float64, *mat.Dense, error) {
	const checkEvery = 10
	capacity := l.basis.RawMatrix().Rows - 1 - locked
	projected := mat.NewSymDense(capacity, nil)
	l.draw(locked)
	for size := 1; ; size++ {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		overlaps, remainder, err := l.extend(locked + size)
		if err != nil {
			return nil, nil, err
		}
		for i, overlap := range overlaps[locked:] {
			projected.SetSym(i, size-1, overlap)
		}
		wanted := k
		if size == capacity {
			wanted = k + (capacity-k)/3
		} else if size < k || size%checkEvery != 0 {
			continue
		}
		values, mixtures, err := eigenRows(projected.SliceSym(0, size).(*mat.SymDense), wanted)
		if err != nil {
			return nil, nil, err
		}
		space, done := rowRange(l.basis, locked, locked+size), true
		for d, value := range values[:k] {
			// An eigenvector above bar can be at most residual/(bar-value) of this one.
			done = done && remainder*math.Abs(mixtures.At(d, size-1)) <= max(l.tolerance(value), 1e-7*(bar-value))
		}
		if done {
			return slices.Clip(values[:k]), Mul(rowRange(mixtures, 0, k), space), nil
		}
		if size == capacity {
			space.Copy(Mul(mixtures, space))
			space.SetRow(wanted, l.basis.RawRowView(locked+size))
			projected.Zero()
			for d, value := range values {
				projected.SetSym(d, d, value)
			}
			size = wanted
		}
	}
}

// extend fills a row of the basis from the product with the row before. It
// returns that product's overlaps with the earlier rows and the length of the rest.
func (l *lanczos) extend(row int) (overlaps []float64, remainder float64, err error) {
	if l.budget--; l.budget < 0 {
		return nil, 0, errNoConvergence
	}
	v := l.basis.RawRowView(row)
	clear(v)
	l.apply(v, l.basis.RawRowView(row-1))
	// Working near unit length keeps the squares in range.
	scale, err := binaryScale(largestMagnitude(v))
	if err != nil {
		return nil, 0, err
	}
	floats.Scale(1/scale, v)
	l.norm = max(l.norm, scale*math.Sqrt(Dot(v, v)))
	overlaps, remainder = l.orthonormalize(row)
	floats.Scale(scale, overlaps)
	if remainder *= scale; remainder <= 16*roundoff*l.norm {
		l.draw(row) // the space is invariant, and only rounding was left
		remainder = 0
	}
	return overlaps, remainder, nil
}

// draw fills a row of the basis with a random direction.
func (l *lanczos) draw(row int) {
	v := l.basis.RawRowView(row)
	for i := range v {
		v[i] = l.random.NormFloat64()
	}
	l.orthonormalize(row)
}

// orthonormalize takes the earlier rows out of a row of the basis by two rounds
// of Gram-Schmidt, and divides it by the length that remains.
func (l *lanczos) orthonormalize(row int) (overlaps []float64, length float64) {
	v := l.basis.RawRowView(row)
	overlaps = make([]float64, row)
	if row > 0 {
		earlier, round := rowRange(l.basis, 0, row).RawMatrix(), make([]float64, row)
		for range 2 {
			blas64.Gemv(blas.NoTrans, 1, earlier, unitStride(v), 0, unitStride(round))
			blas64.Gemv(blas.Trans, -1, earlier, unitStride(round), 1, unitStride(v))
			floats.Add(overlaps, round)
		}
	}
	if length = math.Sqrt(Dot(v, v)); length > 0 {
		floats.Scale(1/length, v)
	}
	return overlaps, length
}
