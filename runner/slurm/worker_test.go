package slurm

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/console"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

func TestAShardComputesItsOwnUnitsAndLetsTheSeriesTakeThem(t *testing.T) {
	var taken []int
	series := work.Series{
		Units: 5, Fits: 1, Batch: 2,
		ID:   func(unit int) string { return work.Digest(unit) },
		New:  func() any { return new(int) },
		Take: func(unit int, _ any) { taken = append(taken, unit) },
		Compute: func(_ context.Context, units []int, emit func(int, any) error) (err error) {
			for _, unit := range units {
				err = errors.Join(err, emit(unit, &unit))
			}
			return err
		},
	}
	out := console.New(io.Discard, console.Options{})
	defer out.Close()
	own := &shard{wanted: map[cache.Key]bool{}, done: units{}}
	runner := &local.Runner{Cores: local.NewCores(1), Cache: units{}, Executor: own, Progress: out.Start("step")}
	// A series with none of the shard's units is earlier work, and is computed whole.
	if err := runner.Run(t.Context(), series); err != nil || len(taken) != series.Units || len(own.done) > 0 {
		t.Fatalf("took %v and saved %d units (%v)", taken, len(own.done), err)
	}

	taken = nil
	for _, key := range runner.Units()[1:4] {
		own.wanted[key] = true
	}
	own.done[runner.Units()[1]] = []byte("from before the task was requeued")
	err := runner.Run(t.Context(), series)
	if !errors.Is(err, errShardDone) || !slices.Equal(taken, []int{2, 3}) || len(own.done) != 3 {
		t.Errorf("took %v and saved %d units (%v)", taken, len(own.done), err)
	}
}
