package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// startDeviation is small enough for the trees to outgrow the random start.
const startDeviation = 0.01

var errDiverged = errors.New("the scores are not finite; lower learning_rate")

// booster is one fit in progress.
type booster struct {
	params sdk.Params
	views  []*boostedView
	// growers has a place for each core that may grow trees, filled when first used.
	growers []*grower
	// width is the most features that any tree samples.
	width int
	// scores are the views' centred scores, at which loss was last set.
	scores   []*mat.Dense
	loss     numeric.EY
	gradient mat.Dense
}

// boostedView is one view's ensembles. Its matrices are in the fit's row order.
type boostedView struct {
	sdk.PreparedView
	name           string
	rng            *rand.Rand
	rows, features *sampler
	ensembles      [][]tree
	// outputs are the ensembles' sums; start is nil after the first round.
	outputs, start *mat.Dense
	// gains has a row per ensemble and a column per feature.
	gains   *mat.Dense
	samples []treeInHand
}

// treeInHand is what one ensemble's next tree sees, and its value for each stored row.
type treeInHand struct {
	features, rows sample
	output         []float64
}

func newBooster(req sdk.PreparedRequest) (*booster, error) {
	n, _ := req.Views[0].X.Dims()
	k := req.Params.Dimensions()
	limits := make([]sdk.Limit, len(req.Views))
	for i, view := range req.Views {
		if !slices.ContainsFunc(view.State.(*binned).cuts, func(cuts []float64) bool { return len(cuts) > 0 }) {
			return nil, sdk.ConstantViewError(req.Names[i])
		}
		_, p := view.X.Dims()
		limits[i] = sdk.FeatureLimit(p)
	}
	if err := sdk.CheckLimits(req.Names, limits, k); err != nil {
		return nil, err
	}
	b := &booster{params: req.Params, growers: make([]*grower, k)}
	for i, view := range req.Views {
		_, p := view.X.Dims()
		rng := numeric.NewRand(req.Seed, "tree", i)
		start, err := randomStart(view.X, k, rng)
		if err != nil {
			return nil, err
		}
		v := &boostedView{
			PreparedView: view, name: req.Names[i], rng: rng,
			rows:      newSampler(n, req.Params.Float(subsample), view.Order),
			features:  newSampler(p, req.Params.Float(colsample), nil),
			ensembles: make([][]tree, k),
			outputs:   mat.NewDense(n, k, nil),
			start:     numeric.Rows(start, view.Order),
			gains:     mat.NewDense(k, p, nil),
		}
		for range k {
			v.samples = append(v.samples, treeInHand{output: make([]float64, n)})
		}
		b.views, b.scores = append(b.views, v), append(b.scores, mat.DenseCopyOf(v.start))
		b.width = max(b.width, v.features.size)
	}
	return b, nil
}

// randomStart projects the z-scored columns on k random orthonormal
// directions. Without it the first gradient would be zero.
func randomStart(x *mat.Dense, k int, rng *rand.Rand) (*mat.Dense, error) {
	n, p := x.Dims()
	draws := make([]float64, p*k)
	for i := range draws {
		draws[i] = rng.NormFloat64()
	}
	_, directions, _, err := numeric.TopSVD(mat.NewDense(p, k, draws), k)
	if err != nil {
		return nil, err
	}
	means := numeric.Means(x)
	numeric.ScaleRows(directions, numeric.Reciprocals(1, numeric.Norms(x, means)))
	start := numeric.UnitColumns(numeric.CenteredMul(x, means, directions))
	start.Scale(startDeviation*math.Sqrt(float64(n-1)), start)
	return start, nil
}

