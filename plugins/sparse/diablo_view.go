package sparse

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// guidedView is one view in a fit of DIABLO. Its features are many and few are chosen, so it is never copied: a shuffle
// and the deflation are applied to scores instead. With P the projection off its earlier scores, the deflated view is PX.
type guidedView struct {
	*prepared
	// order is as in the request. earlier has the scores of the dimensions so far, in the stored order.
	order   []int
	earlier [][]float64

	// The rest belongs to one dimension. support lists the features with a weight, and stored is their score in the stored order.
	rule    *thresholdRule
	support []int
	stored  []float64
	// slopes are those of Xw on the earlier scores.
	slopes []float64
}

// deflate returns the slopes of t on the earlier scores, and takes those out of it.
func (v *guidedView) deflate(t []float64) []float64 {
	slopes := make([]float64, len(v.earlier))
	for d, z := range v.earlier {
		if size := numeric.Dot(z, z); size > 0 {
			slopes[d] = numeric.Dot(z, t) / size
			numeric.Axpy(t, -slopes[d], z)
		}
	}
	return slopes
}

// own returns Pt in the stored order, so that its products with the stored columns are those of t with the deflated view.
func (v *guidedView) own(t []float64) []float64 {
	own := slices.Clone(t)
	for sample, row := range v.order {
		own[row] = t[sample]
	}
	v.deflate(own)
	return own
}

// dropRounding zeroes the products with a t of some length that are all that deflation has left of a column.
func (v *guidedView) dropRounding(features []int, products []float64, length float64) {
	for at := 0; at < len(features) && v.earlier != nil; at++ {
		if math.Abs(products[at]) < 1e-10*length*v.norms[features[at]] {
			products[at] = 0
		}
	}
}

// outcomeProducts are Y'X, with the Y that they belong to. The candidates of a search share those of their first dimension.
type outcomeProducts struct{ outcome, products *mat.Dense }

// productsWith returns Y'PX, which must not be changed.
func (v *guidedView) productsWith(outcome design) *mat.Dense {
	y := mat.DenseCopyOf(outcome.columns)
	for c := range outcome.features() {
		y.SetRow(c, v.own(outcome.column(c)))
	}
	if last := v.lastProducts.Load(); last != nil && mat.Equal(last.outcome, y) {
		return last.products
	}
	products := mat.NewDense(outcome.features(), v.features(), nil)
	// Each group of features is read from memory once for all columns.
	for features := range slices.Chunk(v.all(), chunk) {
		for c := range outcome.features() {
			own := products.RawRowView(c)[features[0]:][:len(features)]
			numeric.DotRows(own, v.columns, features, y.RawRowView(c))
			v.dropRounding(features, own, norm(outcome.column(c)))
		}
	}
	if v.earlier == nil {
		v.lastProducts.Store(&outcomeProducts{y, products})
	}
	return products
}

// begin starts a dimension's direction w from the products g with u, which it overwrites.
func (v *guidedView) begin(thin thinner, w, z, g, u []float64) {
	v.rule, v.support = newThresholdRule(v.design, thin), nil
	t := v.own(u)
	v.rule.screen.know(t, g)
	threshold, _ := thin(g, 0, 0)
	v.rule.last = threshold / max(norm(t), math.SmallestNonzeroFloat64)
	features, weights := unitNonzeros(slices.Clone(v.all()), g)
	v.set(w, z, features, weights)
}

// update moves w towards a target, and returns the square of the distance.
func (v *guidedView) update(w, z, target []float64) float64 {
	features, g := v.rule.thinned(v.own(target))
	v.dropRounding(features, g, norm(target))
	features, g = unitNonzeros(features, g)
	return v.set(w, z, features, g)
}

// set touches only the features that have or had a weight. It returns the square of the distance that w moves.
func (v *guidedView) set(w, z []float64, features []int, weights []float64) (moved float64) {
	for at, j := range features {
		moved += (weights[at] - w[j]) * (weights[at] - w[j])
		w[j] = 0
	}
	for _, j := range v.support {
		moved += w[j] * w[j]
		w[j] = 0
	}
	for at, j := range features {
		w[j] = weights[at]
	}
	v.support = append(v.support[:0], features...)
	v.stored = make([]float64, len(z))
	numeric.AddRows(v.stored, v.columns, features, weights)
	v.slopes = v.deflate(v.stored)
	copy(z, v.stored)
	for sample, row := range v.order {
		z[sample] = v.stored[row]
	}
	return moved
}

// end fills in row d of the weights, which give the direction's score on the view as it was, and deflates the view by that score.
func (v *guidedView) end(weights *mat.Dense, d int, w []float64) {
	weights.SetRow(d, w)
	for e, slope := range v.slopes {
		floats.AddScaled(weights.RawRowView(d), -slope, weights.RawRowView(e))
	}
	v.earlier = append(v.earlier, v.stored)
}
