package local

import (
	"context"
	"sync"
)

// Need is an estimate of a step's memory, in bytes.
type Need struct {
	// Shared is held while the step runs, and Batch by each batch that is under way.
	Shared, Batch int64
	// Remedy says how to need less.
	Remedy string
}

// Least is what the step needs with one batch at a time.
func (n Need) Least() int64 { return n.Shared + n.Batch }

// Memory is the bytes that all steps share. It is no [semaphore.Weighted], where a
// step that waits would keep the running ones from using what is free meanwhile.
type Memory struct {
	mutex sync.Mutex
	free  int64
	// returned is closed, and replaced, whenever bytes come back.
	returned chan struct{}
}

// NewMemory shares out so many bytes.
func NewMemory(bytes int64) *Memory { return &Memory{free: bytes, returned: make(chan struct{})} }

// Reserve waits until there is room for a step with one batch, which the whole memory must have.
func (m *Memory) Reserve(ctx context.Context, need Need) (*Reservation, error) {
	err := m.await(ctx, func() bool { return m.take(need.Least()) })
	if err != nil {
		return nil, err
	}
	return &Reservation{memory: m, need: need}, nil
}

// await calls succeeds under the lock, until it does.
func (m *Memory) await(ctx context.Context, succeeds func() bool) error {
	for {
		m.mutex.Lock()
		done, returned := succeeds(), m.returned
		m.mutex.Unlock()
		if done {
			return nil
		}
		select {
		case <-returned:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// take and give need the lock.
func (m *Memory) take(bytes int64) bool {
	if bytes > m.free {
		return false
	}
	m.free -= bytes
	return true
}

func (m *Memory) give(bytes int64) {
	m.free += bytes
	close(m.returned)
	m.returned = make(chan struct{})
}

// Reservation is a running step's memory. It always has room for one batch, so
// no two steps can wait for each other. A nil one has room for any number.
type Reservation struct {
	memory  *Memory
	need    Need
	batches int
}

// Release ends the reservation.
func (r *Reservation) Release() {
	r.memory.mutex.Lock()
	defer r.memory.mutex.Unlock()
	r.memory.give(r.need.Least())
}

func (r *Reservation) startBatch(ctx context.Context) error {
	if r == nil {
		return nil
	}
	return r.memory.await(ctx, func() bool {
		if r.batches > 0 && !r.memory.take(r.need.Batch) {
			return false
		}
		r.batches++
		return true
	})
}

func (r *Reservation) endBatch() {
	if r == nil {
		return
	}
	r.memory.mutex.Lock()
	defer r.memory.mutex.Unlock()
	r.batches--
	if r.batches > 0 {
		r.memory.give(r.need.Batch)
	} else {
		r.memory.give(0) // The step's own room is free again.
	}
}