func (b *booster) run(ctx context.Context) error {
	rounds, sequential := b.params.Int(nEstimators), b.params.Bool(gaussSeidel)
	for round := range rounds {
		for i, v := range b.views {
			if sequential || i == 0 {
				b.loss.Set(b.scores)
			}
			b.loss.Gradient(&b.gradient, b.scores[i])
			if round < rounds/2 {
				// Without the reward for a view's own variance, only shared signal grows.
				b.gradient.Add(&b.gradient, b.scores[i])
			}
			if err := b.addTrees(ctx, v); err != nil {
				return err
			}
			b.rescore(i)
		}
		if round == 0 {
			for i, v := range b.views {
				v.start = nil
				b.rescore(i)
			}
		}
	}
	return nil
}

// addTrees fits a tree to each column of the gradient. The trees' samples are
// drawn in turn, and then they grow independently.
func (b *booster) addTrees(ctx context.Context, v *boostedView) error {
	n, k := v.outputs.Dims()
	for d := range k {
		v.features.draw(v.rng, &v.samples[d].features)
		v.rows.draw(v.rng, &v.samples[d].rows)
	}
	gradient, errs := b.gradient.RawMatrix().Data, make([]error, k)
	numeric.Spread(k, func(worker, d int) {
		if errs[d] = ctx.Err(); errs[d] != nil {
			return
		}
		if b.growers[worker] == nil {
			b.growers[worker] = newGrower(b.params, n, b.width)
		}
		g, own := b.growers[worker], &v.samples[d]
		g.output = own.output
		for i := range n {
			g.output[rowOf(v.Order, i)] = gradient[i*k+d]
		}
		if !g.setGradient(g.output) {
			errs[d] = errDiverged
			return
		}
		v.ensembles[d] = append(v.ensembles[d], g.grow(v.State.(*binned), own.features.chosen, own.rows.chosen, own.rows.others, v.gains.RawRowView(d)))
	})
	outputs := v.outputs.RawMatrix().Data
	for d, own := range v.samples {
		for i := range n {
			outputs[i*k+d] += own.output[rowOf(v.Order, i)]
		}
	}
	return cmp.Or(errs...)
}

func (b *booster) rescore(view int) {
	v, z := b.views[view], b.scores[view]
	copy(z.RawMatrix().Data, v.outputs.RawMatrix().Data)
	if v.start != nil {
		z.Add(z, v.start)
	}
	numeric.CenterScores(z)
}

// finish separates the components by the canonical rotation, and signs them.
func (b *booster) finish() (sdk.Model, error) {
	b.loss.Set(b.scores)
	if !finite(b.loss.Loss()) {
		return nil, errDiverged
	}
	for _, v := range b.views {
		if mat.Max(v.gains) == 0 {
			return nil, fmt.Errorf("no tree could split the %d rows sampled from view %s; lower min_child_weight or raise subsample", v.rows.size, v.name)
		}
	}
	rotation, mu, err := b.loss.Rotation()
	if err != nil {
		return nil, fmt.Errorf("%w; lower min_child_weight or latent_dimensions", err)
	}
	first := b.views[0]
	loadings := numeric.Loadings(numeric.Rows(first.X, first.Order), numeric.Mul(b.scores[0], rotation))
	numeric.ScaleColumns(rotation, numeric.Signs(loadings))

	m := &model{Objective: numeric.EYOptimum(mu), Rotation: rotation.RawMatrix().Data}
	for _, v := range b.views {
		m.Views = append(m.Views, encoder{
			Ensembles: v.ensembles, Means: numeric.Means(v.outputs), Importance: apportion(v.gains, rotation),
		})
	}
	return m, nil
}

// apportion shares the ensembles' gains among the rotated components by the
// squares of the rotation. It returns the entries of a features x k matrix
// whose columns sum to 1.
func apportion(gains, rotation *mat.Dense) []float64 {
	var squares mat.Dense
	squares.MulElem(rotation, rotation)
	shares := numeric.Mul(gains.T(), &squares)
	p, k := shares.Dims()
	totals := make([]float64, k)
	for j := range p {
		floats.Add(totals, shares.RawRowView(j))
	}
	numeric.ScaleColumns(shares, numeric.Reciprocals(1, totals))
	return shares.RawMatrix().Data
}
