package inputs

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"testing/synctest"
)

func TestAWaiterSharesOnlyAFinishedState(t *testing.T) {
	for ending, want := range map[string]string{"finish": "first", "cancel": "second", "panic": "second"} {
		synctest.Test(t, func(t *testing.T) {
			var states States
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			proceed, got := make(chan struct{}), make(chan any)
			go func() {
				defer func() { _ = recover() }()
				_, _ = states.Get(ctx, "key", func() (any, error) {
					<-proceed
					switch ending {
					case "cancel":
						cancel()
					case "panic":
						panic("bug")
					}
					return "first", nil
				})
			}()
			synctest.Wait()
			go func() {
				state, _ := states.Get(t.Context(), "key", func() (any, error) { return "second", nil })
				got <- state
			}()
			synctest.Wait()
			close(proceed)
			if state := <-got; state != want {
				t.Errorf("%s: got %v, want %s", ending, state, want)
			}
		})
	}
}

func TestAWaiterCanBeCancelled(t *testing.T) {
	var states States
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := states.Get(t.Context(), "key", func() (any, error) { return states.Get(ctx, "key", nil) })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestStatesAreBoundedAndKeepWhatIsInUse(t *testing.T) {
	var states States
	calls := 0
	for i := range 1000 {
		for _, key := range []string{"often", strconv.Itoa(i)} {
			state, err := states.Get(t.Context(), key, func() (any, error) {
				calls++
				return key, nil
			})
			if state != key || err != nil {
				t.Fatalf("%s gave %v, %v", key, state, err)
			}
		}
	}
	if calls != 1001 || len(states.recent) != MaxStates {
		t.Errorf("%d calls, %d states", calls, len(states.recent))
	}
}
