package sparse

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// admmRule maximises t'Xw - tau |w|_1 subject to |Xw| <= 1. It splits off a
// copy of the score that carries the constraint.
type admmRule struct {
	x                  design
	tau, mu, tolerance float64
	limit              int
	// steps are per feature: a common one stalls on mixed units.
	steps []float64
	// split and dual persist across sweeps.
	split, dual         []float64
	pull, gradient, old []float64
}

func newADMMRule(ctx context.Context, in ruleInput) (rule, error) {
	p, length := in.x.features(), in.x.length()
	r := &admmRule{
		x: in.x, tau: in.params.Float(tau), mu: in.params.Float(admmMu), tolerance: in.params.Float(tol), limit: in.params.Int(admmIter),
		steps: numeric.Reciprocals(1, in.x.currentNorms()),
		split: make([]float64, length), dual: make([]float64, length), pull: make([]float64, length),
		gradient: make([]float64, p), old: make([]float64, p),
	}
	floats.Mul(r.steps, r.steps)
	largest, _, err := numeric.TopEigenOf(ctx, func(dst, t []float64) {
		r.x.project(r.gradient, t)
		floats.Mul(r.gradient, r.steps)
		r.x.score(dst, r.gradient)
	}, length, 1)
	if err != nil {
		return nil, err
	}
	// Rounding the singular value up by 1% keeps the steps strictly safe.
	floats.Scale(1/(r.mu*1.01*1.01*max(1, largest[0])), r.steps)
	return r, nil
}

func (r *admmRule) scale(w, z []float64) {
	resizeScore(w, z, 1)
	copy(r.split, z)
}

func (r *admmRule) update(ctx context.Context, w, z, t []float64) bool {
	r.x.project(r.gradient, t)
	if floats.Norm(r.gradient, math.Inf(1)) <= r.tau {
		clear(w)
		clear(z)
		clear(r.split)
		clear(r.dual)
		return true
	}
	var gap float64
	for range r.limit {
		copy(r.old, w)
		gap = r.step(w, z, t)
		if gap < r.tolerance && unmoved(r.old, w, r.tolerance) || ctx.Err() != nil {
			break
		}
	}
	return gap < r.tolerance
}

// step returns how far the score is from its copy, or from length 1.
func (r *admmRule) step(w, z, t []float64) float64 {
	for s := range t {
		r.pull[s] = t[s] - r.mu*(z[s]-r.split[s]+r.dual[s])
	}
	r.x.project(r.gradient, r.pull)
	for j, e := range r.steps {
		w[j] = soft(w[j]+e*r.gradient[j], e*r.tau)
	}
	r.x.score(z, w)
	floats.AddTo(r.split, z, r.dual)
	floats.Scale(1/max(1, norm(r.split)), r.split)
	floats.SubTo(r.pull, z, r.split)
	floats.Add(r.dual, r.pull)
	return max(norm(r.pull), math.Abs(norm(z)-1))
}
