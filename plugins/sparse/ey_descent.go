package sparse

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// penaltyStages are the shares of alpha that a fit passes through, since zero
// is a local minimum that traps a fit begun at the full penalty.
var penaltyStages = [...]float64{0.1, 0.3, 1}

const (
	// manyIdle is how many features must be at zero before sweeps pass them over.
	// With fewer, full sweeps are cheap, and let a feature enter as soon as it can.
	manyIdle = 1000
	// activeEffort bounds the work on active features between two full sweeps, in full sweeps.
	activeEffort = 2
	// fadedVariance marks a dimension that is on its way to zero. Unpenalised
	// dimensions have a variance of 1 or more.
	fadedVariance = 1e-3
)

// eyDescent minimises the penalised Eckart-Young loss, one feature at a time.
type eyDescent struct {
	penalty eyPenalty
	views   []eyView
	turns   []int
	// total is the sum of the views' scores, by dimension.
	total [][]float64
	// scale is 1/(M(n-1)).
	scale float64
	// stage is the share of the penalty in force.
	stage  float64
	row    eyRow
	before []float64
}

type eyView struct {
	design
	// weights has a row per feature.
	weights *mat.Dense
	scores  [][]float64
	l1, l2  float64
	// varying lists the features that are not constant, and active those that
	// the last full sweep left with a weight.
	varying, active []int
	// eyProducts is nil if the features are many.
	*eyProducts
}

func descend(ctx context.Context, pr *problem, params sdk.Params, start []*mat.Dense, penalty eyPenalty) (*solution, error) {
	d := newEYDescent(pr, params, start, penalty)
	s := &solution{keepSigns: wantsPositive(params), remedy: "lower alpha"}
	settled, allSettled := false, true
	for _, d.stage = range penaltyStages {
		sweeps, done, err := d.settle(ctx, params.Int(maxIter), params.Float(tol))
		if err != nil {
			return nil, err
		}
		s.Iterations, settled, allSettled = s.Iterations+sweeps, done, allSettled && done
	}
	if !settled {
		s.stoppedEarly("the fit", params.Int(maxIter))
	} else if !allSettled {
		s.warnf("the fit converged, but a warm-up at a weaker penalty stopped at max_iter = %d; raise max_iter to see if that matters", params.Int(maxIter))
	}
	if err := d.arrange(); err != nil {
		return nil, err
	}
	s.Objective = new(d.objective())
	for c, row := range d.row.v {
		if 0 < row[c] && row[c] < fadedVariance {
			s.warnf("the penalty has all but emptied dimension %d; %s", c+1, s.advice(c))
		}
	}
	for _, view := range d.views {
		s.weights = append(s.weights, mat.DenseCopyOf(view.weights.T()))
	}
	return s, nil
}

func newEYDescent(pr *problem, params sdk.Params, start []*mat.Dense, penalty eyPenalty) *eyDescent {
	k, length := pr.k, pr.views[0].length()
	d := &eyDescent{
		penalty: penalty, turns: pr.turns, total: newVectors(k, length), scale: 1 / float64(len(pr.views)*(pr.n-1)), stage: 1,
		row: eyRow{u: make([]float64, k), s: make([]float64, k), v: newVectors(k, k)}, before: make([]float64, k),
	}
	for i, x := range pr.views {
		view := eyView{design: x, weights: mat.DenseCopyOf(start[i].T()), scores: newVectors(k, length)}
		view.l1, view.l2 = penalties(params.View(i))
		for j, length := range x.norms {
			if length > 0 {
				view.varying = append(view.varying, j)
			}
		}
		if products := pr.products(); products != nil {
			view.eyProducts = newEYProducts(products[i], x.norms, d.scale, k)
		}
		d.views = append(d.views, view)
	}
	d.refresh()
	return d
}

// refresh computes the scores and V from the weights.
func (d *eyDescent) refresh() {
	for c, total := range d.total {
		clear(total)
		clear(d.row.v[c])
		for _, view := range d.views {
			view.score(view.scores[c], mat.Col(nil, c, view.weights))
			floats.Add(total, view.scores[c])
			for e := range c + 1 {
				d.row.v[c][e] += d.scale * numeric.Dot(view.scores[c], view.scores[e])
				d.row.v[e][c] = d.row.v[c][e]
			}
		}
	}
	for i := 0; i < len(d.views) && d.views[i].eyProducts != nil; i++ {
		d.views[i].refreshProducts(d.total)
	}
}

