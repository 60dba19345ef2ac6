package inputs

import (
	"context"
	"slices"
	"sync"
)

// MaxStates bounds the states kept for one matrix: enough for a grid, while a
// random search may ask for thousands.
const MaxStates = 8

// States caches what was prepared from one matrix. Its zero value is ready.
type States struct {
	mu sync.Mutex
	// recent ends with the most recently used.
	recent []*entry
}

type entry struct {
	key   string
	done  chan struct{}
	valid bool
	state any
	err   error
}

// Get returns what prepare gives, calling it once per key however many callers
// race. If the caller running it is cancelled or panics, another takes over.
func (s *States) Get(ctx context.Context, key string, prepare func() (any, error)) (any, error) {
	for {
		e, isNew := s.find(key)
		if isNew {
			s.fill(ctx, e, prepare)
		}
		select {
		case <-e.done:
		case <-ctx.Done():
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if e.valid {
			return e.state, e.err
		}
	}
}

func (s *States) find(key string) (e *entry, isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.recent, func(e *entry) bool { return e.key == key })
	if isNew = i < 0; isNew {
		e = &entry{key: key, done: make(chan struct{})}
	} else {
		e = s.recent[i]
		s.recent = slices.Delete(s.recent, i, i+1)
	}
	if len(s.recent) == MaxStates {
		s.recent = slices.Delete(s.recent, 0, 1)
	}
	s.recent = append(s.recent, e)
	return e, isNew
}

func (s *States) fill(ctx context.Context, e *entry, prepare func() (any, error)) {
	defer func() {
		if !e.valid {
			s.mu.Lock()
			s.recent = slices.DeleteFunc(s.recent, func(other *entry) bool { return other == e })
			s.mu.Unlock()
		}
		close(e.done)
	}()
	e.state, e.err = prepare()
	// A cancelled call may have stopped half way, whether or not it says so.
	e.valid = ctx.Err() == nil
}
