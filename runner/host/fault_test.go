package host

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ccaflow/ccaflow/runner/catalog"
)

func TestAnEstimatorsErrorFailsOnlyItsTask(t *testing.T) {
	results := run(t, newHost(t), acts("fail", "fail late", "shout"))
	for i, want := range []string{"raise c \uFFFD", "cannot score", ""} {
		if r := results[i]; r.Failure != want || (r.Views == nil) != (want != "") {
			t.Errorf("task %d: got %+v, want the failure %q", i, r, want)
		}
	}
}

func TestFaultsEndTheBatch(t *testing.T) {
	h := newHost(t)
	for act, parts := range map[string][]string{
		"nan":           {"Toy returned NaN or infinite training scores for view gene"},
		"nan objective": {"an objective of NaN"},
		"short":         {"3 x 1 training scores in place of 4 x 1"},
		"wide":          {"4 x 3 training scores in place of 4 x 1"},
		"no scores":     {"no training scores"},
		"no weights":    {"no weights"},
		"no model":      {"neither a model nor an error"},
		"time out":      {"deadline exceeded"},
		"panic":         {"panicked in host.toy.Fit (plugin_test.go:", "interface conversion"},
		"write":         {"plugin_test.go:", "read-only"},
		"exit":          {"crashed (exit status 7)", "last words"},
		"crash":         {"crashed", "panic: in a goroutine", "at plugin_test.go:"},
	} {
		t.Run(act, func(t *testing.T) {
			results, err := collect(t, h, acts("", act, ""))
			wantError(t, err, append(parts, `plugin "toys" is at fault`)...)
			if len(results) > 1 || err != nil && strings.Contains(err.Error(), "[running]") {
				t.Errorf("%d results, then %v", len(results), err)
			}
			run(t, h, acts(""))
		})
	}
}

func TestALackOfMemoryIsNamedInOneLine(t *testing.T) {
	h := newHost(t)
	for act, text := range map[string]string{"starve": `"toys" ran out of memory`, "be killed": "when memory runs out"} {
		_, err := collect(t, h, acts(act))
		wantError(t, err, text, "--jobs")
		if err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: %v", act, err)
		}
	}
}

func TestACrashRetriesTheRemainingTasks(t *testing.T) {
	b := acts("", "dawdle", "crash once", "")
	b.Tasks[2].Params["marker"] = filepath.Join(t.TempDir(), "crashed")
	results := run(t, newHost(t), b)
	if *results[0].Diagnostics.Objective == *results[3].Diagnostics.Objective {
		t.Error("the first and last tasks ran in one process")
	}
}

func TestACrashingBatchSparesItsNeighbour(t *testing.T) {
	h := newHost(t)
	crashed := make(chan error, 1)
	check(t, h.Run(t.Context(), acts("", "dawdle"), func(i int, _ Result) error {
		if i == 0 {
			go func() {
				_, err := collect(t, h, acts("exit"))
				crashed <- err
			}()
		}
		return nil
	}))
	wantError(t, <-crashed, "crashed")
}

func TestPluginsThatDoNotStart(t *testing.T) {
	h := newHost(t)
	for role, parts := range map[string][]string{
		"as-chatty": {`printed "loading..."`},
		"as-future": {"protocol version 99, not version 1"},
		"as-broken": {"exit status 3", "no module named numpy"},
	} {
		_, err := h.Describe(t.Context(), family(role))
		wantError(t, err, append(parts, `plugin "toys" is at fault`)...)
	}
	for _, command := range [][]string{nil, {filepath.Join(t.TempDir(), "absent")}} {
		_, err := h.Describe(t.Context(), &catalog.Family{Plugin: catalog.Plugin{Name: "mine", Command: command}})
		wantError(t, err, `cannot start plugin "mine"`)
	}
}

// The hanging task sleeps for a minute and then succeeds, so a call that waited
// for it would give no error.
func TestStoppingAHungBatch(t *testing.T) {
	h := newHost(t)
	ctx, cancel := context.WithCancel(t.Context())
	err := h.Run(ctx, acts("", "hang"), func(int, Result) error {
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
	enough := errors.New("enough")
	if err := h.Run(t.Context(), acts("", "hang"), func(int, Result) error { return enough }); !errors.Is(err, enough) {
		t.Errorf("the caller's error became %v", err)
	}
	if buffers := scratchFiles(t, "buffer-*"); len(buffers) != 0 {
		t.Errorf("%v could be overwritten while the plugin reads", buffers)
	}
	if err := h.Run(t.Context(), acts("", "hang"), func(int, Result) error { return h.Close() }); !errors.Is(err, errClosed) {
		t.Errorf("closing gave %v", err)
	}
}

func TestCancellingAStart(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := newHost(t).Describe(ctx, family("as-silent")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
