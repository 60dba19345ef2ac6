package sparse

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// thinner works in place on some entries of X't, for a t of the given length. They include all that reach
// the floor in size. It returns the size at which it cut, or false if that would lie below the floor.
type thinner func(g []float64, length, floor float64) (threshold float64, found bool)

// thresholdRule thins out X't and scales it to length 1.
type thresholdRule struct {
	x      design
	thin   thinner
	screen *screen
	// last is the last threshold over the length of its t.
	last float64
	// kept counts the features with a weight.
	kept int
}

func newThresholdRule(x design, thin thinner) *thresholdRule {
	return &thresholdRule{x: x, thin: thin, screen: newScreen(x)}
}

func (r *thresholdRule) scale(w, z []float64) { floats.Scale(resize(w, 1), z) }

func (r *thresholdRule) update(_ context.Context, w, z, t []float64) bool {
	features, g := r.thinned(t)
	r.set(w, z, features, g)
	return true
}

// thinned returns some features, and what is left of their products. It seeks the threshold near the last one first, where few features matter.
func (r *thresholdRule) thinned(t []float64) (features []int, g []float64) {
	length := norm(t)
	for _, share := range []float64{0.97, 0.7, 0} {
		floor := share * r.last * length
		features, g = r.screen.project(t, floor)
		threshold, found := r.thin(g, length, floor)
		if found {
			r.last = threshold / max(length, math.SmallestNonzeroFloat64)
			break
		}
	}
	return features, g
}

// set makes w the unit vector along some features' weights.
func (r *thresholdRule) set(w, z []float64, features []int, weights []float64) {
	features, weights = unitNonzeros(features, weights)
	r.kept = len(features)
	clear(w)
	for at, j := range features {
		w[j] = weights[at]
	}
	clear(z)
	numeric.AddRows(z, r.x.columns, features, weights)
}

// unitNonzeros leaves out the features without a weight, and scales the weights to length 1, in place.
func unitNonzeros(features []int, weights []float64) ([]int, []float64) {
	kept := 0
	for at, weight := range weights {
		features[kept], weights[kept] = features[at], weight
		kept += oneIf(weight != 0)
	}
	resize(weights[:kept], 1)
	return features[:kept], weights[:kept]
}

func keepAll(_ []float64, _, _ float64) (threshold float64, found bool) { return 0, true }

func softAll(g []float64, threshold float64) {
	for j, value := range g {
		g[j] = soft(value, threshold)
	}
}

// magnitudesAbove may overwrite g with the sizes, if it is the buffer.
func magnitudesAbove(buffer, g []float64, floor float64) []float64 {
	buffer = slices.Grow(buffer[:0], len(g))[:len(g)]
	count := 0
	for _, value := range g {
		size := math.Abs(value)
		buffer[count] = size
		count += oneIf(size > floor)
	}
	return buffer[:count]
}

func newParkhomenkoRule(_ context.Context, in ruleInput) (rule, error) {
	// The margin stops rounding from lifting a correlation of 1 over a tau of 1.
	relative := in.params.Float(tau) * math.Sqrt(float64(in.n)) * (1 + 1e-14)
	return newThresholdRule(in.x, func(g []float64, length, _ float64) (float64, bool) {
		softAll(g, relative*length)
		return relative * length, true
	}), nil
}

func newSpanRule(_ context.Context, in ruleInput) (rule, error) {
	if !in.params.Has(span) || in.params.Int(span) >= in.x.features() {
		return newThresholdRule(in.x, keepAll), nil
	}
	count := in.params.Int(span)
	var top []float64
	return newThresholdRule(in.x, func(g []float64, _, floor float64) (float64, bool) {
		top = magnitudesAbove(top, g, floor)
		if len(top) < count {
			return 0, floor == 0
		}
		moveLargestLast(top, count)
		kept := top[len(top)-count:]
		cut := kept[0]
		ties := floats.Count(func(size float64) bool { return size == cut }, kept)
		for j, value := range g {
			if size := math.Abs(value); size == cut && ties > 0 {
				ties--
			} else if size <= cut {
				g[j] = 0
			}
		}
		return cut, true
	}), nil
}
