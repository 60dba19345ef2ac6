package sparse

import (
	"math"

	"gonum.org/v1/gonum/floats"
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
	// roots are the square roots of the features' h, and units their reciprocals.
	roots, units []float64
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

func newEYProducts(with []*mat.Dense, norms []float64, scale float64, k int) *eyProducts {
	p := len(norms)
	roots := floats.ScaleTo(make([]float64, p), math.Sqrt(scale), norms)
	return &eyProducts{
		with: with, own: newVectors(k, p), others: newVectors(k, p),
		roots: roots, units: numeric.Reciprocals(1, roots), moves: make([]moves, k),
	}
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
	if penalty, ok := d.penalty.(entryPenalty); ok {
		fall = d.sweepEntries(view, view.with[i], penalty.positive)
	} else {
		fall = d.sweepRows(view, view.with[i])
	}
	for l, other := range d.views {
		for c := 0; c < len(d.total) && l != i; c++ {
			numeric.AddRows(other.others[c], view.with[l], view.moves[c].features, view.moves[c].steps)
		}
	}
	return fall
}

func (d *eyDescent) sweepRows(view *eyView, gram *mat.Dense) (fall float64) {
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
