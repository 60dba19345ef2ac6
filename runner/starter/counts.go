package starter

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/sniff"
)

// areCounts reports reads, counted or estimated, of which some are large. That leaves out genotypes and answers on a scale.
func areCounts(x *mat.Dense) bool {
	if slices.ContainsFunc(x.RawMatrix().Data, sniff.IsFraction) && !areEstimatedCounts(x) {
		return false
	}
	return areSkewed(x, 20)
}

// areEstimatedCounts reports the output of tools, such as RSEM and Salmon, that share an ambiguous read among features.
// Either many of its numbers stay whole, in features that have fractions too, or they run from none and
// single reads to thousands, at depths that differ. TPM has one depth, and intensities have no single reads.
func areEstimatedCounts(x *mat.Dense) bool {
	rows, columns := x.Dims()
	if columns < sniff.ManyFeatures {
		return false
	}
	whole, fractions := make([]int, columns), make([]int, columns)
	var zeros, singles bool
	for i := range rows {
		for j, v := range x.RawRowView(i) {
			zeros = zeros || v == 0
			singles = singles || v > 0 && v < 2
			if sniff.IsFraction(v) {
				fractions[j]++
			} else if v > 0 {
				whole[j]++
			}
		}
	}
	// Rounding to one decimal leaves a tenth of any numbers whole.
	mixed, fractional := 0, 0
	for j := range columns {
		fractional += min(fractions[j], 1)
		if fractions[j] > 0 && 3*whole[j] >= fractions[j] {
			mixed++
		}
	}
	return 2*mixed > fractional || zeros && singles && totalsDiffer(x, 2) && areAmounts(x)
}

// areAmounts reports numbers such as intensities and TPM.
func areAmounts(x *mat.Dense) bool { return areSkewed(x, 1000) }

// areSkewed reports numbers from 0 of which some are above large, and most features have a long upper tail.
// That leaves out most test scores, and what has been logged already.
func areSkewed(x *mat.Dense, large float64) bool {
	const skewed, mostSampled = 0.3, 500
	largest := 0.0
	rows, columns := x.Dims()
	for i := range rows {
		for _, v := range x.RawRowView(i) {
			if math.IsNaN(v) {
				continue
			}
			if v < 0 {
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

// hasDepth reports counts whose rows' totals say how deeply the samples were read.
// With few features, a total is more signal than depth. Proportions and rarefied counts have one total.
func hasDepth(x matrix.Matrix) bool {
	const rounding = 1.05
	return matrix.Width(x) >= sniff.ManyFeatures && totalsDiffer(x, rounding) && (areSparseCounts(x) || areCounts(glimpse(x)))
}

// totalsDiffer reports whether one row's total exceeds another's by a factor. Empty rows do not count.
func totalsDiffer(x matrix.Matrix, factor float64) bool {
	sums := slices.DeleteFunc(totals(x), func(sum float64) bool { return sum == 0 })
	return len(sums) > 0 && slices.Max(sums) > factor*slices.Min(sums)
}

func totals(x matrix.Matrix) []float64 {
	sums := make([]float64, matrix.Height(x))
	for i, row := range matrix.EachRow(x) {
		for _, v := range row.Values {
			if !math.IsNaN(v) {
				sums[i] += v
			}
		}
	}
	return sums
}

// hasCommonFeatures reports whether drop_rare would leave enough features in every fold.
func hasCommonFeatures(x *mat.Dense, enough int) bool {
	const safeShare = 0.2 // Twice the operation's default.
	rows, columns := x.Dims()
	for j := 0; j < columns && enough > 0; j++ {
		present := slices.DeleteFunc(mat.Col(nil, j, x), func(v float64) bool { return v == 0 || math.IsNaN(v) })
		if float64(len(present)) >= safeShare*float64(rows) {
			enough--
		}
	}
	return enough == 0
}
