package slurm

import (
	"context"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/console"
	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

// toyStep has three rounds of five units, numbered on from 0.
type toyStep struct {
	// salt changes every key.
	salt string
	// stopAt, if above 0, is the unit before which the time runs out.
	stopAt int
	taken  []int
}

func (s *toyStep) run(ctx context.Context, w *local.Runner) error {
	for from := 0; from < 15; from += 5 {
		err := w.Run(ctx, work.Series{
			Units: 5, Fits: []int{1}, Batch: 5,
			ID:   func(unit int) string { return digest.Of(s.salt, from+unit) },
			New:  func() any { return new(int) },
			Take: func(unit int, _ any) { s.taken = append(s.taken, from+unit) },
			Compute: func(_ context.Context, units []int, emit func(int, any) error) error {
				for _, unit := range units {
					if s.stopAt > 0 && from+unit == s.stopAt {
						return context.Canceled
					}
					if err := emit(unit, &unit); err != nil {
						return err
					}
				}
				return nil
			},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func TestAShard(t *testing.T) {
	out := console.New(io.Discard, console.Options{})
	defer out.Close()
	newRunner := func() *local.Runner {
		cores := local.NewCores(1)
		return &local.Runner{Cores: cores, Executor: cores, Cache: units{}, Progress: out.Start("step")}
	}
	submitter := newRunner()
	require.NoError(t, new(toyStep).run(t.Context(), submitter))
	keys := slices.Concat(slices.Collect(submitter.Keys(4))...)
	own := &task{submission: &submission{Asked: 10, Shards: [][]cache.Key{keys[6:9]}}}
	compute := func(step *toyStep, earlier, done units) error {
		w := newRunner()
		return own.compute(w, earlier, done, func() error { return step.run(t.Context(), w) })
	}

	t.Run("computes earlier work whole, and then what it lacks of its own", func(t *testing.T) {
		step, done := &toyStep{}, units{keys[6]: []byte("from before the task was requeued")}
		require.NoError(t, compute(step, units{}, done))
		require.Equal(t, []int{0, 1, 2, 3, 4, 7, 8}, step.taken)
		require.Len(t, done, 3)
	})
	t.Run("computes cached units, which a forced step submits", func(t *testing.T) {
		cached, done := units{}, units{}
		for _, key := range keys {
			cached[key] = []byte{1}
		}
		require.NoError(t, compute(&toyStep{}, cached, done))
		require.Len(t, done, 3)
	})
	t.Run("keeps its finished units when time runs out", func(t *testing.T) {
		done := units{}
		require.ErrorIs(t, compute(&toyStep{stopAt: 8}, units{}, done), context.Canceled)
		require.Len(t, done, 2)
	})
	t.Run("is refused as soon as it is clear that its keys will not come", func(t *testing.T) {
		step := &toyStep{salt: "other"}
		require.ErrorIs(t, compute(step, units{}, units{}), errOtherKeys)
		require.Len(t, step.taken, 5)
	})
}
