package moments

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// pool holds the moments of each part of a view's raw rows, so that K folds cost one pass over
// them and not K-1. A fold's scatter is the sum of the other parts' own scatters and of
// n_k (m_k - m)(m_k - m)' over their means m_k (Chan, Golub and LeVeque, 1983). It is never a
// total less the fold's own part, so the test rows change no bit of it.
type pool struct {
	x     *mat.Dense
	parts [][]int
	means []func() exactMeans
	// scatters holds each part's scatter with this or an older pool, by the two. In the
	// older one, which may serve all permutations, they would keep every partner in memory.
	scatters fit.Memo
	serial   int64
}

// exactMeans are column means as the sum of two numbers: the nearest float64, and its rounding
// error. Without that error, a large mean would cost the differences between parts their digits.
type exactMeans struct{ nearest, rounding []float64 }

func meansOf(x *mat.Dense, rows []int) exactMeans {
	origin := x.RawRowView(rows[0])
	shifted := numeric.Rows(x, rows)
	for i := range rows {
		numeric.Axpy(shifted.RawRowView(i), -1, origin)
	}
	m := exactMeans{make([]float64, len(origin)), numeric.Means(shifted)}
	for j := range origin {
		m.nearest[j] = origin[j] + m.rounding[j]
		m.rounding[j] += origin[j] - m.nearest[j]
	}
	return m
}

func newPool(x *mat.Dense, parts [][]int) *pool {
	return &pool{x: x, parts: parts, serial: serials.Add(1), means: lists.Map(parts, func(rows []int) func() exactMeans {
		return sync.OnceValue(func() exactMeans { return meansOf(x, rows) })
	})}
}

// scatterWithout returns the scatter of this view with the same or a later one, over all parts but one.
func (p *pool) scatterWithout(left int, other *pool) *mat.Dense {
	newer := p
	if other.serial > p.serial {
		newer = other
	}
	scatters := fit.Memoize(&newer.scatters, [2]*pool{p, other}, func() (all []func() *mat.Dense) {
		for part, rows := range p.parts {
			all = append(all, sync.OnceValue(func() *mat.Dense {
				return numeric.Scatter(p.x, p.means[part]().nearest, other.x, other.means[part]().nearest, rows)
			}))
		}
		return all
	})
	// Neighbouring folds are set up at the same time, so they work through the parts in opposite directions.
	direction := 1 - 2*(left%2)
	for step := 1; step < len(scatters); step++ {
		scatters[(left+step*direction+len(scatters))%len(scatters)]()
	}
	sum := numeric.CrossProduct(p.offsets(left), nil, other.offsets(left), nil)
	for part, scatter := range scatters {
		if part != left {
			floats.Add(sum.RawMatrix().Data, scatter().RawMatrix().Data)
		}
	}
	return sum
}

// offsets has the row sqrt(n_k) (m_k - m) for each part but one.
func (p *pool) offsets(left int) *mat.Dense {
	var nearest, roundings, sizes []float64
	for part, rows := range p.parts {
		if part != left {
			nearest = append(nearest, p.means[part]().nearest...)
			roundings = append(roundings, p.means[part]().rounding...)
			sizes = append(sizes, float64(len(rows)))
		}
	}
	_, columns := p.x.Dims()
	offsets := mat.NewDense(len(sizes), columns, nearest)
	// Differences from the first part keep a constant column at exactly zero.
	offsets = numeric.Centered(offsets, offsets.RawRowView(0))
	floats.Add(offsets.RawMatrix().Data, roundings)
	pooled := make([]float64, columns)
	total := floats.Sum(sizes)
	for part, size := range sizes {
		numeric.Axpy(pooled, size/total, offsets.RawRowView(part))
	}
	return numeric.ScaleRows(numeric.Centered(offsets, pooled), lists.Map(sizes, math.Sqrt))
}

// pooledFold is a view of a fold whose recipe only selects and scales the pool's columns.
type pooledFold struct {
	*pool
	part    int
	scaling *prep.Scaling
}

type poolKey struct{}

// poolFold returns nil unless pooling saves work, and the parts' scatters are no larger than the data.
func poolFold(view *fit.PreparedView, fewestProducts int) *pooledFold {
	partition := view.Split.Partition
	rows, columns := view.Raw.Dims()
	if partition == nil || view.Filled() || rows*columns*columns < fewestProducts || len(partition.Parts) <= 2 || slices.ContainsFunc(partition.Parts, func(rows []int) bool { return len(rows) < columns }) {
		return nil
	}
	scaling := view.Recipe.Scaling(columns)
	if scaling == nil || matrix.IsSparse(view.Raw.Take(nil)) {
		return nil
	}
	return &pooledFold{fit.Memoize(view.Shared, poolKey{}, func() *pool { return newPool(matrix.Dense(view.Raw.Take(nil)), partition.Parts) }), view.Split.Part, scaling}
}

// scatter returns that of the preprocessed training rows with the same or a later view's, or nil if it takes the rows themselves.
func (f *pooledFold) scatter(other *pooledFold, center bool) *mat.Dense {
	if f == nil || other == nil || !center {
		return nil
	}
	raw := f.scatterWithout(f.part, other.pool)
	left, right := f.scaling, other.scaling
	scaled := mat.NewDense(len(left.Columns), len(right.Columns), nil)
	for r, row := range left.Columns {
		from, to := raw.RawRowView(row), scaled.RawRowView(r)
		for c, column := range right.Columns {
			to[c] = left.Factors[r] * right.Factors[c] * from[column]
		}
	}
	if !numeric.Finite(scaled) { // Some values were imputed.
		return nil
	}
	return scaled
}
