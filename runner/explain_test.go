package runner

import (
	"context"
	"io"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/console"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

func TestTheListOfUnitsSpansPages(t *testing.T) {
	out := console.New(io.Discard, console.Options{})
	defer out.Close()
	for units, pages := range map[int]int{0: 1, unitsPerPage: 2, unitsPerPage + 5: 2} {
		store, err := cache.Open(t.TempDir(), cache.Options{})
		require.NoError(t, err)
		cores := local.NewCores(1)
		r := &local.Runner{Cores: cores, Executor: cores, Cache: (*cache.Cache)(nil), Progress: out.Start("step")}
		require.NoError(t, r.Run(t.Context(), work.Series{
			Units: units, Batch: 1000, ID: strconv.Itoa,
			New:     func() any { return new(int) },
			Compute: func(context.Context, []int, func(int, any) error) error { return nil },
		}))

		h, step := history{store, "study"}, cache.Key{1}
		require.NoError(t, h.rememberUnits(step, r))
		listed := h.units(step)
		require.Len(t, listed, units+pages)
		for page := range pages {
			at := slices.Index(listed, unitsKey(step, page))
			listed = slices.Delete(listed, at, at+1)
		}
		require.True(t, slices.Equal(slices.Concat(slices.Collect(r.Keys(100))...), listed))
		require.NoError(t, store.Close())
	}
}
