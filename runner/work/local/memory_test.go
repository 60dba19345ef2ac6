package local

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheBatchesThatFitRunAtOnce(t *testing.T) {
	for bytes, want := range map[int64]int64{110: 1, 139: 3, 1000: 4} {
		synctest.Test(t, func(t *testing.T) {
			memory := NewMemory(bytes)
			r := newRunner(nil, 4)
			var err error
			r.Memory, err = memory.Reserve(t.Context(), Need{Shared: 100, Batch: 10})
			require.NoError(t, err)

			var started atomic.Int64
			proceed := make(chan struct{})
			s := newSquares(100)
			compute := s.Compute
			s.Compute = func(ctx context.Context, units []int, emit func(int, any) error) error {
				started.Add(1)
				<-proceed
				return compute(ctx, units, emit)
			}
			go func() {
				synctest.Wait()
				assert.Equal(t, want, started.Load())
				close(proceed)
			}()
			s.run(t, r, 0)
			r.Memory.Release()
			require.Equal(t, bytes, memory.free)
		})
	}
}

func TestAStepWaitsForRoomWithoutHoldingOthersUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		memory, need := NewMemory(100), Need{Shared: 50, Batch: 10}
		first, err := memory.Reserve(t.Context(), need)
		require.NoError(t, err)
		var admitted atomic.Bool
		go func() {
			_, err := memory.Reserve(t.Context(), need)
			admitted.Store(err == nil)
		}()
		synctest.Wait()
		require.False(t, admitted.Load())

		for range 5 {
			require.NoError(t, first.startBatch(t.Context()))
		}
		for range 5 {
			first.endBatch()
		}
		first.Release()
		synctest.Wait()
		require.True(t, admitted.Load())

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = memory.Reserve(ctx, need)
		require.ErrorIs(t, err, context.Canceled)
	})
}
