package host

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

// Run fits a batch, and calls each once per task, in order and on the caller's
// goroutine. Results are the caller's to keep. An error from each stops the batch
// and is returned as it is. After a crash, the tasks that remain are tried once more; any other
// misbehaviour of the plugin is an error at once.
func (h *Host) Run(ctx context.Context, batch Batch, each func(task int, result Result) error) (err error) {
	if len(batch.Tasks) == 0 {
		return nil
	}
	buffer := h.newRequestBuffer(batch.Estimator.TakesGaps)
	defer func() { buffer.close(err == nil) }()
	req, err := encodeBatch(batch, buffer)
	if err != nil {
		return err
	}
	r := &batchRun{batch: batch, req: req, spool: buffer.file, each: each}
	err = h.call(ctx, batch.Estimator.Family, func(p *process) error { return r.attempt(ctx, p) })
	if r.stopped != nil {
		return r.stopped
	}
	return err
}

// sendDelay is how long a plugin may hold a result back, to send several at once.
const sendDelay = 50 * time.Millisecond

// batchRun is a batch's progress, which outlasts a crash.
type batchRun struct {
	batch Batch
	req   *wire.Batch
	spool io.ReaderAt
	each  func(task int, result Result) error
	next  int
	// stopped is the error from each, kept apart so that it is never retried.
	stopped error
}

func (r *batchRun) attempt(ctx context.Context, p *process) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	remaining := len(r.batch.Tasks) - r.next
	r.req.Tasks = r.req.Tasks[len(r.req.Tasks)-remaining:]
	limit := p.family.FitLimit()
	var overdue atomic.Bool
	// await runs only while the plugin has the turn. A hung process is of no more use.
	await := func(call func()) {
		if limit > 0 {
			timer := time.AfterFunc(limit+sendDelay, func() {
				overdue.Store(true)
				p.kill()
			})
			defer timer.Stop()
		}
		call()
	}
	stream, err := p.client.Run(ctx, r.req)
	for err == nil && r.stopped == nil {
		var message *wire.Results
		await(func() { message, err = stream.Recv() })
		if err == nil {
			if err := r.deliver(ctx, p, message); err != nil {
				return err
			}
		}
	}
	switch {
	case r.stopped != nil:
		return nil
	case overdue.Load():
		return p.fault("a fit of %s took longer than its timeout of %v", r.req.Estimator, limit)
	case !errors.Is(err, io.EOF):
		return p.broken(ctx, err)
	case r.next < len(r.batch.Tasks):
		return p.fault("%s answered %d of %d tasks", r.req.Estimator, r.next, len(r.batch.Tasks))
	}
	return nil
}

func (r *batchRun) deliver(ctx context.Context, p *process, message *wire.Results) error {
	for _, answer := range message.Results {
		if err := ctx.Err(); err != nil {
			return interrupted(p.family, err)
		}
		if r.next == len(r.batch.Tasks) {
			return p.fault("%s gave more results than there were tasks", r.req.Estimator)
		}
		result, err := decodeResult(answer, r.spool, &r.batch, r.batch.Tasks[r.next])
		if err != nil {
			return p.fault("%s returned %v", r.req.Estimator, err)
		}
		r.stopped = r.each(r.next, result)
		if r.stopped != nil {
			return nil //nolint:nilerr // Run returns it, untouched and never retried.
		}
		r.next++
	}
	if message.Fault == nil {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return interrupted(p.family, err)
	}
	return p.reportedFault(r.req.Estimator, message.Fault)
}
