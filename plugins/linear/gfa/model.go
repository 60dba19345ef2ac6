package gfa

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// model scores a row from whichever of its cells are observed, by the mean of its factors given the weights' posterior:
//
//	z = (I + Σ_j t_j E[w_j w_j'])⁻¹ Σ_j t_j w_j x_j
//
// One view's cells give that view's scores, and all cells give the joint factors.
type model struct {
	Views       []savedView
	diagnostics sdk.Diagnostics
}

// savedView is by feature, but for the shares. A constant feature has zeros.
type savedView struct {
	Means, Precisions  []float64
	Weights, Variances *mat.Dense
	Shares             []float64
	TotalShare         float64
}

func (m *model) factors() int { return len(m.Views[0].Shares) }

// evidence is what the cells of one view say about the factors of some rows.
type evidence struct {
	// targets has Σ_j t_j w_j x_j for each row, and gaps the features that it lacks.
	targets *mat.Dense
	gaps    [][]int
	moments *moments
}

// weighted has t_j w_j for each feature, and the moments t_j E[w_j w_j'], added up.
func (v savedView) weighted() (*mat.Dense, *moments) {
	p, k := v.Weights.Dims()
	products, all := newMoments(p, k), make([]int, p)
	for j, t := range v.Precisions {
		products.set(j, t, v.Weights.RawRowView(j), v.Variances.RawRowView(j))
		all[j] = j
	}
	products.addUp(all)
	return numeric.ScaleRows(mat.DenseCopyOf(v.Weights), v.Precisions), products
}

func (v savedView) evidenceOf(x *mat.Dense) evidence {
	n, _ := x.Dims()
	weights, products := v.weighted()
	e := evidence{gaps: make([][]int, n), moments: products}
	if !numeric.Finite(x) {
		x = mat.DenseCopyOf(x)
		for r := range n {
			row := x.RawRowView(r)
			for j := range row {
				if math.IsNaN(row[j]) {
					row[j] = v.Means[j]
					e.gaps[r] = append(e.gaps[r], j)
				}
			}
		}
	}
	e.targets = numeric.CenteredMul(x, v.Means, weights)
	return e
}

// score takes nil for the views that do not count.
func (m *model) score(views []*mat.Dense) (*mat.Dense, error) {
	var all []evidence
	for i, x := range views {
		if x == nil {
			continue
		}
		if _, p := x.Dims(); p != len(m.Views[i].Means) {
			return nil, fmt.Errorf("view %d has %d features, but the model was fitted to %d", i, p, len(m.Views[i].Means))
		}
		all = append(all, m.Views[i].evidenceOf(x))
	}
	n, k := all[0].targets.Dims()
	scores := mat.NewDense(n, k, nil)
	// Rows with the same gaps have the same precision, and mostly follow each other.
	var precision, last []float64
	var covariance *mat.Dense
	for r := range n {
		precision = append(precision[:0], make([]float64, k*k)...)
		target := make([]float64, k)
		for _, e := range all {
			if len(e.gaps[r]) < e.moments.terms.RawMatrix().Rows {
				floats.Add(precision, e.moments.without(e.gaps[r]))
				floats.Add(target, e.targets.RawRowView(r))
			}
		}
		if !slices.Equal(precision, last) {
			last = append(last[:0], precision...)
			covariance = posteriorCovariance(precision, k)
		}
		for d := range k {
			scores.Set(r, d, floats.Dot(covariance.RawRowView(d), target))
		}
	}
	return scores, nil
}

// posteriorCovariance is (I + G)⁻¹, for a flattened G that is positive semidefinite. It overwrites G.
func posteriorCovariance(g []float64, k int) *mat.Dense {
	for d := range k {
		g[d*k+d]++
	}
	var inverse mat.Dense
	_ = inverse.Inverse(mat.NewDense(k, k, g)) // No eigenvalue is under 1, so the error can only be a large condition number.
	return &inverse
}

// Transform implements [sdk.Model].
func (m *model) Transform(view int, x *mat.Dense) (*mat.Dense, error) {
	if view < 0 || view >= len(m.Views) {
		return nil, fmt.Errorf("the model has %d views, so there is no view %d", len(m.Views), view)
	}
	views := make([]*mat.Dense, len(m.Views))
	views[view] = x
	return m.score(views)
}

// Factors implements [sdk.Factored].
func (m *model) Factors(views []*mat.Dense) (*mat.Dense, error) {
	if len(views) != len(m.Views) {
		return nil, fmt.Errorf("the model has %d views, not %d", len(m.Views), len(views))
	}
	return m.score(views)
}

// Weights implements [sdk.Weighted]. They give the scores of rows without gaps.
func (m *model) Weights(view int) *mat.Dense {
	weights, products := m.Views[view].weighted()
	return numeric.Mul(weights, posteriorCovariance(products.sum, m.factors()))
}

// Shares implements [sdk.Factored].
func (m *model) Shares(view int) (each []float64, total float64) {
	return m.Views[view].Shares, m.Views[view].TotalShare
}

// Diagnostics implements [sdk.Diagnosed].
func (m *model) Diagnostics() sdk.Diagnostics { return m.diagnostics }

// MarshalBinary returns the state that [Estimator.Load] reads.
func (m *model) MarshalBinary() ([]byte, error) { return sdk.MarshalState(m.Views) }

func (m *model) check() error {
	sound := len(m.Views) > 0
	for _, v := range m.Views {
		p, k := len(v.Means), m.factors()
		fits := func(x *mat.Dense) bool {
			return x != nil && !x.IsEmpty() && x.RawMatrix().Rows == p && x.RawMatrix().Cols == k && len(x.RawMatrix().Data) == p*k && numeric.Finite(x)
		}
		sound = sound && len(v.Precisions) == p && len(v.Shares) == k && fits(v.Weights) && fits(v.Variances)
	}
	if !sound {
		return errors.New("the model's state is damaged; restore the file or fit the model again")
	}
	return nil
}
