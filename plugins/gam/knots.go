package gam

import (
	"math"
	"math/bits"
	"slices"
)

// mergedGap is the gap, relative to a feature's range, below which knots are one.
const mergedGap = 1e-12

// quantileKnots returns the distinct ones of count evenly spaced quantiles,
// from the least value to the greatest. It reorders values.
func quantileKnots(values []float64, count int) []float64 {
	last, gaps := len(values)-1, count-1
	ranks := make([]int, 0, 2*count)
	for q := range count {
		below := q * last / gaps
		ranks = append(ranks, below, min(below+1, last))
	}
	slices.Sort(ranks)
	placeRanks(values, 0, len(values), ranks, 2*bits.Len(uint(last)))

	if math.IsInf(values[last]-values[0], 0) {
		return []float64{values[0], values[last]} // for checkKnots to refuse
	}
	knots, closest := []float64{values[0]}, mergedGap*(values[last]-values[0])
	for q := 1; q < count; q++ {
		below, fraction := q*last/gaps, float64(q*last%gaps)/float64(gaps)
		knot := values[below] + fraction*(values[min(below+1, last)]-values[below])
		if knot-knots[len(knots)-1] > closest {
			knots = append(knots, knot)
		}
	}
	knots[len(knots)-1] = values[last] // merging must not shorten the range
	return knots
}

// placeRanks sorts values[from:to] just enough that the given increasing ranks
// hold their sorted values. A full sort would cost more than the rest of a fit.
func placeRanks(values []float64, from, to int, ranks []int, depth int) {
	if len(ranks) == 0 {
		return
	}
	part := values[from:to]
	if len(part) <= 16 || depth == 0 {
		slices.Sort(part)
		return
	}
	a, b, c := part[0], part[len(part)/2], part[len(part)-1]
	pivot := max(min(a, b), min(max(a, b), c))
	split := from
	for i, v := range part {
		// Swapping always leaves no branch to mispredict.
		part[i], values[split] = values[split], v
		var step int
		if v < pivot {
			step = 1
		}
		split += step
	}
	if split == from { // ties at the bottom, which the library's sort is quick on
		slices.Sort(part)
		return
	}
	left, _ := slices.BinarySearch(ranks, split)
	placeRanks(values, from, split, ranks[:left], depth-1)
	placeRanks(values, split, to, ranks[left:], depth-1)
}
