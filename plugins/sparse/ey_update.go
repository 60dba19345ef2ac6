package sparse

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// eyRow is all that the objective needs to know about one feature's weights,
// feature j of view i among M views. Its slices have a value per dimension.
type eyRow struct {
	w []float64
	// h is S_ii[j,j]/M. u and s are row j of S_ii W_i/M and of sum_l S_il W_l/M.
	h    float64
	u, s []float64
	// v holds the rows of V, the views' mean covariance of scores.
	v      [][]float64
	l1, l2 float64
}

// gradient is dL/dw_c.
func (r *eyRow) gradient(c int) float64 { return 4 * (shortDot(r.v[c], r.u) - r.s[c]) }

// shortDot spares vectors of a few entries the call of a vector kernel.
func shortDot(a, b []float64) (sum float64) {
	for c, value := range a {
		sum += value * b[c]
	}
	return sum
}

// eyPenalty is the L1 part of an objective, with the update that suits it.
type eyPenalty interface {
	// size is the L1 part of one feature's weights, before it is multiplied by l1.
	size(w []float64) float64
	// update improves r.w, keeps r.v in step and returns the objective's change.
	// It may overwrite r.u and r.s.
	update(r *eyRow) float64
	// rotatable reports whether mixing the dimensions leaves the penalty as it is.
	rotatable(hasL1 bool) bool
}

// entryPenalty is the sum of the weights' magnitudes.
type entryPenalty struct{ positive bool }

func (entryPenalty) size(w []float64) float64 { return floats.Norm(w, 1) }

func (p entryPenalty) rotatable(hasL1 bool) bool { return !hasL1 && !p.positive }

// update moves each weight in turn to its exact minimiser.
func (p entryPenalty) update(r *eyRow) (change float64) {
	for c, w := range r.w {
		u := r.u[c]
		q1 := r.gradient(c) + r.l2*w
		q2 := 2*(r.h*(r.v[c][c]-1)+shortDot(r.u, r.u)+u*u) + r.l2/2
		if w == 0 && q1 >= -r.l1 && (p.positive || q1 <= r.l1) && q2 >= 4*u*u {
			continue
		}
		root := math.Sqrt(r.h)
		unit := 1 / root
		var q quartic // A literal would be copied, which stalls the processor.
		q.u, q.w, q.l1 = u*unit, w*root, r.l1*unit
		q.q2, q.q1 = q2*(unit*unit), q1*unit
		step := q.minimiser(p.positive)
		change += q.at(step)
		r.w[c] = (q.w + step) * unit
		t := r.w[c] - w
		for e, ue := range r.u {
			r.v[c][e] += t * ue
			r.v[e][c] += t * ue
		}
		r.v[c][c] += r.h * t * t
		r.u[c] += r.h * t
	}
	return change
}

// rowPenalty is the length of a feature's weights. Its fields are scratch space.
type rowPenalty struct{ gradient, next, step []float64 }

func newRowPenalty(k int) *rowPenalty {
	return &rowPenalty{make([]float64, k), make([]float64, k), make([]float64, k)}
}

func (*rowPenalty) size(w []float64) float64 { return math.Sqrt(shortDot(w, w)) }

func (*rowPenalty) rotatable(bool) bool { return true }

// update takes one proximal step, halved until the loss lies under its
// quadratic model. Asking only that the objective falls would let a row leap to
// zero past a better minimum.
func (p *rowPenalty) update(r *eyRow) float64 {
	const tries, rounding = 60, 1e-12
	g, next, d := p.gradient, p.next, p.step
	for c := range g {
		g[c] = r.gradient(c)
	}
	if isZero(r.w) && p.size(g) <= r.l1 {
		return 0
	}
	for try, e := 0, 4*r.h; try < tries; try, e = try+1, 2*e {
		for c, w := range r.w {
			next[c] = e*w - g[c]
		}
		var shrink float64
		if length := p.size(next); length > r.l1 {
			shrink = (1 - r.l1/length) / (e + r.l2)
		}
		for c, w := range r.w {
			next[c] *= shrink
			d[c] = next[c] - w
		}
		squared, bend := shortDot(d, d), r.bend(d)
		if bend > e/2*squared*(1+rounding) {
			continue
		}
		change := shortDot(g, d) + bend + r.l1*(p.size(next)-p.size(r.w)) + r.l2*(shortDot(r.w, d)+squared/2)
		for c, row := range r.v {
			for f := range row {
				row[f] += r.growth(d, c, f)
			}
		}
		copy(r.w, next)
		return change
	}
	return 0
}

// growth is what the step d adds to V[c,f].
func (r *eyRow) growth(d []float64, c, f int) float64 {
	return d[c]*r.u[f] + r.u[c]*d[f] + r.h*d[c]*d[f]
}

// bend is the change of L under the step d, less its linear part. Leaving that
// part out, and not subtracting it, keeps small steps accurate.
func (r *eyRow) bend(d []float64) (sum float64) {
	for c, row := range r.v {
		sum += 2 * r.h * d[c] * (shortDot(row, d) - d[c])
		for f := range row {
			growth := r.growth(d, c, f)
			sum += growth * growth
		}
	}
	return sum
}
