package linear

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// descent is the state of a stochasticEY fit.
type descent struct {
	c, momentum     float64
	rows, batchSize int
	seed            uint64

	views           []*descentView
	weights, scores []*mat.Dense
	loss            numeric.EY
}

type descentView struct {
	x     *mat.Dense
	means []float64
	// scale is diag(B)^-1/2. Steps are taken in these units, so that features
	// in mixed units move together.
	scale    []float64
	stepSize float64

	batch, gradient mat.Dense
	velocity        []float64
}

func newDescent(req sdk.FitRequest) (*descent, error) {
	k := req.Params.Dimensions()
	rows, _ := req.Views[0].Dims()
	d := &descent{
		c: req.Params.Float(shrinkage), momentum: req.Params.Float(momentum),
		rows: rows, batchSize: min(rows, req.Params.Int(batchSize)), seed: req.Seed,
	}
	ranks := make([]int, len(req.Views))
	for i, x := range req.Views {
		view, err := newDescentView(x, d.c)
		if err != nil {
			return nil, fmt.Errorf("view %s: %w", req.Names[i], err)
		}
		start, rank, err := view.randomDirections(numeric.NewRand(req.Seed, "start", i), k)
		if err != nil {
			return nil, fmt.Errorf("view %s: %w", req.Names[i], err)
		}
		d.views, d.weights, d.scores = append(d.views, view), append(d.weights, start), append(d.scores, &mat.Dense{})
		ranks[i] = rank
	}
	if err := sdk.CheckRanks(req.Names, ranks, k); err != nil {
		return nil, err
	}
	for i, view := range d.views {
		view.normalize(d.weights[i], d.c)
		view.velocity = make([]float64, len(view.means)*k)
	}
	return d, d.chooseSteps(req.Params.Float(learningRate))
}

func newDescentView(x *mat.Dense, c float64) (*descentView, error) {
	n, _ := x.Dims()
	means := numeric.Means(x)
	roots := numeric.Norms(x, means)
	if err := numeric.CheckScales(roots, numeric.Squarable); err != nil {
		return nil, err
	}
	for j, norm := range roots {
		if norm > 0 {
			roots[j] = math.Sqrt((1-c)*norm*norm/float64(n-1) + c)
		}
	}
	return &descentView{x: x, means: means, scale: numeric.Reciprocals(1, roots)}, nil
}

// randomDirections returns k orthogonal random combinations of the centred
// rows, or fewer if that is the view's rank. No gradient would remove weight
// from outside their span, where it would add noise to the scores of new rows.
func (v *descentView) randomDirections(rng *rand.Rand, k int) (directions *mat.Dense, found int, err error) {
	n, p := v.x.Dims()
	k = min(k, n, p)
	mixture := make([]float64, n*k)
	for i := range mixture {
		mixture[i] = rng.NormFloat64()
	}
	sketch := numeric.CenteredCross(v.x, v.means, mat.NewDense(n, k, mixture))
	basis, err := numeric.NewBasis(numeric.ScaleRows(sketch, v.scale), false)
	if err != nil || basis.Rank() == 0 {
		return nil, 0, err
	}
	return scaledRows(basis.U(), v.scale), basis.Rank(), nil
}

// normalize scales each column of w so that w'Bw = 1.
func (v *descentView) normalize(w *mat.Dense, c float64) {
	scores := numeric.CenteredMul(v.x, v.means, w)
	n, k := scores.Dims()
	factors := numeric.Norms(scores, make([]float64, k))
	for d, length := range numeric.Norms(w, make([]float64, k)) {
		factors[d] = 1 / math.Sqrt((1-c)*factors[d]*factors[d]/float64(n-1)+c*length*length)
	}
	numeric.ScaleColumns(w, factors)
}

// chooseSteps divides the learning rate by each view's curvature, so that one
// default is safe in any units. It is measured on a batch, whose largest
// variance exceeds the whole view's when batches are small.
func (d *descent) chooseSteps(rate float64) error {
	batch := numeric.Batches(numeric.NewRand(d.seed, "curvature", 0), d.rows, d.batchSize)[0]
	var largestRatio float64
	for _, view := range d.views {
		variance, err := view.largestVariance(batch)
		if err == nil && variance == 0 {
			variance, err = view.largestVariance(nil)
		}
		if err != nil {
			return err
		}
		shrunk := (1-d.c)*variance + d.c*math.Pow(slices.Max(view.scale), 2)
		view.stepSize = rate / shrunk
		largestRatio = max(largestRatio, variance/shrunk)
	}
	for _, view := range d.views {
		view.stepSize /= largestRatio
	}
	return nil
}

func (v *descentView) largestVariance(rows []int) (float64, error) {
	x := numeric.Rows(v.x, rows)
	x = numeric.Centered(x, numeric.Means(x))
	numeric.ScaleColumns(x, v.scale)
	n, _ := x.Dims()
	values, _, _, err := numeric.TopSVD(x, 1)
	if err != nil {
		return 0, err
	}
	return values[0] * values[0] / float64(n-1), nil
}

// step moves every view's weights against the gradient on the given rows.
func (d *descent) step(rows []int) {
	for i, view := range d.views {
		view.gather(rows)
		d.scores[i].Reset()
		d.scores[i].Mul(&view.batch, d.weights[i])
		numeric.CenterScores(d.scores[i])
	}
	d.loss.SetRidge(d.scores, d.weights, d.c)
	for i, view := range d.views {
		d.loss.WeightGradient(&view.gradient, &view.batch, d.scores[i], d.weights[i])
		numeric.ScaleRows(numeric.ScaleRows(&view.gradient, view.scale), view.scale)
		floats.Scale(d.momentum, view.velocity)
		numeric.Axpy(view.velocity, -view.stepSize, view.gradient.RawMatrix().Data)
		floats.Add(d.weights[i].RawMatrix().Data, view.velocity)
	}
}

func (v *descentView) gather(rows []int) {
	if n, _ := v.batch.Dims(); n != len(rows) {
		v.batch.Reset()
		v.batch.ReuseAs(len(rows), len(v.means))
	}
	for i, row := range rows {
		floats.SubTo(v.batch.RawRowView(i), v.x.RawRowView(row), v.means)
	}
}

// evaluate sets the loss on all rows and returns it.
func (d *descent) evaluate() float64 {
	for i, view := range d.views {
		d.scores[i] = numeric.CenteredMul(view.x, view.means, d.weights[i])
	}
	d.loss.SetRidge(d.scores, d.weights, d.c)
	return d.loss.Loss()
}
