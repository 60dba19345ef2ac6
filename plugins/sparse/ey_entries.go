package sparse

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// sweepEntries is [entryPenalty.update] written out for a whole view, since a test of ElasticNetCCA spends its time here.
func (d *eyDescent) sweepEntries(view *eyView, gram *mat.Dense, onlyPositive bool) (fall float64) {
	if len(d.total) == 1 {
		return d.sweepOneDimension(view, gram, onlyPositive)
	}
	weights, products, p := view.weights.RawMatrix().Data, gram.RawMatrix().Data, view.features()
	scale, l1, l2, u := d.scale, d.row.l1, d.row.l2, d.row.u
	k := len(u)
	own, others, v := view.own[:k], view.others[:k], d.row.v[:k]
	var q quartic
	for _, j := range view.varying {
		for c := range u {
			u[c] = scale * own[c][j]
		}
		for c, row := range v {
			w := weights[j*k+c]
			q1 := 4*(shortDot(u, row)-u[c]-scale*others[c][j]) + l2*w
			// A zero stays if its slope is within the penalty, and the quartic cannot dip further out.
			if w == 0 && (q1*q1 <= l1*l1 || onlyPositive && q1 > 0) && row[c]+l2/4*view.units[j]*view.units[j] >= 1 {
				continue
			}
			root, unit := view.roots[j], view.units[j]
			q.u, q.w, q.l1 = u[c]*unit, w*root, l1*unit
			q.q2, q.q1 = 2*(row[c]-1+q.u*q.u)+(2*shortDot(u, u)+l2/2)*(unit*unit), q1*unit
			step, found := nearby(q.u, q.q2, q.q1, q.l1, q.w)
			if !found {
				step = q.minimiser(onlyPositive)
			}
			fall -= q.at(step)
			weights[j*k+c] = (q.w + step) * unit
			t := weights[j*k+c] - w
			for e, ue := range u {
				row[e] += t * ue
				v[e][c] += t * ue
			}
			row[c] += step * step
			u[c] += root * step
			numeric.Axpy(own[c], t, products[j*p:][:p])
			view.moves[c].add(j, t)
		}
	}
	return fall
}

// sweepOneDimension is [eyDescent.sweepEntries] in scalars, for the many fits of a test's permutations.
func (d *eyDescent) sweepOneDimension(view *eyView, gram *mat.Dense, onlyPositive bool) (fall float64) {
	weights, own, others, moved := view.weights.RawMatrix().Data, view.own[0], view.others[0], &view.moves[0]
	scale, l1, l2, excess := d.scale, d.row.l1, d.row.l2, d.row.v[0][0]-1
	products, p := gram.RawMatrix().Data, len(weights)
	var q quartic
	for _, j := range view.varying {
		w, gradient := weights[j], 4*scale*(excess*own[j]-others[j])
		if w == 0 && gradient*gradient <= l1*l1 && excess >= 0 {
			continue
		}
		root, unit := view.roots[j], view.units[j]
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
