package sparse

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// ridgeRule maximises w'X't subject to w'Bw = 1, where B = (1-tau) X'X/(n-1) + tau I, for a view along its principal directions.
//
// Before any deflation B is a diagonal D. After it, B = D^½ (I - GG') D^½, and G has a column for each earlier dimension.
// So W = D^-½ (I + HH') whitens the view for a thin H, and no dimension needs a decomposition of its own.
type ridgeRule struct {
	// whitened is XW, scales is the diagonal of D^-½, and corrections are the columns of H.
	whitened    design
	scales      []float64
	corrections [][]float64
	// earlier are the directions of earlier dimensions.
	earlier [][]float64
}

// newRidgeRule takes the weights and directions of the earlier dimensions.
func newRidgeRule(in ruleInput, shrinkage float64, weights, directions [][]float64) (*ridgeRule, error) {
	r := &ridgeRule{whitened: in.x, earlier: directions}
	variances := floats.MulTo(make([]float64, in.x.features()), in.x.norms, in.x.norms)
	floats.Scale(1/float64(in.n-1), variances)
	r.scales = numeric.Whitening(variances, shrinkage)
	if shrinkage == 1 {
		return r, nil
	}
	if err := r.correct(in, shrinkage, weights); err != nil {
		return nil, err
	}
	r.whitened = designOf(numeric.ScaleRows(mat.DenseCopyOf(in.x.columns), r.scales))
	scores := newVectors(len(r.corrections), in.x.length())
	for e, h := range r.corrections {
		r.whitened.score(scores[e], h)
	}
	for e, h := range r.corrections {
		for j, entry := range h {
			numeric.Axpy(r.whitened.column(j), entry, scores[e])
		}
	}
	return r, nil
}

// correct finds H. Let A hold the earlier scores, of length 1, along the left singular vectors. Then I - G'G = tau A'D⁻¹A,
// in which nothing cancels. Each eigenpair (m, e) of that gives H the column Ge / √(m + √m).
func (r *ridgeRule) correct(in ruleInput, shrinkage float64, weights [][]float64) error {
	// A column changes scores by about its m, and magnifies rounding by 1/√m.
	const negligible = 1e-12
	if len(weights) == 0 || shrinkage == 0 {
		return nil
	}
	a := mat.NewDense(len(weights), in.x.features(), nil)
	for e, w := range weights {
		resize(floats.MulTo(a.RawRowView(e), in.x.norms, w), 1)
	}
	numeric.ScaleColumns(a, r.scales)
	values, vectors, err := numeric.TopEigen(numeric.RowGram(a, nil), len(weights))
	if err != nil {
		return err
	}
	numeric.ScaleColumns(a, in.x.norms)
	rotated := numeric.Mul(vectors.T(), a)
	for e, value := range values {
		if m := shrinkage * value; m > negligible {
			h := rotated.RawRowView(e)
			floats.Scale(math.Sqrt((1-shrinkage)/float64(in.n-1)/(m+math.Sqrt(m))), h)
			r.corrections = append(r.corrections, h)
		}
	}
	return nil
}

func (r *ridgeRule) update(_ context.Context, w, z, t []float64) bool {
	r.whitened.project(w, t)
	resize(w, 1)
	r.whitened.score(z, w)
	parts := make([]float64, len(r.corrections))
	for e, h := range r.corrections {
		parts[e] = numeric.Dot(h, w)
	}
	for e, h := range r.corrections {
		numeric.Axpy(w, parts[e], h)
	}
	floats.Mul(w, r.scales)
	return true
}

// scale picks the shortest direction with the score. Earlier directions score 0 on the deflated view, so at tau = 0 there are many.
func (r *ridgeRule) scale(w, _ []float64) {
	for _, direction := range r.earlier {
		if size := numeric.Dot(direction, direction); size > 0 {
			numeric.Axpy(w, -numeric.Dot(direction, w)/size, direction)
		}
	}
}
