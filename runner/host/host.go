// Package host starts plugin processes, sends them work and checks their
// answers. docs/protocol.md describes what passes between them.
package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

// Options configure a [Host].
type Options struct {
	// Jobs is the most calls that will be under way at once. Each uses one core.
	Jobs int
	// Log receives plugins' output and stack traces, at debug level.
	Log zerolog.Logger
	// Profile, if set, is an absolute path. Each plugin process writes a CPU profile beside it.
	Profile string
}

// Host runs the processes of the families in use. It is safe for concurrent use.
type Host struct {
	opts    Options
	scratch scratch

	mu     sync.Mutex
	closed bool
	// serving has the process that takes each family's new calls.
	serving map[string]*process
	// running also has those that are retrying a call.
	running map[*process]bool
	// busy marks the places in serving whose process is serial and has a call.
	busy map[string]bool
}

var errClosed = errors.New("the plugin host is closed")

// New returns a host. It starts and creates nothing until that is needed.
func New(opts Options) *Host {
	opts.Jobs = max(opts.Jobs, 1)
	return &Host{
		opts:    opts,
		scratch: scratch{log: opts.Log, shared: map[string]*sharedFile{}},
		serving: map[string]*process{},
		running: map[*process]bool{},
		busy:    map[string]bool{},
	}
}

// Close kills the plugins and removes the scratch files. Calls under way fail.
func (h *Host) Close() error {
	if h.opts.Profile != "" {
		h.tellRelease("")
	}
	h.mu.Lock()
	h.closed = true
	h.mu.Unlock()
	h.Restart()
	return h.scratch.close()
}

// Restart ends the processes, so that later calls start new ones. Calls under way fail.
func (h *Host) Restart() {
	h.mu.Lock()
	running := slices.Collect(maps.Keys(h.running))
	h.mu.Unlock()
	var wg sync.WaitGroup
	for _, p := range running {
		wg.Go(p.stop)
	}
	wg.Wait()
}

// Warm starts a family's process without waiting for it. A call reports any trouble.
func (h *Host) Warm(family *catalog.Family) {
	place, leave := h.takePlace(family)
	defer leave()
	_, _ = h.process(family, place, false)
}

// call runs attempt on the family's process, and once more if that crashes.
// The retry has a process to itself, so that a batch that crashes every time
// does not bring down its neighbours twice.
func (h *Host) call(ctx context.Context, family *catalog.Family, attempt func(*process) error) error {
	err := h.try(ctx, family, false, attempt)
	if fault, ok := errors.AsType[*faultError](err); ok && fault.crashed {
		h.opts.Log.Debug().Err(err).Msg("retrying in a new process")
		err = h.try(ctx, family, true, attempt)
	}
	return err
}

func (h *Host) try(ctx context.Context, family *catalog.Family, alone bool, attempt func(*process) error) error {
	if err := ctx.Err(); err != nil {
		return interrupted(family, err)
	}
	place, leave := h.takePlace(family)
	defer leave()
	p, err := h.process(family, place, alone)
	if err != nil {
		return err
	}
	if alone {
		defer p.stop()
	}
	select {
	case <-p.ready:
		err = p.startErr
		if err == nil {
			err = attempt(p)
		}
	case <-ctx.Done():
		return interrupted(family, ctx.Err())
	}
	if _, ok := errors.AsType[*faultError](err); ok && h.isClosed() {
		return interrupted(family, errClosed)
	}
	return err
}

// takePlace names the process for a call: the family's only one or, if it is serial, the first idle one.
func (h *Host) takePlace(family *catalog.Family) (place string, leave func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := 0; place == "" || h.busy[place]; i++ {
		place = fmt.Sprintf("%q %q %d", family.Name, family.Command, i)
	}
	h.busy[place] = family.Serial
	return place, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.busy, place)
	}
}

func (h *Host) isClosed() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.closed
}

// process returns a process that is running or starting.
func (h *Host) process(family *catalog.Family, key string, alone bool) (*process, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errClosed
	}
	if p := h.serving[key]; p != nil && !alone && p.alive.Err() == nil {
		return p, nil
	}
	data, sockets, err := h.scratch.folders()
	if err != nil {
		return nil, err
	}
	env := environment(family.Env, h.opts.Jobs, data, sockets)
	if h.opts.Profile != "" {
		env = append(env, wire.ProfileVariable+"="+h.opts.Profile+"."+family.Name)
	}
	p := startProcess(family, env, sockets, h.opts.Log)
	h.running[p] = true
	if !alone {
		h.serving[key] = p
	}
	go func() {
		<-p.gone
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.running, p)
	}()
	return p, nil
}
