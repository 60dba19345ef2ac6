package resample

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/lists"
)

func TestSubsamplesTakeWholeBlocksAndShareNone(t *testing.T) {
	var blocks []int
	for block := range 20 {
		blocks = append(blocks, slices.Repeat([]int{block}, 1+block%4)...)
	}
	s := NewSubsampler(len(blocks), blocks, nil, 1)
	for index := range 20 {
		for _, size := range []int{4, 12, 25, 26, s.Largest()} {
			folds := s.Draw(size, index)
			for _, fold := range folds {
				assert.Zero(t, lists.Shared(lists.Pick(blocks, fold.Train), lists.Pick(blocks, fold.Test)))
				assert.Len(t, slices.Concat(fold.Train, fold.Test), len(blocks))
				assert.InDelta(t, size, len(fold.Train), 3)
				assert.GreaterOrEqual(t, len(fold.Test), MinTestRows)
			}
			if size > len(blocks)/2 {
				require.Len(t, folds, 1)
				continue
			}
			assert.Zero(t, lists.Shared(folds[0].Train, folds[1].Train))
		}
	}
	assert.Subset(t, s.Draw(20, 0)[1].Train, s.Draw(10, 0)[1].Train)
	assert.NotEqual(t, s.Draw(10, 0), s.Draw(10, 1))
}

func TestASubsampleOfASeriesIsAStretchWithoutItsNeighbours(t *testing.T) {
	const rows, size, gap = 100, 30, 2
	time := lists.Map(lists.Range(rows), func(row int) int { return row * 7 % rows })
	for index := range 10 {
		for _, fold := range NewSubsampler(rows, nil, time, 1).Draw(size, index) {
			train, test := lists.Pick(time, fold.Train), lists.Pick(time, fold.Test)
			require.Len(t, train, size)
			require.Len(t, test, rows-size-2*gap)
			later := func(by int) []int { return lists.Map(train, func(at int) int { return (at + by + rows) % rows }) }
			assert.Equal(t, size-1, lists.Shared(train, later(1)))
			assert.Zero(t, lists.Shared(test, slices.Concat(later(-gap), later(gap))))
		}
	}
}
