package sparse

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// regressionRule regresses the target on the view. Target and score both have
// a mean square of 1, so that a penalty means the same at any n and no view
// outweighs the others.
type regressionRule struct {
	ruleInput
	// regress sets v to the coefficients and z to their score, and reports whether they have settled.
	regress func(ctx context.Context, v, z, t []float64) bool
}

func (r regressionRule) scale(w, z []float64) { resizeScore(w, z, math.Sqrt(float64(r.n))) }

func (r regressionRule) update(ctx context.Context, w, z, t []float64) bool {
	resize(t, math.Sqrt(float64(r.n)))
	settled := r.regress(ctx, w, z, t)
	r.scale(w, z)
	return settled
}

func newRegressionRule(_ context.Context, in ruleInput) (rule, error) {
	if in.params.Float(alpha) == 0 {
		return newLeastSquaresRule(in)
	}
	l1, l2 := penalties(in.params)
	net := newNetSolver(in, l2)
	return regressionRule{in, func(ctx context.Context, v, z, t []float64) bool {
		settled := net.solve(ctx, t, l1)
		copy(v, net.v)
		copy(z, net.score)
		return settled
	}}, nil
}

// newLeastSquaresRule takes the shortest solution, as deflated views are singular.
func newLeastSquaresRule(in ruleInput) (rule, error) {
	basis, err := numeric.NewBasis(mat.DenseCopyOf(in.x.columns.T()), false)
	if err != nil {
		return nil, err
	}
	inverses := numeric.Reciprocals(1, basis.Values)
	return regressionRule{in, func(_ context.Context, v, z, t []float64) bool {
		clear(v)
		if basis.Rank() > 0 {
			coordinates := numeric.Mul(basis.U().T(), mat.NewDense(len(t), 1, t))
			mat.Col(v, 0, basis.Expand(numeric.ScaleRows(coordinates, inverses)))
		}
		in.x.score(z, v)
		return true
	}}, nil
}

// freeChoices is the number of sweeps in which BIC chooses. The choice can
// cycle, so later sweeps keep the last one.
const freeChoices = 50

// bicPath is a lasso that chooses its penalty from a geometric path.
type bicPath struct {
	net            *netSolver
	n, points      int
	sweeps, chosen int
}

func newBICRule(in ruleInput) rule {
	path := &bicPath{net: newNetSolver(in, 0), n: in.n, points: in.params.Int(nLambda)}
	return regressionRule{in, func(ctx context.Context, v, z, t []float64) bool {
		settled := path.regress(ctx, v, t)
		in.x.score(z, v)
		return settled
	}}
}

// reexpressByBIC selects afresh, among the original features, those that reproduce z.
func reexpressByBIC(ctx context.Context, original ruleInput, weights, z []float64) error {
	newBICRule(original).update(ctx, weights, make([]float64, len(z)), slices.Clone(z))
	return ctx.Err()
}

func (b *bicPath) regress(ctx context.Context, v, t []float64) bool {
	n := float64(b.n)
	b.net.x.project(v, t)
	highest := floats.Norm(v, math.Inf(1)) / n
	// Past n/2 features BIC would favour a fit that interpolates.
	solveAt := func(q int) (settled, allowed bool) {
		if q == 0 {
			b.net.reset() // From any other start, rounding could leave a weight that scaling would blow up.
		}
		settled = b.net.solve(ctx, t, highest*math.Pow(0.001, float64(q)/float64(b.points-1)))
		return settled, len(b.net.active) <= b.n/2
	}
	if b.sweeps++; b.sweeps > freeChoices {
		for q := b.chosen; ; q-- {
			if settled, allowed := solveAt(q); allowed || q == 0 {
				copy(v, b.net.v)
				return settled
			}
		}
	}
	lowest, bestSettled := math.Inf(1), false
	for q := 0; q < b.points && ctx.Err() == nil; q++ {
		settled, allowed := solveAt(q)
		if !allowed {
			break
		}
		meanSquare := numeric.Dot(b.net.residual, b.net.residual) / n
		if bic := n*math.Log(max(meanSquare, 1e-12)) + float64(len(b.net.active))*math.Log(n); bic < lowest {
			lowest, b.chosen, bestSettled = bic, q, settled
			copy(v, b.net.v)
		}
	}
	return bestSettled
}
