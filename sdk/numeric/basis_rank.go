package numeric

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// rankCutoff is the share of a column's own length that may lie outside a basis.
	rankCutoff = 1e-10
	// RoundingSpread is the largest spread, relative to a column's level, that
	// counts as rounding noise, as between 0.3 and 0.1+0.2.
	RoundingSpread = 1e-14
)

// allowances returns the length that the basis may leave out of each column.
// Each is in its column's own units, so the rank depends on none.
func (b *Basis) allowances() []float64 {
	n, _ := b.x.Dims()
	noise := RoundingSpread * math.Sqrt(float64(n))
	allowed := make([]float64, len(b.Means))
	for j, norm := range b.norms() {
		allowed[j] = max(rankCutoff*norm, noise*math.Abs(b.Means[j]))
	}
	return allowed
}

// mayOmit reports whether parts of the columns with these lengths count as absent.
func (b *Basis) mayOmit(parts []float64) bool {
	for j, allowed := range b.allowances() {
		if parts[j] > allowed {
			return false
		}
	}
	return true
}

// decomposeFactor finds at most limit directions from any F with F'F = X'X.
// The quick way sees only those within rankCutoff of the largest.
func (b *Basis) decomposeFactor(f *mat.Dense, limit int) (err error) {
	rows := mat.DenseCopyOf(f)
	if err := nearlyOrthogonalize(rows); err != nil {
		return err
	}
	if b.Values, b.q, err = jacobiSVD(rows, limit, rankCutoff); err != nil || b.Rank() == limit {
		return err
	}
	rows.Sub(f, Mul(Mul(f, b.q), b.q.T()))
	if b.mayOmit(Norms(rows, make([]float64, len(b.Means)))) {
		return nil
	}
	b.Values, b.q, err = jacobiSVD(gradedFactor(f, b.allowances(), limit), limit, 0)
	return err
}

// gradedFactor returns the R of f = QR, by Gram-Schmidt on the longest remaining
// column, with a row for each of at most limit directions. Once what remains of a
// column is within its allowance, its later entries are exactly 0. So the rounding
// of large dependent columns cannot swamp the direction of a small one.
func gradedFactor(f *mat.Dense, allowed []float64, limit int) *mat.Dense {
	rest := mat.DenseCopyOf(f.T())
	factor := mat.NewDense(limit, len(allowed), nil)
	lengths := Norms(f, make([]float64, len(allowed)))
	for step := range limit {
		for j, length := range lengths {
			if length <= allowed[j] {
				lengths[j] = 0
			}
		}
		pivot := floats.MaxIdx(lengths)
		longest := lengths[pivot]
		if longest == 0 {
			return rowRange(factor, 0, step)
		}
		unit := rest.RawRowView(pivot)
		floats.Scale(1/longest, unit)
		row := factor.RawRowView(step)
		row[pivot] = longest
		lengths[pivot] = 0
		for j, length := range lengths {
			if length == 0 {
				continue
			}
			column := rest.RawRowView(j)
			row[j] = Dot(unit, column)
			Axpy(column, -row[j], unit)
			lengths[j] = math.Sqrt(Dot(column, column))
			// Taking away a multiple of the pivot brings in that much of its noise.
			allowed[j] = max(allowed[j], math.Abs(row[j])/longest*allowed[pivot])
		}
	}
	return factor
}
