package prep

import (
	"math"
	"math/bits"
	"slices"
)

// nthSmallest moves the value of rank k, from 0, to its place, with none larger before it and none smaller after it (Hoare, 1961).
// That takes linear time. Should the pivots be poor, it sorts what is left.
func nthSmallest(values []float64, k int) float64 {
	low, high := 0, len(values)-1
	for rounds := 4 * bits.Len(uint(len(values))); low < high && rounds > 0; rounds-- {
		pivot := values[k]
		i, j := low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i++
				j--
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
	if low < high {
		slices.Sort(values[low : high+1])
	}
	return values[k]
}

// unsortedQuantile is [quantile] for one or more values in any order, which it changes.
func unsortedQuantile(values []float64, q float64) float64 {
	index, fraction := math.Modf(q * float64(len(values)-1))
	below := nthSmallest(values, int(index))
	if fraction == 0 {
		return below
	}
	return below + fraction*(slices.Min(values[int(index)+1:])-below)
}

// trimmedRange bounds, inclusively, those of m values whose ranks are from floor(share m) + 1 to m - floor(share m), with ties at their mean rank.
// scratch has room for the values.
func trimmedRange(values []float64, share float64, scratch []float64) (least, most float64) {
	m := len(values)
	cut := int(share * float64(m))
	scratch = scratch[:copy(scratch, values)]
	least = nthSmallest(scratch, cut)
	most = nthSmallest(scratch[cut:], m-1-2*cut)
	if meanRank(values, least) < float64(cut+1) {
		least = math.Nextafter(least, math.Inf(1))
	}
	if meanRank(values, most) > float64(m-cut) {
		most = math.Nextafter(most, math.Inf(-1))
	}
	return least, most
}

// meanRank counts from 1.
func meanRank(values []float64, of float64) float64 {
	var below, equal int
	for _, v := range values {
		if v < of {
			below++
		}
		if v == of {
			equal++
		}
	}
	return float64(below) + float64(equal+1)/2
}
