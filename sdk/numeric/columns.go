package numeric

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

// Means returns the column means. They are summed as differences from the
// first row, so a constant column's mean is exact and it centres to exact zeros.
func Means(x *mat.Dense) []float64 {
	n, _ := x.Dims()
	first := x.RawRowView(0)
	means := kernel.ColumnSums(x.RawMatrix(), first)
	for j := range means {
		means[j] = first[j] + means[j]/float64(n)
	}
	return means
}

// Norms returns each column's Euclidean norm about the given means, even if its square is out of range.
func Norms(x *mat.Dense, means []float64) []float64 {
	return normsFrom(kernel.ColumnProducts(x.RawMatrix(), means, x.RawMatrix(), means), x, means)
}

// Centered returns a copy of x with the given means subtracted from each row.
func Centered(x *mat.Dense, means []float64) *mat.Dense {
	n, p := x.Dims()
	centered := mat.NewDense(n, p, nil)
	requireShape(len(means) == p)
	from, to := x.RawMatrix(), centered.RawMatrix().Data
	for i := range n {
		row, out := from.Data[i*from.Stride:][:len(means)], to[i*p:][:len(means)]
		for j, mean := range means {
			out[j] = row[j] - mean
		}
	}
	return centered
}

// ScaleColumns multiplies column j of x by factors[j], in place.
func ScaleColumns(x *mat.Dense, factors []float64) {
	raw := x.RawMatrix()
	factors = factors[:raw.Cols]
	for i := range raw.Rows {
		row, rest := raw.Data[i*raw.Stride:][:len(factors)], factors
		// Four at a time take half as long.
		for ; len(row) >= 4 && len(rest) >= 4; row, rest = row[4:], rest[4:] {
			row[0] *= rest[0]
			row[1] *= rest[1]
			row[2] *= rest[2]
			row[3] *= rest[3]
		}
		for j, factor := range rest {
			row[j] *= factor
		}
	}
}

// Reciprocals returns scale/v for each value, and 0 for a value of 0.
func Reciprocals(scale float64, values []float64) []float64 {
	reciprocals := make([]float64, len(values))
	for j, v := range values {
		if v != 0 {
			reciprocals[j] = scale / v
		}
	}
	return reciprocals
}

// UnitColumns returns a copy of x whose columns are centred and of length 1,
// so that their inner products are correlations. Constant columns become 0.
func UnitColumns(x *mat.Dense) *mat.Dense {
	means := Means(x)
	unit := Centered(x, means)
	ScaleColumns(unit, Reciprocals(1, Norms(x, means)))
	return unit
}

// Rows returns a copy of the given rows of x, or x itself if rows is nil.
func Rows(x *mat.Dense, rows []int) *mat.Dense {
	if rows == nil {
		return x
	}
	_, p := x.Dims()
	taken := mat.NewDense(len(rows), p, nil)
	for i, row := range rows {
		copy(taken.RawRowView(i), x.RawRowView(row))
	}
	return taken
}

// Columns returns a copy of the given columns.
func Columns(x *mat.Dense, columns []int) *mat.Dense {
	n, _ := x.Dims()
	out := mat.NewDense(n, len(columns), nil)
	for i := range n {
		from, to := x.RawRowView(i), out.RawRowView(i)
		for at, j := range columns {
			to[at] = from[j]
		}
	}
	return out
}

// Finite reports whether x is free of NaNs and infinities.
func Finite(x *mat.Dense) bool {
	n, p := x.Dims()
	// One long row spares narrow scores the cost of many short ones.
	if raw := x.RawMatrix(); n > 1 && raw.Stride == p && p < 64 {
		return Finite(mat.NewDense(1, n*p, raw.Data[:n*p]))
	}
	for i := range n {
		// A finite sum of squares settles it, and is several times quicker than a look at each.
		row := x.RawRowView(i)
		if squares := Dot(row, row); squares-squares != 0 && slices.ContainsFunc(row, func(v float64) bool { return v-v != 0 }) {
			return false
		}
	}
	return true
}

// ScaleRows multiplies row i of x by factors[i], in place, and returns x.
func ScaleRows(x *mat.Dense, factors []float64) *mat.Dense {
	for i, factor := range factors {
		floats.Scale(factor, x.RawRowView(i))
	}
	return x
}
