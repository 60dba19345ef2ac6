// Package absent does arithmetic on the preprocessed rows and the scores of a view that some samples lack.
// Such a sample has a row of NaN, and every other row is finite. Where none is absent, nothing is copied or changed.
package absent

import (
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Any reports whether a row of x is absent.
func Any(x *mat.Dense) bool {
	raw := x.RawMatrix()
	for i := range raw.Rows {
		if math.IsNaN(raw.Data[i*raw.Stride]) {
			return true
		}
	}
	return false
}

// Present lists the rows that all the matrices have. It is nil if none is absent, and empty if all are.
func Present(matrices ...*mat.Dense) []int {
	if !slices.ContainsFunc(matrices, Any) {
		return nil
	}
	return slices.DeleteFunc(lists.Range(matrices[0].RawMatrix().Rows), func(row int) bool {
		return slices.ContainsFunc(matrices, func(x *mat.Dense) bool { return math.IsNaN(x.At(row, 0)) })
	})
}

// Count is the number of rows that all the matrices have.
func Count(matrices ...*mat.Dense) int {
	if present := Present(matrices...); present != nil {
		return len(present)
	}
	return matrices[0].RawMatrix().Rows
}

// Alike sorts the rows by which of the views they have, and leaves out those that have none.
func Alike(views []*mat.Dense) (groups [][]int) {
	known := map[string]int{}
	for row := range views[0].RawMatrix().Rows {
		var had []byte
		for view, x := range views {
			if !math.IsNaN(x.At(row, 0)) {
				had = binary.AppendUvarint(had, uint64(view))
			}
		}
		if had == nil {
			continue
		}
		if _, seen := known[string(had)]; !seen {
			known[string(had)] = len(groups)
			groups = append(groups, nil)
		}
		groups[known[string(had)]] = append(groups[known[string(had)]], row)
	}
	return groups
}

// Own leaves out the absent rows. One must be there.
func Own(x *mat.Dense) *mat.Dense { return numeric.Rows(x, Present(x)) }

// All has n absent rows.
func All(n, columns int) *mat.Dense {
	return mat.NewDense(n, columns, slices.Repeat([]float64{math.NaN()}, n*columns))
}

// Spread puts some rows in their places among n, of which the others are absent. Nil places stand for all.
func Spread(own *mat.Dense, places []int, n int) *mat.Dense {
	if places == nil {
		return own
	}
	x := All(n, own.RawMatrix().Cols)
	for at, row := range places {
		x.SetRow(row, own.RawRowView(at))
	}
	return x
}

// Except makes all rows absent but some. Nil stands for all.
func Except(x *mat.Dense, present []int) *mat.Dense {
	if present != nil && len(present) == 0 {
		return All(x.Dims())
	}
	return Spread(numeric.Rows(x, present), present, x.RawMatrix().Rows)
}

// Around applies f, which keeps the shape, to the rows that are there.
func Around(x *mat.Dense, f func(own *mat.Dense) *mat.Dense) *mat.Dense {
	present := Present(x)
	if present != nil && len(present) == 0 {
		return mat.DenseCopyOf(x)
	}
	return Spread(f(numeric.Rows(x, present)), present, x.RawMatrix().Rows)
}

// Centered subtracts the means of the rows that are there.
func Centered(x *mat.Dense) *mat.Dense {
	return Around(x, func(own *mat.Dense) *mat.Dense { return numeric.Centered(own, numeric.Means(own)) })
}

// Zeroed gives the absent rows zeros, so that they add nothing to a sum of products.
func Zeroed(x *mat.Dense) *mat.Dense {
	if !Any(x) {
		return x
	}
	return Stretch{make([]float64, x.RawMatrix().Cols), 1}.Apply(x)
}

// Units centres each column and gives it the length 1, on the rows that are there. The others get zeros.
func Units(x *mat.Dense) *mat.Dense { return Zeroed(Around(x, numeric.UnitColumns)) }

// Stretch puts absent rows at the means, and moves the m others away from those by the factor √((n-1)/(m-1)). The
// covariance of all n rows is then that of the m. Two views' is weighted by their overlap, so the whole stays positive semidefinite.
type Stretch struct {
	Means  []float64
	Factor float64
}

// NewStretch needs two rows to be there.
func NewStretch(x *mat.Dense) Stretch {
	own := Own(x)
	return Stretch{numeric.Means(own), math.Sqrt(float64(x.RawMatrix().Rows-1) / float64(own.RawMatrix().Rows-1))}
}

// Apply returns a finite copy of x.
func (s Stretch) Apply(x *mat.Dense) *mat.Dense {
	filled := mat.DenseCopyOf(x)
	for i := range filled.RawMatrix().Rows {
		row := filled.RawRowView(i)
		switch {
		case math.IsNaN(row[0]):
			copy(row, s.Means)
		case s.Factor != 1:
			floats.Sub(row, s.Means)
			floats.AddScaledTo(row, s.Means, s.Factor, row)
		}
	}
	return filled
}

// Filled is x after its own [Stretch].
func Filled(x *mat.Dense) *mat.Dense {
	switch {
	case !Any(x):
		return x
	case Count(x) < 2:
		return mat.NewDense(x.RawMatrix().Rows, x.RawMatrix().Cols, nil)
	}
	return NewStretch(x).Apply(x)
}

// FewestShared is the least number of rows whose correlation is not always ±1.
const FewestShared = 3

// Correlations are those of each column of a with the same of b, over the rows that have both. They are NaN if too few do.
func Correlations(a, b *mat.Dense) []float64 {
	shared := Present(a, b)
	if shared != nil && len(shared) < FewestShared {
		return All(1, a.RawMatrix().Cols).RawRowView(0)
	}
	return numeric.ColumnCorrelations(numeric.Rows(a, shared), numeric.Rows(b, shared))
}
