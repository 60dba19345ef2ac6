package resample

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/lists"
)

func TestRandomSplitsTestEachRowEquallyOften(t *testing.T) {
	const n, repeats = 50, 1000
	labels := lists.Map(lists.Range(n), func(row int) int { return min(row/10, 1) })
	folds, err := Splitter{TestFraction: 0.2, Repeats: repeats, Labels: labels}.Split(n)
	require.NoError(t, err)
	require.Len(t, folds, repeats)
	times := make([]float64, n)
	for _, fold := range folds {
		require.Equal(t, lists.Range(n), slices.Sorted(slices.Values(slices.Concat(fold.Train, fold.Test))))
		require.Equal(t, []int{0, 0, 1, 1, 1, 1, 1, 1, 1, 1}, lists.Pick(labels, fold.Test))
		for _, row := range fold.Test {
			times[row]++
		}
	}
	// The standard deviation is 12.6.
	require.InDeltaSlice(t, slices.Repeat([]float64{200}, n), times, 50)
	require.Equal(t, 1, RepeatLength(folds))
	require.Equal(t, 5, Parts(folds))
}

func TestRandomSplitsKeepGroupsWhole(t *testing.T) {
	groups := lists.Map(lists.Range(40), func(row int) int { return row % 10 })
	folds, err := Splitter{TestFraction: 0.3, Repeats: 20, Groups: groups}.Split(40)
	require.NoError(t, err)
	for _, fold := range folds {
		require.Len(t, fold.Test, 12)
		require.Len(t, Members(lists.Pick(groups, fold.Test)), 3)
	}
	_, err = Splitter{TestFraction: 0.05, Repeats: 2}.Split(40)
	require.ErrorContains(t, err, "and test 2")
}

func TestRepeatsOfFoldsAndOfSplits(t *testing.T) {
	a, b, c := Fold{[]int{0, 1}, []int{2, 3}}, Fold{[]int{2, 3}, []int{0, 1}}, Fold{[]int{0, 2}, []int{1, 3}}
	require.Equal(t, [][]int{{1, 1, 0, 0}, {2, 2, 3, 3}}, Assignments([]Fold{a, b, b, a}, 4))
	require.Equal(t, [][]int{{Untested, Untested, 0, 0}, {1, 1, Untested, Untested}, {Untested, 2, Untested, 2}}, Assignments([]Fold{a, b, c}, 4))
	require.Equal(t, 2, Covering([]Fold{a, b, c}))
	require.Equal(t, 3, Covering([]Fold{a, c, b}))
}
