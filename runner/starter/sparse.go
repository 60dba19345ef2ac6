package starter

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/sniff"
)

// keptOfSparse is the most features of a sparse view that a draft makes dense.
const keptOfSparse = 1000

// glimpse is a dense view itself. Of a sparse one, it is the features that vary most, which are enough to judge it by.
func glimpse(x matrix.Matrix) *mat.Dense {
	const most = 100
	if !matrix.IsSparse(x) {
		return matrix.Dense(x)
	}
	_, norms := matrix.Moments(x)
	columns := lists.Range(len(norms))
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(norms[b], norms[a]) })
	columns = columns[:min(most, len(columns))]
	slices.Sort(columns)
	return matrix.Dense(matrix.Columns(x, columns))
}

// areSparseCounts reports a sparse view of whole numbers from 0, however small, unless they may be genotypes or marks.
func areSparseCounts(x matrix.Matrix) bool {
	const largestGenotype = 2
	if !matrix.IsSparse(x) || matrix.Width(x) < sniff.ManyFeatures {
		return false
	}
	largest := 0.0
	for _, row := range matrix.EachRow(x) {
		for _, v := range row.Values {
			if v < 0 || sniff.IsFraction(v) {
				return false
			}
			largest = max(largest, v)
		}
	}
	return largest > largestGenotype
}

// denseWidths counts the features of each view that will be dense.
func denseWidths(views []matrix.Matrix) []int {
	return lists.Map(views, func(x matrix.Matrix) int {
		if matrix.IsSparse(x) {
			return min(matrix.Width(x), keptOfSparse)
		}
		return matrix.Width(x)
	})
}
