package sdk

import (
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

// A message costs more than a small fit, so results wait for company until
// there are this many bytes of them, or the oldest has waited this long.
const (
	flushBytes = 512 << 10
	flushDelay = 25 * time.Millisecond
)

// outbox gathers a batch's results into messages.
type outbox struct {
	send func(*wire.Results) error

	mu      sync.Mutex
	pending []*wire.Result
	bytes   int
	timer   *time.Timer
	err     error
}

func (o *outbox) add(result *wire.Result) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending = append(o.pending, result)
	o.bytes += proto.Size(result)
	if o.bytes >= flushBytes {
		o.flush(nil)
	} else if len(o.pending) == 1 {
		o.timer = time.AfterFunc(flushDelay, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.flush(nil)
		})
	}
	return o.err
}

// close sends what is left, and the fault if there is one.
func (o *outbox) close(fault *wire.Fault) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.flush(fault)
	return o.err
}

func (o *outbox) flush(fault *wire.Fault) {
	if o.timer != nil {
		o.timer.Stop()
	}
	if o.err == nil && (len(o.pending) > 0 || fault != nil) {
		o.err = o.send(&wire.Results{Results: o.pending, Fault: fault})
	}
	o.pending, o.bytes = nil, 0
}