func (d *eyDescent) objective() (f float64) {
	for c, total := range d.total {
		f += shortDot(d.row.v[c], d.row.v[c]) - 2*d.scale*numeric.Dot(total, total)
	}
	for _, view := range d.views {
		for _, j := range view.varying {
			w := view.weights.RawRowView(j)
			f += d.stage * (view.l1*d.penalty.size(w) + view.l2/2*shortDot(w, w))
		}
	}
	return f
}

// settle runs one stage, and returns how many full sweeps it took.
func (d *eyDescent) settle(ctx context.Context, limit int, tolerance float64) (sweeps int, settled bool, err error) {
	for sweeps = 1; ; sweeps++ {
		if err := ctx.Err(); err != nil {
			return 0, false, err
		}
		if settled = d.fullSweep() < tolerance; settled || sweeps == limit {
			return sweeps, settled, nil
		}
		var all, active int
		for _, view := range d.views {
			all, active = all+len(view.varying), active+len(view.active)
		}
		if active == 0 || all-active < max(manyIdle, active) {
			continue
		}
		for range activeEffort * all / active {
			if d.activeSweep() < tolerance/2 {
				break
			}
		}
	}
}

// fullSweep updates every feature, and returns the fall of the objective.
func (d *eyDescent) fullSweep() (fall float64) {
	for _, i := range d.turns {
		view := &d.views[i]
		if view.eyProducts != nil {
			fall += d.sweepByProducts(i)
			continue
		}
		view.active = view.active[:0]
		for _, j := range view.varying {
			if fall -= d.visit(view, j); !isZero(d.row.w) {
				view.active = append(view.active, j)
			}
		}
	}
	return fall
}

func (d *eyDescent) activeSweep() (fall float64) {
	for _, i := range d.turns {
		for _, j := range d.views[i].active {
			fall -= d.visit(&d.views[i], j)
		}
	}
	return fall
}

// visit updates one feature's weights, and returns the change of the objective.
func (d *eyDescent) visit(view *eyView, j int) float64 {
	r, x := &d.row, view.column(j)
	r.w, r.h = view.weights.RawRowView(j), d.scale*view.norms[j]*view.norms[j]
	r.l1, r.l2 = d.stage*view.l1, d.stage*view.l2
	for c, w := range r.w {
		r.u[c], r.s[c], d.before[c] = d.scale*numeric.Dot(x, view.scores[c]), d.scale*numeric.Dot(x, d.total[c]), w
	}
	change := d.penalty.update(r)
	for c, w := range r.w {
		if step := w - d.before[c]; step != 0 {
			numeric.Axpy(view.scores[c], step, x)
			numeric.Axpy(d.total[c], step, x)
		}
	}
	return change
}

// arrange orders the dimensions by decreasing variance. If the objective cannot
// tell mixtures of them apart, it first rotates them onto V's eigenvectors.
func (d *eyDescent) arrange() error {
	d.refresh()
	k, v := len(d.total), d.row.v
	turn := mat.NewDense(k, k, nil)
	if d.penalty.rotatable(slices.ContainsFunc(d.views, func(view eyView) bool { return view.l1 > 0 })) {
		values, vectors, err := numeric.TopEigen(mat.NewSymDense(k, slices.Concat(v...)), k)
		if err != nil {
			return err
		}
		for c, value := range values {
			if value > 1e-14*values[0] { // a smaller one is rounding, and its dimension is empty
				turn.SetCol(c, mat.Col(nil, c, vectors))
			}
		}
	} else {
		order := make([]int, k)
		for c := range order {
			order[c] = c
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(v[b][b], v[a][a]) })
		for to, from := range order {
			turn.Set(from, to, 1)
		}
	}
	for i, view := range d.views {
		d.views[i].weights = numeric.Mul(view.weights, turn)
	}
	d.refresh()
	return nil
}
