package starter

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// areCodes reports whether numbers look like those of groups.
func areCodes(values []float64) bool {
	const mostGroups = 12
	levels := map[float64]bool{}
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		levels[v] = true
		if v != math.Trunc(v) || len(levels) > min(mostGroups, len(values)/3) {
			return false
		}
	}
	return true
}

// areCounts reports whole numbers from 0 of which some are large, and most features have a long upper tail.
// That leaves out genotypes, answers on a scale and most test scores.
func areCounts(x *mat.Dense) bool {
	const large, skewed, mostSampled = 20, 0.3, 500
	largest := 0.0
	rows, columns := x.Dims()
	for i := range rows {
		for _, v := range x.RawRowView(i) {
			if math.IsNaN(v) {
				continue
			}
			if v < 0 || v != math.Trunc(v) {
				return false
			}
			largest = max(largest, v)
		}
	}
	votes := 0
	for j := 0; j < columns; j += 1 + columns/mostSampled {
		// A constant feature has no skewness, and no vote.
		switch skewness := stat.Skew(slices.DeleteFunc(mat.Col(nil, j, x), math.IsNaN), nil); {
		case skewness > skewed:
			votes++
		case skewness <= skewed:
			votes--
		}
	}
	return largest > large && votes > 0
}
