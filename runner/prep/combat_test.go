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
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func siteOf(row int) int { return min(row%4, 2) }

// batchStudy has three sites of unequal size, which differ in age, and in each feature's mean and spread.
func batchStudy(seed uint64, n, p int) (x *mat.Dense, samples *table.Frame) {
	random := numeric.NewRand(seed, "batches", 0)
	ages := lists.Map(lists.Range(n), func(row int) float64 { return float64(siteOf(row)) + random.NormFloat64() })
	x = mat.NewDense(n, p, nil)
	x.Apply(func(i, j int, _ float64) float64 {
		return 10 + ages[i] + 2*math.Sin(float64(j*siteOf(i))) + float64(1+siteOf(i))*random.NormFloat64()
	}, x)
	return x, &table.Frame{Columns: []*table.Column{numericColumn("age", ages), labels("site", n, siteOf)}}
}

// naiveCombat follows the paper, with one regression for each feature's observed rows.
func naiveCombat(t *testing.T, x *mat.Dense, ages []float64, meanOnly bool) *mat.Dense {
	n, p := x.Dims()
	centres, z, deviations := mat.NewDense(n, p, nil), mat.NewDense(n, p, nil), make([]float64, p)
	for j := range p {
		rows := slices.DeleteFunc(lists.Range(n), func(i int) bool { return math.IsNaN(x.At(i, j)) })
		design, y := mat.NewDense(len(rows), 4, nil), numeric.Columns(numeric.Rows(x, rows), []int{j})
		for at, i := range rows {
			design.Set(at, siteOf(i), 1)
			design.Set(at, 3, ages[i])
		}
		var b mat.Dense
		require.NoError(t, b.Solve(design, y))
		y.Sub(y, numeric.Mul(design, &b))
		deviations[j] = mat.Norm(y, 2) / math.Sqrt(float64(len(rows)))
		intercept := stat.Mean(lists.Map(rows, func(i int) float64 { return b.At(siteOf(i), 0) }), nil)
		for i := range n {
			centres.Set(i, j, intercept+ages[i]*b.At(3, 0))
			z.Set(i, j, (x.At(i, j)-centres.At(i, j))/deviations[j])
		}
	}
	out := mat.NewDense(n, p, nil)
	for site := range 3 {
		rows := slices.DeleteFunc(lists.Range(n), func(i int) bool { return siteOf(i) != site })
		own, g, v := numeric.Rows(z, rows), make([]float64, p), make([]float64, p)
		for j := range p {
			g[j], v[j] = stat.MeanVariance(present(own, j), nil)
		}
		mean, tau := stat.MeanVariance(g, nil)
		level, spread := stat.MeanVariance(v, nil)
		shape, rate := (2*spread+level*level)/spread, (level*spread+level*level*level)/spread
		for j := range p {
			f, d := (tau*g[j]+mean)/(tau+1), 1.0
			for step := 0; step < 200 && !meanOnly; step++ {
				values := present(own, j)
				m := float64(len(values))
				f = (m*tau*g[j] + d*mean) / (m*tau + d)
				floats.AddConst(-f, values)
				d = (rate + floats.Dot(values, values)/2) / (m/2 + shape - 1)
			}
			for _, i := range rows {
				out.Set(i, j, centres.At(i, j)+deviations[j]*(z.At(i, j)-f)/math.Sqrt(d))
			}
		}
	}
	return out
}

func assertClose(t *testing.T, want, got *mat.Dense, tolerance float64) {
	t.Helper()
	assert.True(t, floats.EqualFunc(want.RawMatrix().Data, got.RawMatrix().Data, func(a, b float64) bool {
		return math.Abs(a-b) <= tolerance || math.IsNaN(a) && math.IsNaN(b)
	}), "got\n%.4v\nwant\n%.4v", mat.Formatted(got, mat.Excerpt(3)), mat.Formatted(want, mat.Excerpt(3)))
}

func TestCombatFollowsThePaper(t *testing.T) {
	for seed := range uint64(8) {
		x, samples := batchStudy(seed, 48, 6)
		for i := 0; i < 48 && seed >= 4; i += 3 {
			x.Set(i, i%5, math.NaN())
		}
		op := &Combat{Batch: "site", Preserve: []string{"age"}, MeanOnly: seed%2 == 1}
		learnt, got := mustLearn(t, Recipe{op}, x, samples)
		assertClose(t, naiveCombat(t, x, samples.Columns[0].Numbers, op.MeanOnly), got, 1e-8)

		stored := storedAndRead(t, learnt)
		require.True(t, stored.Fits(6))
		assert.Equal(t, []string{"site", "age"}, stored.Columns())
		alone, err := stored.Apply(numeric.Rows(x, []int{6}), samples.Take([]int{6}))
		require.NoError(t, err)
		assertClose(t, numeric.Rows(got, []int{6}), matrix.Dense(alone), 0)
	}
}

func TestCombatIgnoresUnits(t *testing.T) {
	x, samples := batchStudy(0, 24, 4)
	recipe := Recipe{&Combat{Batch: "site", Preserve: []string{"age"}}}
	_, want := mustLearn(t, recipe, x, samples)
	units := []float64{1e200, 1e-200, 1, 1}
	numeric.ScaleColumns(x, units)
	_, got := mustLearn(t, recipe, x, samples)
	numeric.ScaleColumns(got, numeric.Reciprocals(1, units))
	assertClose(t, want, got, 1e-9)
}

