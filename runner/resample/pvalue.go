package resample

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// tie is the slack within which a null value counts as reaching the observed one.
const tie = 1e-12

// Reaches reports whether a null value counts against the observed one.
// NaN, which stands for a failed refit, does.
func Reaches(null, observed float64) bool { return !(null < observed-tie) }

// PValue is (1 + reached) / (1 + permutations). It counts the observed data as
// one of the permutations, and so is never 0.
func PValue(reached, permutations int) float64 {
	return float64(1+reached) / float64(1+permutations)
}

// PValueAmong compares an observed value with its null values.
func PValueAmong(null []float64, observed float64) float64 {
	reached := 0
	for _, v := range null {
		if Reaches(v, observed) {
			reached++
		}
	}
	return PValue(reached, len(null))
}

// PValueAmongSorted is [PValueAmong] for increasing null values without NaNs,
// and quick enough for millions of observed values.
func PValueAmongSorted(null []float64, observed float64) float64 {
	below := sort.Search(len(null), func(i int) bool { return Reaches(null[i], observed) })
	return PValue(len(null)-below, len(null))
}

// RunningMax raises each p-value to the largest before it, in place: a
// dimension counts only if all earlier ones do.
func RunningMax(p []float64) {
	for d := 1; d < len(p); d++ {
		p[d] = max(p[d], p[d-1])
	}
}

// Holm returns the adjusted p-values of Holm (1979): for the i-th smallest of m,
// the largest of (m-j+1)·p(j) over j ≤ i, and at most 1.
func Holm(p []float64) []float64 {
	order := lists.Range(len(p))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	adjusted := make([]float64, len(p))
	largest := 0.0
	for rank, i := range order {
		largest = max(largest, min(1, p[i]*float64(len(p)-rank)))
		adjusted[i] = largest
	}
	return adjusted
}

// BenjaminiHochberg returns the adjusted p-values of Benjamini and Hochberg (1995):
// for the i-th smallest of m, the least of 1 and m·p(j)/j over j ≥ i.
func BenjaminiHochberg(p []float64) []float64 {
	order := lists.Range(len(p))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	adjusted := make([]float64, len(p))
	least := 1.0
	for rank, i := range slices.Backward(order) {
		least = min(least, p[i]*float64(len(p))/float64(rank+1))
		adjusted[i] = least
	}
	return adjusted
}
