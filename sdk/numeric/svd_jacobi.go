package numeric

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// jacobiRow is a row being rotated, with its squared length.
type jacobiRow struct {
	data    []float64
	squares float64
}

// jacobiSVD returns at most limit singular values of f above cutoff times the
// largest, and their right vectors in columns. It overwrites f, which must not be
// zero, by rotating pairs of rows until all are orthogonal. That never mixes columns,
// so it is accurate whatever their units (Demmel and Veselić, 1992).
func jacobiSVD(f *mat.Dense, limit int, cutoff float64) (values []float64, q *mat.Dense, err error) {
	const maxSweeps = 60
	count, p := f.Dims()
	rows := make([]jacobiRow, count)
	for i := range rows {
		rows[i].data = f.RawRowView(i)
	}
	for sweep, settled := 0, false; !settled; sweep++ {
		if sweep == maxSweeps {
			return nil, nil, errNoConvergence
		}
		rows, settled = longestRows(rows, min(cutoff, 4*roundoff)), true
		for i := range rows {
			for j := i + 1; j < len(rows); j++ {
				settled = rotateApart(&rows[i], &rows[j]) && settled
			}
		}
	}
	rows = longestRows(rows, cutoff)
	rows = rows[:min(limit, len(rows))]
	values, q = make([]float64, len(rows)), mat.NewDense(p, len(rows), nil)
	for d, row := range rows {
		values[d] = math.Sqrt(row.squares)
	}
	for j := range p {
		weights := q.RawRowView(j)
		for d, row := range rows {
			weights[d] = row.data[j] / values[d]
		}
	}
	return values, q, nil
}

// nearlyOrthogonalize does most of the rotating at the speed of matrix products,
// in place. Each Gram matrix settles the rows within gramRange of its longest.
func nearlyOrthogonalize(f *mat.Dense) error {
	count, _ := f.Dims()
	var floor float64
	for from := 0; from < count-1; {
		rest := rowRange(f, from, count)
		values, rotation, err := eigenRows(RowGram(rest, nil), count-from)
		if err != nil || values[0] <= floor {
			return err
		}
		floor = max(floor, roundoff*roundoff*values[0])
		rest.Copy(Mul(rotation, rest))
		from += trusted(values)
	}
	return nil
}

// longestRows measures the rows, sorts them by decreasing length and drops
// those of at most cutoff times the longest, in place.
func longestRows(rows []jacobiRow, cutoff float64) []jacobiRow {
	for i, row := range rows {
		rows[i].squares = Dot(row.data, row.data)
	}
	slices.SortStableFunc(rows, func(a, b jacobiRow) int { return cmp.Compare(b.squares, a.squares) })
	floor := cutoff * cutoff * rows[0].squares
	return slices.DeleteFunc(rows, func(row jacobiRow) bool { return row.squares <= floor })
}

// rotateApart makes two rows orthogonal, and reports whether they all but were.
func rotateApart(a, b *jacobiRow) (settled bool) {
	const tolerance = 1e-12
	overlap := Dot(a.data, b.data)
	// The test is against the shorter row, since a trace of a long row in it
	// would swamp its scores.
	if math.Abs(overlap) <= tolerance*min(a.squares, b.squares) {
		return true
	}
	settled = math.Abs(overlap) <= tolerance*math.Sqrt(a.squares)*math.Sqrt(b.squares)
	cotangent := (a.squares - b.squares) / (2 * overlap) // of twice the angle
	tan := math.Copysign(1/(math.Abs(cotangent)+math.Hypot(1, cotangent)), cotangent)
	cos := 1 / math.Sqrt(1+tan*tan)
	blas64.Rot(unitStride(a.data), unitStride(b.data), cos, cos*tan)
	a.squares = max(0, a.squares+tan*overlap)
	b.squares = max(0, b.squares-tan*overlap)
	return settled
}