func TestCombatLeavesGuessesAlone(t *testing.T) {
	x, samples := gappyStudy(1)
	op := &Combat{Batch: "site", Preserve: []string{"age"}}
	_, want := mustLearn(t, Recipe{op}, x, samples)
	_, filled := mustLearn(t, Recipe{&Impute{"median"}}, x, samples)
	assert.Equal(t, floats.Count(math.IsNaN, x.RawMatrix().Data), floats.Count(math.IsNaN, want.RawMatrix().Data))
	want.Apply(func(i, j int, v float64) float64 {
		if math.IsNaN(v) {
			return filled.At(i, j)
		}
		return v
	}, want)
	_, got := mustLearn(t, Recipe{&Impute{"median"}, op}, x, samples)
	assertClose(t, want, got, 0)
}

func TestCombatPassesConstantFeaturesAndNewBatches(t *testing.T) {
	x, samples := batchStudy(1, 24, 4)
	for i := 0; i < 24; i += 4 {
		x.Set(i, 3, 0.1)
	}
	recipe := Recipe{&Combat{Batch: "site", Preserve: []string{"age"}}}
	learnt, got := mustLearn(t, recipe, x, samples)
	_, others := mustLearn(t, recipe, numeric.Columns(x, []int{0, 1, 2}), samples)
	assert.Equal(t, mat.Col(nil, 3, x), mat.Col(nil, 3, got))
	assertClose(t, others, numeric.Columns(got, []int{0, 1, 2}), 1e-12)
	assert.Contains(t, recipe.Shortfalls(learnt, "a")[0], "leaves 1 feature of view a unchanged")

	samples = &table.Frame{Columns: []*table.Column{samples.Columns[0], labels("site", 24, func(int) int { return 7 })}}
	applied, err := learnt.Apply(x, samples)
	require.NoError(t, err)
	assertClose(t, x, matrix.Dense(applied), 0)
	assert.Contains(t, learnt.Warnings(samples)[0], `combat: the training rows have no site "g7"`)
	assert.Len(t, learnt.Unseen(samples), 1)
}

func TestABatchOfOneRowForcesMeansAlone(t *testing.T) {
	x, samples := batchStudy(2, 24, 4)
	samples.Columns[1].Text[0] = "alone"
	recipe := Recipe{&Combat{Batch: "site"}}
	learnt, got := mustLearn(t, recipe, x, samples)
	_, want := mustLearn(t, Recipe{&Combat{Batch: "site", MeanOnly: true}}, x, samples)
	assertClose(t, want, got, 0)
	assert.Contains(t, recipe.Shortfalls(learnt, "a")[0], "only the means")
}

func TestCombatRefusesWhatItCannotLearn(t *testing.T) {
	x, samples := batchStudy(3, 24, 4)
	samples.Columns = append(samples.Columns, labels("country", 24, func(row int) int { return siteOf(row) / 2 }),
		numericColumn("altitude", lists.Map(lists.Range(24), func(row int) float64 { return 0.1 * float64(siteOf(row)) })))
	for _, column := range []string{"country", "altitude", "site"} {
		_, _, err := Recipe{&Combat{Batch: "site", Preserve: []string{"age", column}}}.Learn(x, nil, samples)
		assert.ErrorContains(t, err, "confounded", column)
	}
	_, _, err := Recipe{&Combat{Batch: "site"}}.Learn(numeric.Columns(x, []int{0}), nil, samples)
	require.ErrorContains(t, err, "two features")

	// One dropped feature is no such view.
	recipe := Recipe{&TopVariance{Count: 3}, &Combat{Batch: "site"}}
	learnt, _ := mustLearn(t, recipe, x, samples)
	own, err := recipe.OwnFeatures(learnt, x, samples)
	require.NoError(t, err)
	assert.True(t, numeric.Finite(matrix.Dense(own)))
}

func BenchmarkCombat(b *testing.B) {
	x, samples := batchStudy(0, 1000, 20000)
	b.ReportAllocs()
	for b.Loop() {
		_, _, err := Recipe{&Combat{Batch: "site", Preserve: []string{"age"}}}.Learn(x, nil, samples)
		require.NoError(b, err)
	}
}

func TestTestsCanRemoveTheSlopesThatRescalingGivesEachBatch(t *testing.T) {
	x, samples := batchStudy(4, 48, 5)
	recipe := Recipe{&Combat{Batch: "site", Preserve: []string{"age"}}}
	// traceOfAge learns a recipe, and applies it to rows that hold nothing but a slope on age.
	traceOfAge := func(recipe Recipe, then Recipe) float64 {
		learnt, _ := mustLearn(t, recipe, x, samples)
		plain := &mat.Dense{}
		plain.Apply(func(i, _ int, _ float64) float64 { return 3 * samples.Columns[0].Numbers[i] }, x)
		adjusted, err := learnt.Apply(plain, samples)
		require.NoError(t, err)
		_, left := mustLearn(t, then, matrix.Dense(adjusted), samples)
		return mat.Norm(left, 2)
	}
	assert.Greater(t, traceOfAge(recipe, recipe.BatchRegressions()), 1.0, "the data hold no trap")
	assert.Less(t, traceOfAge(recipe.WithoutBatchSlopes(), recipe.BatchRegressions()), 1e-9)
	assert.Less(t, traceOfAge(recipe, recipe.RemovingBatchSlopes()[1:]), 1e-9)
}
