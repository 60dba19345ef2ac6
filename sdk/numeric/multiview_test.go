package numeric

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// The identities below hold to rounding on small, well-conditioned views.
const multiviewTolerance = 1e-8

// solved replaces the problem's weights by a solver's.
func (p eyProblem) solved(t *testing.T, solve func(Multiview) (Components, error)) []float64 {
	t.Helper()
	bases := p.bases(t)
	components, err := solve(NewMultiview(bases))
	if err != nil {
		t.Fatal(err)
	}
	for i, basis := range bases {
		p.weights[i] = basis.Expand(components.Coordinates[i])
	}
	return components.Values
}

func (p eyProblem) bases(t *testing.T) []*Basis {
	t.Helper()
	bases := make([]*Basis, len(p.views))
	for i, x := range p.views {
		var err error
		if bases[i], err = NewBasis(x, true); err != nil {
			t.Fatal(err)
		}
	}
	return bases
}

func (p eyProblem) covariance(i, j int) *mat.Dense {
	n, _ := p.views[i].Dims()
	s := Mul(p.views[i].T(), p.views[j])
	s.Scale(1/float64(n-1), s)
	return s
}

func (p eyProblem) ridged(i int, c float64) *mat.Dense {
	b := p.covariance(i, i)
	b.Apply(func(r, s int, v float64) float64 {
		if r == s {
			return (1-c)*v + c
		}
		return (1 - c) * v
	}, b)
	return b
}

var multiviewWidths = [][]int{{5, 4}, {40, 4}, {5, 40, 3}}

func TestMCCASolvesItsEigenproblem(t *testing.T) {
	c := []float64{0.3, 0.6, 0}
	for _, widths := range multiviewWidths {
		p := newEYProblem(2, 25, 2, widths...)
		values := p.solved(t, func(m Multiview) (Components, error) { return m.MCCA(c, 2) })
		constraint := mat.NewDense(2, 2, nil)
		for i, w := range p.weights {
			bw, aw := Mul(p.ridged(i, c[i]), w), mat.NewDense(widths[i], 2, nil)
			for j := range widths {
				if j != i {
					aw.Add(aw, Mul(p.covariance(i, j), p.weights[j]))
				}
			}
			if !mat.EqualApprox(aw, Mul(bw, mat.NewDiagDense(2, values)), multiviewTolerance) {
				t.Errorf("%v: Aw is not lambda Bw in view %d", widths, i)
			}
			constraint.Add(constraint, Mul(w.T(), bw))
		}
		m := float64(len(widths))
		if !mat.EqualApprox(constraint, mat.NewDiagDense(2, []float64{m, m}), multiviewTolerance) {
			t.Errorf("%v: W'BW is %v", widths, mat.Formatted(constraint))
		}
	}
}

func TestGCCAMatchesItsDefinitionOnTheRows(t *testing.T) {
	const n = 25
	c, importance := []float64{0.3, 0.6, 0}, []float64{1, 2, 0.5}
	for _, widths := range multiviewWidths {
		p := newEYProblem(3, n, 1, widths...)
		p.solved(t, func(m Multiview) (Components, error) { return m.GCCA(c, importance, 1) })
		sum, regressions := mat.NewDense(n, n, nil), make([]mat.Dense, len(widths))
		for i, x := range p.views {
			if err := regressions[i].Solve(p.ridged(i, c[i]), x.T()); err != nil {
				t.Fatal(err)
			}
			addScaled(sum, importance[i], Mul(x, &regressions[i]))
		}
		var eigen mat.EigenSym
		var vectors mat.Dense
		eigen.Factorize(mat.NewSymDense(n, sum.RawMatrix().Data), true)
		eigen.VectorsTo(&vectors)
		for i, got := range p.weights {
			want := Mul(&regressions[i], vectors.ColView(n-1))
			want.Scale(math.Copysign(1/math.Sqrt(n-1), want.At(0, 0)*got.At(0, 0)), want)
			if !mat.EqualApprox(got, want, multiviewTolerance) {
				t.Errorf("%v: view %d differs", widths, i)
			}
		}
	}
}

func TestExactEYIsStationaryAtItsStatedLoss(t *testing.T) {
	for _, widths := range multiviewWidths {
		for _, c := range []float64{0, 0.3, 1} {
			for _, alphas := range [][]float64{{0, 0, 0}, {0.1, 0.02, 0.3}} {
				p := newEYProblem(4, 25, 2, widths...)
				mu := p.solved(t, func(m Multiview) (Components, error) { return m.EY(c, alphas, 2) })
				e, scores := p.at(c)
				loss := e.Loss()
				for i, w := range p.weights {
					var gradient mat.Dense
					e.WeightGradient(&gradient, p.views[i], scores[i], w)
					addScaled(&gradient, alphas[i], w)
					if norm := gradient.Norm(2); norm > multiviewTolerance*mu[0]*mu[0] {
						t.Errorf("%v, c %v, alphas %v: gradient %g in view %d", widths, c, alphas, norm, i)
					}
					loss += alphas[i] / 2 * w.Norm(2) * w.Norm(2)
				}
				if math.Abs(loss/EYOptimum(mu)-1) > multiviewTolerance {
					t.Errorf("%v, c %v, alphas %v: loss %v, stated %v", widths, c, alphas, loss, EYOptimum(mu))
				}
			}
		}
	}
}

func TestExactEYGivesSwampedDirectionsNoWeight(t *testing.T) {
	p := newEYProblem(5, 25, 1, 3, 3)
	ScaleColumns(p.views[0], []float64{1, 1, 1e-8})
	components, err := NewMultiview(p.bases(t)).EY(0, []float64{0.1, 0.1}, 1)
	if err != nil {
		t.Fatal(err)
	}
	if got := mat.Col(nil, 0, components.Coordinates[0]); got[0] == 0 || got[2] != 0 {
		t.Errorf("got %v", got)
	}
}

func TestMultiviewRefusesMissingComponents(t *testing.T) {
	m := NewMultiview(newEYProblem(6, 25, 1, 3, 2).bases(t))
	if _, err := m.MCCA([]float64{0, 0}, 3); !errors.Is(err, ErrTooFewComponents) {
		t.Errorf("k above the rank: got %v", err)
	}
	if _, err := m.EY(0, []float64{1e3, 1e3}, 1); !errors.Is(err, ErrTooFewComponents) {
		t.Errorf("an overwhelming penalty: got %v", err)
	}
}
