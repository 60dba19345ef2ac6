package principal

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Pool holds the scatter of each part of the rows, so that K folds cost one
// pass over them and not K-1. A fold's is the sum of the other parts', never a
// total less its own: its test rows change no bit of it.
type Pool struct {
	parts [][]int
	// means are by view and part, and scatters by pair of views and part.
	means    [][]func() partMeans
	scatters map[[2]int][]func() *mat.Dense
}

// partMeans are rounded plus rest. Without the rest, a large mean would cost the differences between parts their digits.
type partMeans struct{ rounded, rest []float64 }

func meansOf(x *mat.Dense, rows []int) partMeans {
	first, shifted := x.RawRowView(rows[0]), numeric.Rows(x, rows)
	for i := range rows {
		numeric.Axpy(shifted.RawRowView(i), -1, first)
	}
	m := partMeans{make([]float64, len(first)), numeric.Means(shifted)}
	for j, origin := range first {
		m.rounded[j] = origin + m.rest[j]
		m.rest[j] += origin - m.rounded[j]
	}
	return m
}

// NewPool computes nothing until that is needed.
func NewPool(views []*mat.Dense, parts [][]int) *Pool { return (&Pool{parts: parts}).With(views) }

// With returns a pool of other views, whose first must be this pool's first.
func (p *Pool) With(views []*mat.Dense) *Pool {
	q := &Pool{parts: p.parts, means: make([][]func() partMeans, len(views)), scatters: map[[2]int][]func() *mat.Dense{}}
	for j, b := range views {
		for part, rows := range p.parts {
			q.means[j] = append(q.means[j], sync.OnceValue(func() partMeans { return meansOf(b, rows) }))
			for i, a := range views[:j+1] {
				q.scatters[[2]int{i, j}] = append(q.scatters[[2]int{i, j}], sync.OnceValue(func() *mat.Dense {
					return numeric.Scatter(a, q.means[i][part]().rounded, b, q.means[j][part]().rounded, rows)
				}))
			}
		}
	}
	if p.means != nil {
		q.means[0] = p.means[0]
	}
	return q
}

// Without returns the scatter of views i <= j about their means, over all parts but one.
func (p *Pool) Without(left, i, j int) *mat.Dense {
	scatters := p.scatters[[2]int{i, j}]
	// Folds that are set up at the same time start on different parts.
	for step := 1; step < len(scatters); step++ {
		scatters[(left+step*(1-2*(left%2))+len(scatters))%len(scatters)]()
	}
	sum := numeric.CrossProduct(p.offsets(left, i), nil, p.offsets(left, j), nil)
	for part, scatter := range scatters {
		if part != left {
			floats.Add(sum.RawMatrix().Data, scatter().RawMatrix().Data)
		}
	}
	return sum
}

// offsets has a row for each part but one: its means less the pooled ones, times the root of its size.
func (p *Pool) offsets(left, view int) *mat.Dense {
	var means, rests, sizes []float64
	for part, rows := range p.parts {
		if part != left {
			own := p.means[view][part]()
			means, rests, sizes = append(means, own.rounded...), append(rests, own.rest...), append(sizes, float64(len(rows)))
		}
	}
	offsets := mat.NewDense(len(sizes), len(means)/len(sizes), means)
	// Differences from the first part keep a constant column at exactly zero.
	offsets = numeric.Centered(offsets, offsets.RawRowView(0))
	floats.Add(offsets.RawMatrix().Data, rests)
	pooled, roots, total := make([]float64, len(means)/len(sizes)), make([]float64, len(sizes)), floats.Sum(sizes)
	for part, size := range sizes {
		numeric.Axpy(pooled, size/total, offsets.RawRowView(part))
		roots[part] = math.Sqrt(size)
	}
	return numeric.ScaleRows(numeric.Centered(offsets, pooled), roots)
}
