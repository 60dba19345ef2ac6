package sparse

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// squaredBound is tau² p, as a whole number if only rounding says otherwise.
func squaredBound(in ruleInput) float64 {
	squared := in.params.Float(tau) * in.params.Float(tau) * float64(in.x.features())
	if whole := math.Round(squared); math.Abs(squared-whole) < 1e-12*whole {
		return whole
	}
	return squared
}

// pmdRule is a thresholdRule that, once its threshold is steady, sums up the many features well above it in a [core].
type pmdRule struct {
	*thresholdRule
	bound     *l1Bound
	tolerance float64
	// While core is not nil, its features' weights are out of date.
	core *core
}

func newPMDRule(_ context.Context, in ruleInput) (rule, error) {
	bound := &l1Bound{squared: max(1, squaredBound(in))}
	return &pmdRule{thresholdRule: newThresholdRule(in.x, bound.thin), bound: bound, tolerance: in.params.Float(tol)}, nil
}

func (r *pmdRule) update(ctx context.Context, w, z, t []float64) bool {
	// A core costs as much as a few sweeps, and its products as much as n features'.
	const steady, manyPerRow = 0.001, 8
	if r.core != nil {
		settled, found := r.updateAroundCore(w, z, t)
		if found {
			return settled
		}
		r.core = nil
	}
	before := r.last
	r.thresholdRule.update(ctx, w, z, t)
	if math.Abs(r.last-before) < steady*before && r.kept > manyPerRow*len(t) {
		r.core = newCore(r.x)
	}
	return true
}

// updateAroundCore finds nothing if the threshold has left the band around the last one.
func (r *pmdRule) updateAroundCore(w, z, t []float64) (settled, found bool) {
	const band = 0.015
	length := norm(t)
	floor, ceiling := (1-band)*r.last*length, (1+band)*r.last*length
	features, g := r.screen.projectBetween(t, floor, ceiling)
	features, g, changed := r.core.absorb(features, g, ceiling)
	sizes := r.core.sizes(t)
	threshold, found := r.bound.thinBeside(sizes, g, floor)
	if !found || threshold > ceiling || sizes.count == 0 {
		return false, false
	}
	r.last = threshold / length
	scale := 1 / math.Sqrt(sizes.above(threshold).squares+numeric.Dot(g, g))
	floats.Scale(scale, g)
	moved := r.core.move(z, t, threshold, scale)
	numeric.AddRows(z, r.x.columns, features, g)
	for at, j := range features {
		moved += (g[at] - w[j]) * (g[at] - w[j])
	}
	floats.Mul(w, r.core.members)
	for at, j := range features {
		w[j] = g[at]
	}
	return !changed && moved < r.tolerance*r.tolerance, true
}

// scale first brings any core's weights up to date.
func (r *pmdRule) scale(w, z []float64) {
	if r.core != nil {
		t := slices.Clone(r.screen.last)
		features, g := r.screen.project(t, r.last*norm(t))
		softAll(g, r.last*norm(t))
		r.set(w, z, features, g)
	}
	r.thresholdRule.scale(w, z)
}

// l1Bound soft-thresholds just enough that the result, scaled to length 1, has
// a squared L1 norm within the bound.
type l1Bound struct {
	squared float64
	top     []float64
}

func (b *l1Bound) thin(g []float64, _, floor float64) (threshold float64, found bool) {
	return b.thinBeside(moments{}, g, floor)
}

// thinBeside allows for further sizes that are sure to stay. It takes the threshold
// that would meet the bound c if all m sizes above the floor did:
//
//	mean - c sd / √(m - c²)
//
// That is never too high, so it serves as the next floor, until no size drops out (after Michelot, 1986).
func (b *l1Bound) thinBeside(further moments, g []float64, floor float64) (threshold float64, found bool) {
	b.top = magnitudesAbove(b.top, g, floor)
	excess := further.above(floor).with(b.top, floor)
	if excess.count <= b.squared || excess.sum*excess.sum <= b.squared*excess.squares {
		return 0, floor == 0
	}
	if further.count == 0 {
		// No threshold can separate entries that tie for the largest.
		tied := floats.Max(b.top) * (1 - 1e-12)
		if ties := floats.Count(func(size float64) bool { return size >= tied }, b.top); float64(ties) >= b.squared {
			keepFirst(g, tied, int(b.squared))
			return tied, true
		}
	}
	threshold = floor
	for settled := false; excess.count > b.squared; {
		m, mean := excess.count, excess.sum/excess.count
		variance := max(0, excess.squares/m-mean*mean)
		threshold = max(floor, threshold+mean-math.Sqrt(b.squared*variance/(m-b.squared)))
		if settled {
			break // That round was about the threshold itself, where little cancels.
		}
		b.top = magnitudesAbove(b.top, b.top, threshold)
		excess = further.above(threshold).with(b.top, threshold)
		settled = excess.count == m
	}
	softAll(g, threshold)
	return threshold, true
}

// moments sum up some numbers.
type moments struct{ count, sum, squares float64 }

// above gives those of the same numbers less a level.
func (m moments) above(level float64) moments {
	return moments{m.count, m.sum - level*m.count, m.squares - level*(2*m.sum-level*m.count)}
}

// with adds some more numbers, less a level.
func (m moments) with(values []float64, level float64) moments {
	for _, value := range values {
		m.sum += value - level
		m.squares += (value - level) * (value - level)
	}
	m.count += float64(len(values))
	return m
}

// keepFirst leaves the signs of the first count entries that reach a magnitude.
func keepFirst(g []float64, size float64, count int) {
	for j, value := range g {
		g[j] = 0
		if count > 0 && math.Abs(value) >= size {
			g[j] = math.Copysign(1, value)
			count--
		}
	}
}
