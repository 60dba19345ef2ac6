// Package inputs maps the matrices that the runner hands to a plugin, and keeps
// the states prepared from them.
package inputs

import (
	"fmt"
	"os"
	"sync"

	"github.com/edsrzf/mmap-go"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/wire"
)

// Store holds the shared matrices of a process. Its zero value is ready.
type Store struct {
	mu     sync.Mutex
	shared map[string]*file
}

// Matrix is a read-only matrix with the states prepared from it.
type Matrix struct {
	X      *mat.Dense
	States *States
}

// file is a mapping, which lasts until its last user leaves.
type file struct {
	data mmap.MMap
	// users counts open calls, and the store itself until a release.
	users  int
	states States
}

// Open maps one call's inputs. They stay valid until it calls done.
func (s *Store) Open(inputs []*wire.Input) (matrices []Matrix, done func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	files := map[string]*file{}
	leave := func() {
		for _, f := range files {
			f.leave()
		}
	}
	for _, input := range inputs {
		m, err := s.open(input, files)
		if err != nil {
			leave()
			return nil, nil, err
		}
		matrices = append(matrices, m)
	}
	return matrices, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		leave()
	}, nil
}

func (s *Store) open(input *wire.Input, files map[string]*file) (Matrix, error) {
	f := files[input.Path]
	if f == nil {
		var err error
		if f, err = s.use(input); err != nil {
			return Matrix{}, err
		}
		files[input.Path] = f
	}
	end := input.Offset + 8*uint64(input.Rows)*uint64(input.Columns)
	if end <= input.Offset || end > uint64(len(f.data)) {
		return Matrix{}, fmt.Errorf("%s does not hold a %d x %d matrix", input.Path, input.Rows, input.Columns)
	}
	x := mat.NewDense(int(input.Rows), int(input.Columns), wire.Floats(f.data[input.Offset:end]))
	if input.Shared {
		return Matrix{x, &f.states}, nil
	}
	return Matrix{x, &States{}}, nil
}

func (s *Store) use(input *wire.Input) (*file, error) {
	if f := s.shared[input.Path]; f != nil {
		f.users++
		return f, nil
	}
	handle, err := os.Open(input.Path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = handle.Close() }()
	data, err := mmap.Map(handle, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", input.Path, err)
	}
	f := &file{data: data, users: 1}
	if input.Shared {
		if s.shared == nil {
			s.shared = map[string]*file{}
		}
		s.shared[input.Path] = f
		f.users++
	}
	return f, nil
}

// Release forgets a shared matrix. Calls that are using it keep it until they end.
func (s *Store) Release(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.shared[path]; f != nil {
		delete(s.shared, path)
		f.leave()
	}
}

func (f *file) leave() {
	if f.users--; f.users == 0 {
		_ = f.data.Unmap() // fails only on an address that was never mapped
	}
}
