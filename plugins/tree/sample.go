package tree

import "math/rand/v2"

// sampler draws a fixed share of some items, without replacement.
type sampler struct {
	size    int
	deck    []int32
	omitted []bool
}

// sample is a draw: the chosen items and the others, both increasing.
type sample struct{ chosen, others []int32 }

// newSampler samples the items 0..n-1. The draws pick places in order, so
// permuted rows are sampled as a permuted copy would be. Nil is the identity.
func newSampler(n int, share float64, order []int) *sampler {
	s := &sampler{
		// The nudge keeps 0.29 of 100 from rounding down to 28.
		size: max(1, int(share*float64(n)*(1+1e-12))),
		deck: make([]int32, n), omitted: make([]bool, n),
	}
	for i := range s.deck {
		s.deck[i] = int32(rowOf(order, i))
	}
	return s
}

// draw overwrites a sample, which starts as its zero value.
func (s *sampler) draw(rng *rand.Rand, into *sample) {
	if into.chosen == nil {
		all := make([]int32, len(s.deck))
		into.chosen, into.others = all[:s.size], all[s.size:]
	}
	clear(s.omitted)
	for i := len(s.deck) - 1; i >= s.size; i-- {
		j := rng.IntN(i + 1)
		s.deck[i], s.deck[j] = s.deck[j], s.deck[i]
		s.omitted[s.deck[i]] = true
	}
	lists, next := into.chosen[:len(s.deck)], [2]int{0, s.size}
	for item, omitted := range s.omitted {
		side := indicator(omitted)
		lists[next[side]] = int32(item)
		next[side]++
	}
}

// rowOf returns the stored row of a fit's sample i.
func rowOf(order []int, i int) int {
	if order == nil {
		return i
	}
	return order[i]
}
