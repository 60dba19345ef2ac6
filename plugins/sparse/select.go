package sparse

import "slices"

// moveLargestLast reorders values so that the count largest come last, with the least of those first among them.
// It is Hoare's (1961) selection, and takes linear time where a sort would not.
func moveLargestLast(values []float64, count int) {
	const few = 16
	place := len(values) - count
	for len(values) > few {
		a, b, c := values[0], values[len(values)/2], values[len(values)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		below := moveFirst(values, func(v float64) bool { return v < pivot })
		if place < below {
			values = values[:below]
			continue
		}
		equal := below + moveFirst(values[below:], func(v float64) bool { return v <= pivot })
		if place < equal {
			return
		}
		values, place = values[equal:], place-equal
	}
	slices.Sort(values)
}

// moveFirst moves the values that pass a test to the front, and counts them.
func moveFirst(values []float64, passes func(float64) bool) (count int) {
	for i, v := range values {
		values[i] = values[count]
		values[count] = v
		count += oneIf(passes(v))
	}
	return count
}
