package resample

import (
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Sampler draws rows in whole units: blocks, or single rows.
type Sampler struct {
	units [][]int
	seed  uint64
}

// NewSampler samples n rows. Nil block codes make each row a unit.
func NewSampler(n int, blocks []int, seed uint64) Sampler {
	if blocks == nil {
		blocks = lists.Range(n)
	}
	return Sampler{Members(blocks), seed}
}

// Units counts the things that are drawn.
func (s Sampler) Units() int { return len(s.units) }

// Bootstrap draws as many units as there are, with replacement (Efron, 1979).
func (s Sampler) Bootstrap(index int) (rows []int) {
	random := numeric.NewRand(s.seed, "bootstrap", index)
	for range s.units {
		rows = append(rows, s.units[random.IntN(len(s.units))]...)
	}
	return rows
}

// Half draws half of the units, without replacement, for the stability
// selection of Meinshausen and Bühlmann (2010).
func (s Sampler) Half(index int) []int { return s.Halves(index)[0] }

// Halves returns [Sampler.Half] and the rows that it leaves.
func (s Sampler) Halves(index int) [2][]int {
	chosen := numeric.NewRand(s.seed, "half-sample", index).Perm(len(s.units))
	units := lists.Pick(s.units, chosen)
	middle := len(units) / 2
	return [2][]int{slices.Concat(units[:middle]...), slices.Concat(units[middle:]...)}
}

// Tails gives two quantiles of values that arrive in any order. It keeps only
// the extreme ones, a twentieth of them for a 95% interval.
type Tails struct {
	// lowest holds values and highest their negatives, both increasing.
	lowest, highest []float64
	share           float64
	count           int
}

// NewTails is for the quantiles share and 1-share of at most limit values.
func NewTails(share float64, limit int) Tails {
	size := int(share*float64(limit)) + 2
	return Tails{lowest: make([]float64, 0, size), highest: make([]float64, 0, size), share: share}
}

// Add takes one value.
func (t *Tails) Add(v float64) {
	t.lowest = keepLeast(t.lowest, v)
	t.highest = keepLeast(t.highest, -v)
	t.count++
}

// keepLeast inserts v in order. If the list is at its capacity, the largest value goes.
func keepLeast(sorted []float64, v float64) []float64 {
	if len(sorted) == cap(sorted) {
		last := len(sorted) - 1
		if v >= sorted[last] {
			return sorted
		}
		sorted = sorted[:last]
	}
	at, _ := slices.BinarySearch(sorted, v)
	return slices.Insert(sorted, at, v)
}

// Interval interpolates linearly at the position share·(count-1) from each end,
// as R and NumPy do by default. It needs a value.
func (t *Tails) Interval() (lower, upper float64) {
	index, fraction := math.Modf(t.share * float64(t.count-1))
	quantile := func(sorted []float64) float64 {
		below := sorted[int(index)]
		above := sorted[min(int(index)+1, len(sorted)-1)]
		return below + fraction*(above-below)
	}
	return quantile(t.lowest), -quantile(t.highest)
}

// Interval is [Tails.Interval] of those values that are not NaN. Its ends are NaN if all are.
func Interval(values []float64, share float64) (lower, upper float64) {
	tails := NewTails(share, len(values))
	for _, v := range values {
		if !math.IsNaN(v) {
			tails.Add(v)
		}
	}
	if tails.count == 0 {
		return math.NaN(), math.NaN()
	}
	return tails.Interval()
}
