package related

import (
	"hash/maphash"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// copies pairs each row that repeats an earlier one with that row. It leaves out those that could agree by chance, as
// counts and scores do, and returns nil for a stray few, such as one sample that was run twice.
func copies(x matrix.Matrix) []pair {
	n, _ := x.Dims()
	seed := maphash.MakeSeed()
	first := make(map[uint64]int, n)
	var distinct []int
	var pairs []pair
	for row := range n {
		cells := matrix.RowOf(x, row)
		hash := maphash.Bytes(seed, numeric.Bytes(cells.Values))
		for _, j := range cells.Columns {
			hash = 31*hash + uint64(j)
		}
		earlier, seen := first[hash]
		if seen {
			pairs = append(pairs, pair{earlier, row})
		} else {
			first[hash] = row
			distinct = append(distinct, row)
		}
	}
	fewest := max(2, n/50)
	if len(pairs) < fewest {
		return nil
	}
	chances := logChances(x, distinct)
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return chances[p[0]] > math.Log(1e-4/float64(n)) })
	if len(pairs) < fewest {
		return nil
	}
	return pairs
}

// logChances estimates, for each of the distinct rows, the logarithm of the chance that another sample has the same
// values. That is the product of the values' frequencies among the other rows, over those that are fractions, and rare.
func logChances(x matrix.Matrix, distinct []int) []float64 {
	const rare, unseen = 0.1, 0.01
	n, p := x.Dims()
	chances := make([]float64, n)
	for j := range min(p, mostFeatures) {
		counts := map[float64]float64{}
		for _, row := range distinct {
			counts[x.At(row, j)]++
		}
		for _, row := range distinct {
			v := x.At(row, j)
			frequency := (counts[v] - 1 + unseen) / float64(len(distinct))
			if sniff.IsFraction(v) && frequency <= rare {
				chances[row] += math.Log(frequency)
			}
		}
	}
	return chances
}
