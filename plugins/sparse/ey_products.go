package sparse

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// eyProducts keeps each feature's products with the scores up to date from the features' own products.
// A feature that stays at zero then costs a few operations, and not a pass over its column.
type eyProducts struct {
	// with[l] has a row for each of this view's features, and a column for each of view l's.
	with []*mat.Dense
	// own and others are, by dimension, X'z for the view's own score and for the sum of the other views'.
	own, others [][]float64
	// moves are the last sweep's, by dimension.
	moves []moves
}

// moves are the changes of some features' weights.
type moves struct {
	features []int
	steps    []float64
}

func (m *moves) add(feature int, step float64) {
	m.features = append(m.features, feature)
	m.steps = append(m.steps, step)
}

// products returns X_i'X_l for all pairs of views, once for all candidates. It is nil unless features are few.
func (j *joined) products() [][]*mat.Dense {
	total := 0
	for _, x := range j.views {
		total += x.features()
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.crosses != nil || total > manyIdle {
		return j.crosses
	}
	for _, x := range j.views {
		var with []*mat.Dense
		for _, other := range j.views {
			with = append(with, numeric.Mul(x.columns, other.columns.T()))
		}
		j.crosses = append(j.crosses, with)
	}
	return j.crosses
}

func (view *eyView) refreshProducts(total [][]float64) {
	for c, z := range view.scores {
		view.project(view.own[c], z)
		view.project(view.others[c], total[c])
		numeric.Axpy(view.others[c], -1, view.own[c])
	}
}

// sweepByProducts visits all of view i's features as [eyDescent.visit] does, but leaves the scores out of date.
func (d *eyDescent) sweepByProducts(i int) (fall float64) {
	view := &d.views[i]
	d.row.l1, d.row.l2 = d.stage*view.l1, d.stage*view.l2
	for c, last := range view.moves {
		view.moves[c] = moves{last.features[:0], last.steps[:0]}
	}
	if penalty, ok := d.penalty.(entryPenalty); ok && len(d.total) == 1 {
		fall = d.sweepOneDimension(view, view.with[i], penalty.positive)
	} else {
		fall = d.sweepDimensions(view, view.with[i])
	}
	for l, other := range d.views {
		for c := 0; c < len(d.total) && l != i; c++ {
			numeric.AddRows(other.others[c], view.with[l], view.moves[c].features, view.moves[c].steps)
		}
	}
	return fall
}

func (d *eyDescent) sweepDimensions(view *eyView, gram *mat.Dense) (fall float64) {
	r, k, weights := &d.row, len(d.total), view.weights.RawMatrix().Data
	for _, j := range view.varying {
		r.w, r.h = weights[j*k:][:k], d.scale*view.norms[j]*view.norms[j]
		for c, w := range r.w {
			r.u[c] = d.scale * view.own[c][j]
			r.s[c] = r.u[c] + d.scale*view.others[c][j]
			d.before[c] = w
		}
		fall -= d.penalty.update(r)
		for c, w := range r.w {
			if step := w - d.before[c]; step != 0 {
				numeric.Axpy(view.own[c], step, gram.RawRowView(j))
				view.moves[c].add(j, step)
			}
		}
	}
	return fall
}

// sweepOneDimension is [entryPenalty.update] written out in scalars, for the many fits of a test's permutations.
func (d *eyDescent) sweepOneDimension(view *eyView, gram *mat.Dense, onlyPositive bool) (fall float64) {
	weights, own, others, moved := view.weights.RawMatrix().Data, view.own[0], view.others[0], &view.moves[0]
	scale, l1, l2, excess := d.scale, d.row.l1, d.row.l2, d.row.v[0][0]-1
	products, p, rootScale := gram.RawMatrix().Data, len(weights), math.Sqrt(scale)
	var q quartic
	for _, j := range view.varying {
		w, gradient := weights[j], 4*scale*(excess*own[j]-others[j])
		if w == 0 && gradient*gradient <= l1*l1 && excess >= 0 {
			continue
		}
		root := rootScale * view.norms[j]
		unit := 1 / root
		u := scale * unit * own[j]
		q.u, q.w, q.l1 = u, w*root, l1*unit
		q.q2, q.q1 = 2*excess+l2/2*unit*unit+4*u*u, (gradient+l2*w)*unit
		step, found := nearby(u, q.q2, q.q1, q.l1, q.w)
		if !found {
			step = q.minimiser(onlyPositive)
		}
		weights[j] = (q.w + step) * unit
		numeric.Axpy(own, weights[j]-w, products[j*p:][:p])
		fall -= q.at(step)
		excess += step * (2*u + step)
		moved.add(j, weights[j]-w)
	}
	d.row.v[0][0] = 1 + excess
	return fall
}
