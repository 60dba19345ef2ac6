package numeric

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// basisBlockRows is how many rows of a tall view are transformed at a time.
const basisBlockRows = 2048

// decompose finds at most limit directions from the Gram matrix of the shorter side.
func (b *Basis) decompose(gram *mat.SymDense, limit int) error {
	n, p := b.x.Dims()
	b.norms = sync.OnceValue(func() []float64 {
		if p > n {
			return Norms(b.x, b.Means)
		}
		squares := make([]float64, p)
		for j := range squares {
			squares[j] = gram.At(j, j)
		}
		return normsFrom(squares, b.x, b.Means)
	})
	if size := math.Sqrt(gram.Trace()); !(size > 1/Squarable && size < Squarable) {
		if !Finite(b.x) {
			return errNotFinite
		}
		if err := CheckScales(b.norms(), Squarable); err != nil || size == 0 {
			return err
		}
	}
	if p > n {
		return b.decomposeWide(gram, limit)
	}
	return b.decomposeTall(gram, limit)
}

// decomposeWide finds U from the Gram matrix of the rows. Where that loses some
// directions, it keeps Q instead, since X'U would magnify U's rounding errors.
func (b *Basis) decomposeWide(gram *mat.SymDense, limit int) error {
	n := gram.SymmetricDim()
	values, rows, err := eigenRows(gram, n)
	if err != nil {
		return err
	}
	if b.repeats != nil {
		rows = b.repeats.spread(rows)
	}
	rank := min(limit, trusted(values))
	if rank == limit || b.restIsNull(values, rank, func() []float64 {
		rest := CenteredCross(b.x, b.Means, mat.DenseCopyOf(rowRange(rows, rank, n).T()))
		parts := make([]float64, len(b.Means))
		for j := range parts {
			parts[j] = floats.Norm(rest.RawRowView(j), 2)
		}
		return parts
	}) {
		u := mat.DenseCopyOf(rowRange(rows, 0, rank).T())
		b.Values, b.u = squareRoots(values[:rank]), func() *mat.Dense { return u }
		return nil
	}
	if err := CheckScales(b.norms(), Squarable); err != nil {
		return err
	}
	return b.decomposeFactor(Centered(b.x, b.Means), limit)
}

// restIsNull reports whether the directions after the first rank count as absent.
// A Gram matrix's eigenvalues can only rule that out; measure bounds the length
// of each column of the data itself along those directions.
func (b *Basis) restIsNull(values []float64, rank int, measure func() []float64) bool {
	return values[rank] < 1e-13*values[0] && b.mayOmit(measure())
}

// decomposeTall finds Q from the Gram matrix of the columns.
func (b *Basis) decomposeTall(gram *mat.SymDense, limit int) error {
	b.gram, b.gramSuffices = gram, true
	norms := b.norms()
	if err := CheckScales(norms, Squarable); err != nil {
		return err
	}
	ones := make([]float64, len(norms))
	for j, norm := range norms {
		if norm > 0 {
			ones[j] = 1
		}
	}
	values, rows, err := scaledEigenRows(gram, ones)
	if err != nil {
		return err
	}
	rank := min(limit, trusted(values))
	if rank == len(values) || b.restIsNull(values, rank, func() []float64 {
		// Leaving out the directions V takes XVV' from X, whose column j is at most |XV| |V'e_j| long.
		rest := rowRange(rows, rank, len(values))
		parts := Norms(rest, make([]float64, len(norms)))
		floats.Scale(math.Sqrt(b.gramAlong(rest).Trace()), parts)
		return parts
	}) {
		b.Values, b.q = squareRoots(values[:rank]), mat.DenseCopyOf(rowRange(rows, 0, rank).T())
		return nil
	}

	factor, err := b.smallFactor(norms)
	if err != nil {
		return err
	}
	return b.decomposeFactor(factor, min(limit, len(values)))
}

