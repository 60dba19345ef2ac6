package remote

import (
	"context"
	"fmt"
	"net/http/httptrace"
	"time"
)

// watchdog ends a transfer whose bytes stop moving. Both Read and Write count
// as movement, as minio reports an upload's progress by reading.
type watchdog struct {
	timer   *time.Timer
	silence time.Duration
	stop    func()
}

// watch returns a context that ends after that much silence, or after transferTime.
func watch(ctx context.Context, silence time.Duration) (context.Context, watchdog) {
	ctx, release := context.WithTimeoutCause(ctx, transferTime, fmt.Errorf("not done in %v", transferTime))
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(silence, func() { cancel(fmt.Errorf("no answer in %v", silence)) })
	// An answer that asks for another attempt is no silence.
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: func() { timer.Reset(silence) }})
	return ctx, watchdog{timer, silence, func() {
		timer.Stop()
		release()
	}}
}

func (w watchdog) Write(moved []byte) (int, error) {
	w.timer.Reset(w.silence)
	return len(moved), nil
}

func (w watchdog) Read(moved []byte) (int, error) { return w.Write(moved) }
