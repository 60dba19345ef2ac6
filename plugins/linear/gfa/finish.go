package gfa

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// emptyShare is the share of every view under which a factor counts as switched off. The ascent only ever approaches 0.
const emptyShare = 1e-4

// model orders the factors by their summed shares, signs them, and zeroes the empty ones.
func (q *posterior) model(diagnostics sdk.Diagnostics) *model {
	// Shares concern the means alone.
	q.v.Zero()
	q.summariseFactors()
	m := &model{diagnostics: diagnostics}
	sums, largest := make([]float64, q.k), make([]float64, q.k)
	for _, part := range q.parts {
		view := part.saved()
		m.Views = append(m.Views, view)
		for d, share := range view.Shares {
			sums[d] += share
			largest[d] = max(largest[d], share)
		}
	}
	order, factors := make([]int, q.k), q.signs(m.Views)
	filled := q.k
	for d := range order {
		order[d] = d
		if largest[d] < emptyShare {
			sums[d], factors[d] = math.Inf(-1), 0
			filled--
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sums[b], sums[a]) })
	for i := range m.Views {
		m.Views[i].arrange(factors, order, filled)
	}
	if filled < q.k {
		m.diagnostics.Warnings = append(m.diagnostics.Warnings,
			fmt.Sprintf("GFA found a use for %d of the %d factors; the others explain nothing in any view, and score 0", filled, q.k))
	}
	return m
}

// saved has a row for every feature. A factor's share is 1 - Σ(x_rj - z_rd w_jd)² / Σx_rj², and the total share takes all factors off together.
func (p *viewPosterior) saved() savedView {
	k, features := len(p.a), len(p.means)
	view := savedView{
		Means: p.means, Precisions: make([]float64, features), Shares: make([]float64, k),
		Weights: mat.NewDense(features, k, nil), Variances: mat.NewDense(features, k, nil),
	}
	squares := 0.0
	for at, j := range p.kept {
		w, cross := p.w.RawRowView(at), p.cross.RawRowView(at)
		view.Precisions[j] = p.t[at]
		view.Weights.SetRow(j, w)
		view.Variances.SetRow(j, p.u.RawRowView(at))
		squares += p.counts[at] * p.scales[at] * p.scales[at]
		for d, weight := range w {
			products := p.products[at][d*k:][:k]
			view.Shares[d] += weight * (2*cross[d] - products[d]*weight)
			view.TotalShare += weight * (2*cross[d] - floats.Dot(products, w))
		}
	}
	for d, explained := range view.Shares {
		view.Shares[d] = max(0, explained/squares) // It can be a hair under 0 in a view that lacks the factor.
	}
	view.TotalShare /= squares
	return view
}

// signs make each factor's largest loading positive, in the view of which it explains most. The first view, which other estimators go by, may not have it.
func (q *posterior) signs(views []savedView) []float64 {
	signs, best := make([]float64, q.k), slices.Repeat([]float64{math.Inf(-1)}, q.k)
	for i, part := range q.parts {
		loadings := numeric.ScaleRows(mat.DenseCopyOf(part.w), numeric.Reciprocals(1, part.scales))
		for d, sign := range numeric.Signs(loadings) {
			if views[i].Shares[d] > best[d] {
				signs[d], best[d] = sign, views[i].Shares[d]
			}
		}
	}
	return signs
}

// arrange scales the factors, and puts them in order. Those after the first few are empty.
func (v *savedView) arrange(factors []float64, order []int, filled int) {
	numeric.ScaleColumns(v.Weights, factors)
	v.Weights = numeric.Columns(v.Weights, order)
	v.Variances = numeric.Columns(v.Variances, order)
	v.Shares = numeric.Columns(mat.NewDense(1, len(order), v.Shares), order).RawRowView(0)
	clear(v.Shares[filled:])
}
