package prep

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// visits has three or four rows of each of some subjects, with a sex that never changes and an age that does.
func visits(subjects int) (x *mat.Dense, samples *table.Frame) {
	n := 3*subjects + 7
	random := numeric.NewRand(uint64(subjects), "visits", 0)
	subject := lists.Map(lists.Range(n), func(row int) int { return row % subjects })
	age := lists.Map(subject, func(s int) float64 { return float64(s%9) + random.NormFloat64() })
	x = mat.NewDense(n, 3, nil)
	x.Apply(func(i, j int, _ float64) float64 {
		return 5 + age[i] + float64(subject[i]%(j+2)) + float64(min(j, 1))*random.NormFloat64()
	}, x)
	return x, &table.Frame{Columns: []*table.Column{
		{Name: "sex", Text: lists.Map(subject, func(s int) string { return []string{"f", "m"}[s%2] })},
		{Name: "subject", Text: lists.Map(subject, func(s int) string { return "s" + strconv.Itoa(s) })},
		table.NumberColumn("age", age),
	}}
}

func TestManyLevelsGiveTheRegressionOfLeastNorm(t *testing.T) {
	x, samples := visits(ManyLevels + 5)
	later, laterSamples := visits(ManyLevels + 9) // Four subjects are new.
	for _, columns := range [][]string{{"subject"}, {"sex", "subject"}, {"sex", "subject", "age"}} {
		fitted, got := mustLearn(t, Recipe{&RegressOut{Columns: columns}}, x, samples)
		design, err := fitted.Design(samples, x)
		require.NoError(t, err)
		var svd mat.SVD
		require.True(t, svd.Factorize(design, mat.SVDThin))
		var coefficients mat.Dense
		svd.SolveTo(&coefficients, numeric.Centered(x, numeric.Means(x)), svd.Rank(1e-10))
		naive := func(rows, design *mat.Dense) *mat.Dense {
			residuals := numeric.Centered(rows, numeric.Means(x))
			residuals.Sub(residuals, numeric.Mul(design, &coefficients))
			return residuals
		}
		assert.True(t, mat.EqualApprox(got, naive(x, design), 1e-9), columns)

		applied, err := fitted.Apply(later, laterSamples)
		got = matrix.Dense(applied)
		require.NoError(t, err)
		design, err = fitted.Design(laterSamples, later)
		require.NoError(t, err)
		want := naive(later, design)
		if len(columns) == 3 {
			assert.Equal(t, []int{0}, fitted[0].(*Residual).Zeroed, "age and subject explain the first feature")
			want.SetCol(0, make([]float64, want.RawMatrix().Rows))
		}
		assert.True(t, mat.EqualApprox(got, want, 1e-9), columns)
	}
}

func TestManyLevelsPassOverGaps(t *testing.T) {
	x, samples := visits(ManyLevels + 5)
	recipe := Recipe{&RegressOut{Columns: []string{"subject", "age"}}}
	rest := lists.Range(x.RawMatrix().Rows)[1:]
	_, want := mustLearn(t, recipe, numeric.Rows(x, rest), samples.Take(rest))
	x.Set(0, 1, math.NaN())
	_, got := mustLearn(t, recipe, x, samples)
	assert.InDeltaSlice(t, mat.Col(nil, 1, want), mat.Col(nil, 1, got)[1:], 1e-8)
}