// smallFactor returns F, of at most p rows, with F'F = X'X and every column
// accurate relative to its own norm.
func (b *Basis) smallFactor(norms []float64) (*mat.Dense, error) {
	inverseNorms := Reciprocals(1, norms)
	values, rows, err := scaledEigenRows(b.gram, inverseNorms)
	if err != nil {
		return nil, err
	}
	if trusted(values) == len(values) {
		ScaleColumns(rows, norms)
		return ScaleRows(rows, squareRoots(values)), nil
	}
	// Along these eigenvectors the data is nearly uncorrelated, so a second Gram
	// matrix resolves the small directions that the first rounded away.
	b.gramSuffices = false
	directions := mat.DenseCopyOf(rows)
	ScaleColumns(directions, inverseNorms)
	factor := Mul(pivotedFactor(b.gramAlong(directions), 1e-28*values[0]), rows)
	ScaleColumns(factor, norms)
	b.equateDuplicates(factor, norms)
	return factor, nil
}

// scaledEigenRows decomposes diag(factors) gram diag(factors), leaving out the
// columns whose factor is 0. The vectors are exactly 0 there.
func scaledEigenRows(gram *mat.SymDense, factors []float64) (values []float64, rows *mat.Dense, err error) {
	kept, _ := floats.Find(nil, func(v float64) bool { return v != 0 }, factors, -1) // never fails for -1
	scaled := mat.NewSymDense(len(kept), nil)
	for i, row := range kept {
		for j, column := range kept[i:] {
			scaled.SetSym(i, i+j, gram.At(row, column)*factors[row]*factors[column])
		}
	}
	values, compact, err := eigenRows(scaled, len(kept))
	if err != nil {
		return nil, nil, err
	}
	rows = mat.NewDense(len(kept), len(factors), nil)
	for d := range kept {
		for j, column := range kept {
			rows.Set(d, column, compact.At(d, j))
		}
	}
	return values, rows, nil
}

// gramAlong returns the Gram matrix of the scores along each row of directions.
func (b *Basis) gramAlong(directions *mat.Dense) *mat.SymDense {
	n, _ := b.x.Dims()
	count, _ := directions.Dims()
	weights, sum := mat.DenseCopyOf(directions.T()), mat.NewSymDense(count, nil)
	for from := 0; from < n; from += basisBlockRows {
		block := rowRange(b.x, from, min(n, from+basisBlockRows))
		sum.AddSym(sum, Gram(CenteredMul(block, b.Means, weights), nil))
	}
	return sum
}

// pivotedFactor returns F with F'F = gram, by Cholesky steps on the largest
// remaining pivot, until none exceeds floor.
func pivotedFactor(gram *mat.SymDense, floor float64) *mat.Dense {
	n := gram.SymmetricDim()
	factor, pivots := mat.NewDense(n, n, nil), make([]float64, n)
	for j := range pivots {
		pivots[j] = gram.At(j, j)
	}
	for step := range n {
		best := floats.MaxIdx(pivots)
		if pivots[best] <= floor {
			return rowRange(factor, 0, step)
		}
		row := mat.Row(factor.RawRowView(step), best, gram)
		for earlier := range step {
			Axpy(row, -factor.At(earlier, best), factor.RawRowView(earlier))
		}
		root := math.Sqrt(pivots[best])
		for j := range row {
			if math.IsInf(pivots[j], -1) {
				row[j] = 0
			}
			row[j] /= root
			pivots[j] -= row[j] * row[j]
		}
		row[best], pivots[best] = root, math.Inf(-1)
	}
	return factor
}

// equateDuplicates makes the factor's columns identical where the view's are.
// A difference of rounding between two large copies would otherwise be a
// visible part of a small direction.
func (b *Basis) equateDuplicates(factor *mat.Dense, norms []float64) {
	for j, norm := range norms {
		for i := range j {
			if norm > 0 && norms[i] == norm && b.gram.At(i, j) > (1-1e-12)*norm*norm &&
				mat.Equal(b.x.ColView(i), b.x.ColView(j)) {
				factor.SetCol(j, mat.Col(nil, i, factor))
				break
			}
		}
	}
}
