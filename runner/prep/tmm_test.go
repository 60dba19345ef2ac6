package prep

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// sequenced has counts with many ties, in rows of different depth. The last feature has none.
func sequenced(seed uint64, n, p int, zeros float64) *mat.Dense {
	x, random := mat.NewDense(n, p, nil), numeric.NewRand(seed, "counts", 0)
	x.Apply(func(i, j int, _ float64) float64 {
		if j == p-1 || j > 0 && random.Float64() < zeros {
			return 0
		}
		return math.Ceil(float64(1+i%3) * float64(1+j%4) * random.ExpFloat64())
	}, x)
	return x
}

func naiveFactor(x, r []float64) float64 {
	both := slices.DeleteFunc(lists.Range(len(x)), func(j int) bool { return x[j]*r[j] == 0 })
	total, other := floats.Sum(x), floats.Sum(r)
	ratio := func(j int) float64 { return (x[j] / total) / (r[j] / other) }
	kept := func(j int, by func(int) float64, trim float64) bool {
		rank := float64(lists.Count(both, func(k int) bool { return by(k) < by(j) })+lists.Count(both, func(k int) bool { return by(k) <= by(j) })+1) / 2
		cut := math.Floor(trim * float64(len(both)))
		return rank >= cut+1 && rank <= float64(len(both))-cut
	}
	var ratios, weights []float64
	for _, j := range both {
		if kept(j, ratio, 0.3) && kept(j, func(k int) float64 { return x[k] * r[k] }, 0.05) {
			ratios, weights = append(ratios, ratio(j)), append(weights, 1/((total-x[j])/total/x[j]+(other-r[j])/other/r[j]))
		}
	}
	if ratios == nil || slices.Equal(x, r) {
		return 1
	}
	return stat.GeometricMean(ratios, weights)
}

func TestTMMFollowsThePaper(t *testing.T) {
	const n, training = 12, 9
	for seed := range uint64(20) {
		p, sparse := 40+int(seed), seed%2 == 1
		x := sequenced(seed, n, p, map[bool]float64{false: 0.1, true: 0.85}[sparse])
		train := numeric.Rows(x, lists.Range(training))
		merits := lists.Map(lists.Range(training), func(i int) float64 {
			return quantile(slices.Sorted(slices.Values(x.RawRowView(i)[:p-1])), 0.75) / floats.Sum(x.RawRowView(i))
		})
		mean := stat.Mean(merits, nil)
		for i := range merits {
			merits[i] = -math.Abs(merits[i] - mean)
			if sparse {
				merits[i] = floats.Sum(lists.Map(x.RawRowView(i), math.Sqrt))
			}
		}
		factors := lists.Map(lists.Range(n), func(i int) float64 { return naiveFactor(x.RawRowView(i), x.RawRowView(floats.MaxIdx(merits))) })
		sizes := lists.Map(lists.Range(n), func(i int) float64 {
			return floats.Sum(x.RawRowView(i)) * factors[i] / stat.GeometricMean(factors[:training], nil)
		})
		want := &mat.Dense{}
		want.Apply(func(i, _ int, v float64) float64 {
			prior := 0.5 * sizes[i] / stat.Mean(sizes[:training], nil)
			return math.Log2(1e6 * (v + prior) / (sizes[i] + 2*prior))
		}, x)

		learnt, _ := mustLearn(t, Recipe{&TMM{PriorCount: 0.5}}, train, nil)
		got, err := storedAndRead(t, learnt).Apply(x, nil)
		require.NoError(t, err)
		assertClose(t, want, matrix.Dense(got), 1e-11)
		assert.Len(t, slices.Compact(mat.Col(nil, p-1, got)), 1, "a feature without counts must not vary")
	}
}

func TestTMMRefusesWhatCannotBeCounts(t *testing.T) {
	for want, row := range map[string][]float64{"0 or more": {1, -1}, "every count": {1, math.NaN()}, "sum to 0": {0, 0}} {
		_, _, err := Recipe{&TMM{PriorCount: 2}}.Learn(mat.NewDense(2, 2, append(row, 3, 4)), nil, nil)
		require.ErrorContains(t, err, want)
	}
	assert.ErrorContains(t, Recipe{&Log1p{}, &TMM{}}.CheckOrder(), "tmm must come before")
}

func TestNthSmallestAgreesWithSorting(t *testing.T) {
	for seed := range uint64(50) {
		values := sequenced(seed, 1, 1+int(seed), 0.2).RawRowView(0)
		for k, want := range slices.Sorted(slices.Values(values)) {
			moved := slices.Clone(values)
			nthSmallest(moved, k)
			require.Equal(t, []float64{want, want}, []float64{slices.Max(moved[:k+1]), slices.Min(moved[k:])})
		}
	}
}

func BenchmarkTMM(b *testing.B) {
	x := sequenced(0, 1000, 20000, 0.2)
	b.ReportAllocs()
	for b.Loop() {
		_, _, err := Recipe{&TMM{PriorCount: 2}}.Learn(x, nil, nil)
		require.NoError(b, err)
	}
}
