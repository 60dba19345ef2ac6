package prep

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
)

func TestNeededFeaturesAreThoseThatChangeAColumn(t *testing.T) {
	const n, p = 30, 12
	x := mat.DenseCopyOf(matrix.Dense(sparseCounts(0, n, p+2, 1)).Slice(0, n, 2, p+2))
	age := &RegressOut{Columns: []string{"age"}}
	for _, recipe := range []Recipe{
		{},
		{&Log1p{}, &TopVariance{Count: 5}, age, &Standardize{}},
		{&DropRare{MinPrevalence: 0.4}, &CLR{Pseudocount: 1}, &TopVariance{Count: 3}},
		{&CLR{Pseudocount: 1, MinPrevalence: 0.4}},
		{&TopVariance{Count: 5}, &PCA{Components: 3}},
		{&TopVariance{Count: 5}, &RegressOut{Totals: true}},
	} {
		fitted, before := mustLearn(t, recipe, x, agesOf(n))
		used := []int{0, 2}
		changing := slices.DeleteFunc(lists.Range(p), func(j int) bool {
			changed := mat.DenseCopyOf(x)
			changed.Set(0, j, 1000)
			after, err := fitted.Apply(changed, agesOf(n))
			require.NoError(t, err)
			return mat.Equal(matrix.Columns(after, used), matrix.Columns(before, used))
		})
		require.Equal(t, changing, fitted.Needed(p, used), "%v", recipe)
	}
}

func TestUndoGivesBackTheKeptFeatures(t *testing.T) {
	const n, p = 30, 12
	x := matrix.Dense(sparseCounts(1, n, p, 1))
	for count, recipe := range map[int]Recipe{
		12: {&Impute{}, &Log1p{}, &RegressOut{Columns: []string{"age"}}, &RobustScale{}},
		5:  {&Center{}, &TopVariance{Count: 5}, &Standardize{}},
		4:  {&TopVariance{Count: 4}, &PCA{Components: 4}, &Standardize{}},
	} {
		fitted, y := mustLearn(t, recipe, x, agesOf(n))
		undone, features, err := fitted.Undo(y, p, agesOf(n))
		require.NoError(t, err)
		require.Len(t, features, count)
		requireNear(t, matrix.Columns(x, features), undone, recipe)
	}
	for _, op := range []Operation{&TotalSum{Total: 1}, &CLR{Pseudocount: 1}, &RankNormal{}, &TMM{PriorCount: 2}, &RegressOut{Totals: true}} {
		fitted, y := mustLearn(t, Recipe{op}, x, nil)
		_, _, err := fitted.Undo(y, p, nil)
		require.ErrorContains(t, err, op.Name())
	}
}
