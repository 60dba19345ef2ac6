package numeric

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// eyProblem is some centred views that share a signal, with weights on them.
type eyProblem struct{ views, weights []*mat.Dense }

func newEYProblem(seed uint64, n, k int, widths ...int) eyProblem {
	rng := NewRand(seed, "ey", 0)
	draw := func(rows, cols int) *mat.Dense {
		x := mat.NewDense(rows, cols, nil)
		x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
		return x
	}
	var problem eyProblem
	shared := draw(n, k)
	for _, p := range widths {
		x := draw(n, p)
		x.Add(x, Mul(shared, draw(k, p)))
		CenterScores(x)
		problem.views, problem.weights = append(problem.views, x), append(problem.weights, draw(p, k))
	}
	return problem
}

func (p eyProblem) at(c float64) (*EY, []*mat.Dense) {
	scores := make([]*mat.Dense, len(p.views))
	for i, x := range p.views {
		scores[i] = Mul(x, p.weights[i])
	}
	var e EY
	e.SetRidge(scores, p.weights, c)
	return &e, scores
}

func TestEYByHand(t *testing.T) {
	a, b := mat.NewDense(2, 1, []float64{1, -1}), mat.NewDense(2, 1, []float64{2, -2})
	var e EY
	e.Set([]*mat.Dense{mat.NewDense(3, 2, []float64{1, 2, 3, 4, 5, 6})}) // must leave no trace in the buffers
	e.Set([]*mat.Dense{a, b})
	var g mat.Dense
	e.Gradient(&g, a)
	// T = (3, -3), C = 18/2, V = (2+8)/2.
	if e.Loss() != -2*9+5*5 || g.At(0, 0) != 1*5-3 || e.GradientScale() != 2 {
		t.Errorf("loss %v, G %v, scale %v", e.Loss(), g.At(0, 0), e.GradientScale())
	}
}

func TestEYGradientMatchesFiniteDifferences(t *testing.T) {
	for _, c := range []float64{0, 0.3, 1} {
		p := newEYProblem(1, 20, 2, 4, 3, 25)
		e, scores := p.at(c)
		for i, w := range p.weights {
			var got mat.Dense
			e.WeightGradient(&got, p.views[i], scores[i], w)
			data := w.RawMatrix().Data
			start := slices.Clone(data)
			want := fd.Gradient(nil, func(x []float64) float64 {
				copy(data, x)
				moved, _ := p.at(c)
				return moved.Loss()
			}, start, &fd.Settings{Formula: fd.Central})
			copy(data, start)
			// Central differences keep about two thirds of the digits.
			if off := floats.Distance(got.RawMatrix().Data, want, 2) / floats.Norm(want, 2); off > 1e-7 {
				t.Errorf("c %v, view %d: off by %g", c, i, off)
			}
		}
	}
}

func TestEYRotationSeparatesComponentsAndLowersTheLoss(t *testing.T) {
	for seed := range uint64(10) {
		c := 0.2 * float64(seed%2)
		p := newEYProblem(seed, 30, 3, 5, 6, 4)
		// Start as an iterative fit ends: near a mixture of the best components.
		noise := slices.Clone(p.weights)
		p.solved(t, func(m Multiview) (Components, error) { return m.EY(c, nil, 3) })
		for i, w := range p.weights {
			p.weights[i] = Mul(w, mat.NewDense(3, 3, []float64{1, 2, 0, -1, 1, 1, 0, 1, 2}))
			addScaled(p.weights[i], 0.02, noise[i])
		}
		before, _ := p.at(c)
		rotation, mu, err := before.Rotation()
		if err != nil {
			t.Fatal(err)
		}
		for i, w := range p.weights {
			p.weights[i] = Mul(w, rotation)
		}
		after, _ := p.at(c)
		squares := floats.MulTo(make([]float64, 3), mu, mu)
		// A 3 x 3 eigenproblem loses only a few digits.
		if !mat.EqualApprox(&after.V, mat.NewDiagDense(3, mu), 1e-10) || !mat.EqualApprox(&after.C, mat.NewDiagDense(3, squares), 1e-10) {
			t.Errorf("seed %d: C and V are not diagonal", seed)
		}
		if mu[0] < mu[1] || mu[1] < mu[2] || after.Loss() > before.Loss() || math.Abs(after.Loss()-EYOptimum(mu)) > 1e-10 {
			t.Errorf("seed %d: mu %v, loss from %v to %v", seed, mu, before.Loss(), after.Loss())
		}
	}
}

func TestEYRotationRefusesRepeatedComponents(t *testing.T) {
	p := newEYProblem(0, 30, 2, 4, 4)
	for _, w := range p.weights {
		w.SetCol(1, floats.ScaleTo(make([]float64, 4), 0.3, mat.Col(nil, 0, w)))
	}
	e, _ := p.at(0)
	if _, _, err := e.Rotation(); !errors.Is(err, ErrTooFewComponents) {
		t.Errorf("got %v", err)
	}
}
