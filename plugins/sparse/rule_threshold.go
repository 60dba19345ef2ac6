package sparse

import (
	"context"
	"math"
	"slices"
)

// thresholdRule thins out X't and scales it to length 1.
type thresholdRule struct {
	x design
	// thin works in place on g = X't.
	thin func(g, t []float64)
}

func (r thresholdRule) scale(w, z []float64) {
	resize(w, 1)
	r.x.score(z, w)
}

func (r thresholdRule) update(_ context.Context, w, z, t []float64) bool {
	r.x.project(w, t)
	r.thin(w, t)
	r.scale(w, z)
	return true
}

func keepAll(_, _ []float64) {}

func softAll(g []float64, threshold float64) {
	for j, value := range g {
		g[j] = soft(value, threshold)
	}
}

func newParkhomenkoRule(_ context.Context, in ruleInput) (rule, error) {
	// The margin stops rounding from lifting a correlation of 1 over a tau of 1.
	threshold := in.params.Float(tau) * math.Sqrt(float64(in.n)) * (1 + 1e-14)
	return thresholdRule{in.x, func(g, t []float64) { softAll(g, threshold*norm(t)) }}, nil
}

func newSpanRule(_ context.Context, in ruleInput) (rule, error) {
	if !in.params.Has(span) || in.params.Int(span) >= in.x.features() {
		return thresholdRule{in.x, keepAll}, nil
	}
	count := in.params.Int(span)
	var cut float64
	var top []float64
	return thresholdRule{in.x, func(g, _ []float64) {
		if top = magnitudesAbove(top, g, nearLast*cut); len(top) < count {
			top = magnitudesAbove(top, g, -1)
		}
		slices.Sort(top)
		kept := top[len(top)-count:]
		cut = kept[0]
		ties := 1
		for ties < count && kept[ties] == cut {
			ties++
		}
		for j, value := range g {
			if size := math.Abs(value); size == cut && ties > 0 {
				ties--
			} else if size <= cut {
				g[j] = 0
			}
		}
	}}, nil
}

// nearLast is the share of the last sweep's threshold above which the next is
// first sought, so that few entries need sorting.
const nearLast = 0.95

func magnitudesAbove(buffer, g []float64, floor float64) []float64 {
	buffer = buffer[:0]
	for _, value := range g {
		if size := math.Abs(value); size > floor {
			buffer = append(buffer, size)
		}
	}
	return buffer
}

// squaredBound is tau² p, as a whole number if only rounding says otherwise.
func squaredBound(in ruleInput) float64 {
	squared := in.params.Float(tau) * in.params.Float(tau) * float64(in.x.features())
	if whole := math.Round(squared); math.Abs(squared-whole) < 1e-12*whole {
		return whole
	}
	return squared
}

func newPMDRule(_ context.Context, in ruleInput) (rule, error) {
	bound := &l1Bound{squared: max(1, squaredBound(in))}
	return thresholdRule{in.x, bound.thin}, nil
}

// l1Bound soft-thresholds just enough that the result, scaled to length 1, has
// a squared L1 norm within the bound.
type l1Bound struct {
	squared   float64
	threshold float64
	top       []float64
}

func (b *l1Bound) thin(g, _ []float64) {
	if !b.exceededAt(g, nearLast*b.threshold) && (b.threshold == 0 || !b.exceededAt(g, 0)) {
		b.threshold = 0
		return
	}
	slices.Sort(b.top)
	slices.Reverse(b.top)
	// No threshold can separate entries that tie for the largest.
	if tied := b.top[0] * (1 - 1e-12); b.top[min(len(b.top), int(math.Ceil(b.squared)))-1] >= tied {
		keepFirst(g, tied, int(b.squared))
		return
	}
	var mean, spread float64
	for at, size := range b.top {
		m, step := float64(at+1), size-mean
		mean += step / m
		spread += step * (size - mean)
		if m <= b.squared {
			continue
		}
		b.threshold = max(0, mean-math.Sqrt(b.squared*spread/m/(m-b.squared)))
		if at+1 < len(b.top) && b.threshold >= b.top[at+1] {
			break
		}
	}
	softAll(g, b.threshold)
}

// exceededAt reports whether a threshold is too low, and keeps the magnitudes above it.
func (b *l1Bound) exceededAt(g []float64, threshold float64) bool {
	b.top = magnitudesAbove(b.top, g, threshold)
	var sum, squares float64
	for _, size := range b.top {
		sum += size - threshold
		squares += (size - threshold) * (size - threshold)
	}
	return float64(len(b.top)) > b.squared && sum*sum > b.squared*squares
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
