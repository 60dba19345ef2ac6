package prep

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// sparseCounts has a first column that is constant, a second that is empty, and others that are non-zero in up to a share of the rows.
func sparseCounts(seed uint64, n, p int, share float64) *matrix.Sparse {
	random := numeric.NewRand(seed, "sparse counts", 0)
	rows := make([]matrix.Row, n)
	for i := range rows {
		rows[i] = matrix.Row{Columns: []int32{0}, Values: []float64{3}}
		for j := 2; j < p; j++ {
			if random.Float64() < share*float64(j)/float64(p) {
				rows[i].Columns = append(rows[i].Columns, int32(j))
				rows[i].Values = append(rows[i].Values, math.Ceil(5*random.ExpFloat64()))
			}
		}
	}
	return matrix.NewSparse(p, rows)
}

func agesOf(n int) *table.Frame {
	ages := make([]float64, n)
	for i := range ages {
		ages[i] = math.Sin(float64(i))
	}
	return &table.Frame{Columns: []*table.Column{table.NumberColumn("age", ages)}}
}

func requireNear(t *testing.T, want, got matrix.Matrix, about any) {
	t.Helper()
	require.True(t, mat.EqualApprox(matrix.Dense(want), matrix.Dense(got), 1e-9), "%v", about)
}

func TestSparseRowsGiveWhatDenseOnesDo(t *testing.T) {
	for seed, recipe := range []Recipe{
		{&TotalSum{Total: 1e4}, &Log1p{}, &TopVariance{Count: 7}},
		{&DropConstant{}, &DropMissing{}, &Impute{Strategy: "median"}, &Log1p{}},
		{&Impute{Strategy: halfMin}, &DropRare{MinPrevalence: 0.2}, &TotalSum{Total: 1}},
		{&CLR{Pseudocount: 0.5, MinPrevalence: 0.1}, &TopVariance{Count: 9}},
		{&CLR{Pseudocount: 1}, &DropConstant{}},
		{&Log1p{}, &TopVariance{Count: 9}, &RegressOut{Columns: []string{"age"}, Totals: true}, &Standardize{}},
		{&TotalSum{Total: 10}, &PCA{Components: 3}},
		{&TMM{PriorCount: 2}},
	} {
		train, test := sparseCounts(uint64(seed), 40, 30, 0.6), sparseCounts(100, 40, 30, 0.6)
		before := matrix.Dense(train)
		dense, want := mustLearn(t, recipe, matrix.Dense(train), agesOf(40))
		fitted, got, err := recipe.Learn(train, nil, agesOf(40))
		require.NoError(t, err)
		requireNear(t, want, got, recipe)
		require.Equal(t, len(recipe.WhileSparse()) == len(recipe), matrix.IsSparse(got), "%v", recipe)

		wantTest, _ := dense.Apply(matrix.Dense(test), agesOf(40))
		gotTest, err := fitted.Apply(test, agesOf(40))
		require.NoError(t, err)
		requireNear(t, wantTest, gotTest, recipe)
		wantFeatures, _ := recipe.OwnFeatures(dense, matrix.Dense(train), agesOf(40))
		gotFeatures, err := recipe.OwnFeatures(fitted, train, agesOf(40))
		require.NoError(t, err)
		requireNear(t, wantFeatures, gotFeatures, recipe)
		require.True(t, mat.Equal(before, train), "%v changed its input", recipe)
	}
}

func TestALargeSparseViewsFeaturesAreNeverDenseAtOnce(t *testing.T) {
	const n, p = 2100, 4000
	train := sparseCounts(0, n, p, 0.01)
	units := numeric.UnitColumns(matrix.Dense(matrix.Columns(sparseCounts(1, n, 20, 1), []int{19, 18})))
	for _, recipe := range []Recipe{
		{&DropRare{MinPrevalence: 0.001}, &CLR{Pseudocount: 1}, &TopVariance{Count: 50}, &Standardize{}},
		{&Log1p{}, &TopVariance{Count: 50}, &RegressOut{Columns: []string{"age"}, Totals: true}},
	} {
		fitted, _, err := recipe.Learn(train, nil, agesOf(n))
		require.NoError(t, err)
		features, err := recipe.OwnFeatures(fitted, train, agesOf(n))
		require.NoError(t, err)
		require.IsType(t, &matrix.Wide{}, features)
		want, err := recipe.OwnFeatures(fitted, matrix.Dense(train), agesOf(n))
		require.NoError(t, err)
		requireNear(t, numeric.Loadings(matrix.Dense(want), units), matrix.Correlator(features)(units), recipe)
		some := []int{3999, 1, 0, 2500}
		requireNear(t, matrix.Columns(want, some), matrix.Columns(features, some), recipe)
	}
}

func TestARefusedZeroIsFoundThoughItIsNotListed(t *testing.T) {
	for column, listed := range [][]int32{{1, 2}, {0, 2}, {0, 1}} {
		x := matrix.NewSparse(3, []matrix.Row{{Columns: []int32{0, 1, 2}, Values: []float64{1, 2, 3}}, {Columns: listed, Values: []float64{1, 2}}})
		_, _, err := Recipe{&CLR{}}.Learn(x, nil, nil)
		bad, _ := errors.AsType[*BadValue](err)
		require.Equal(t, fmt.Sprint(1, column, 0), fmt.Sprint(bad.Row, bad.Feature, bad.Value))
	}
}
