package host

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
	"github.com/ccaflow/ccaflow/sdk/wire"
)

// releaseTimeout keeps a stuck plugin from holding up a release.
const releaseTimeout = 500 * time.Millisecond

// Matrix is a matrix that tasks can use; see [Host.Share] and [Transient].
type Matrix struct {
	rows, columns int
	// gaps is set if a shared matrix has NaN.
	gaps bool
	// Exactly one of transient and file is set.
	transient *mat.Dense
	file      *sharedFile
	released  atomic.Bool
}

// sharedFile is the one copy of all shared matrices with the same content.
type sharedFile struct {
	host  *Host
	path  string
	write sync.Once
	err   error
	// users counts unreleased matrices and running batches, under scratch.mu.
	users int
}

// Transient returns a matrix that travels with each batch that uses it, and
// leaves nothing behind. x must not change until those batches end.
func Transient(x *mat.Dense) *Matrix {
	rows, columns := x.Dims()
	return &Matrix{rows: rows, columns: columns, transient: x}
}

// Share writes a matrix once for many batches, which also share what plugins
// prepare from it. It keeps no reference to x. Call Release when done.
func (h *Host) Share(x *mat.Dense) (*Matrix, error) {
	gaps, err := checkInput(x)
	if err != nil {
		return nil, err
	}
	folder, _, err := h.scratch.folders()
	if err != nil {
		return nil, err
	}
	rows, columns := x.Dims()
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, rows, columns)
	for run := range wire.Runs(x) {
		hash.Write(run)
	}
	path := filepath.Join(folder, fmt.Sprintf("%x.f64", hash.Sum(nil)))

	h.scratch.mu.Lock()
	f := h.scratch.shared[path]
	if f == nil {
		f = &sharedFile{host: h, path: path}
		h.scratch.shared[path] = f
	}
	f.users++
	h.scratch.mu.Unlock()

	f.write.Do(func() {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
		if err == nil {
			err = errors.Join(writeMatrices(file, x), file.Close())
		}
		f.err = scratchError(err)
	})
	if f.err != nil {
		f.leave()
		return nil, f.err
	}
	return &Matrix{rows: rows, columns: columns, gaps: gaps, file: f}, nil
}

// Release frees a shared matrix's file, mappings and prepared states, once
// nothing else uses them. It does nothing to a nil, transient or released matrix.
func (m *Matrix) Release() {
	if m != nil && m.file != nil && !m.released.Swap(true) {
		m.file.leave()
	}
}

// hold keeps a shared matrix's file until a matching leave.
func (m *Matrix) hold() error {
	s := &m.file.host.scratch
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.released.Load() {
		return errors.New("a matrix was used after its release")
	}
	m.file.users++
	return nil
}

func (f *sharedFile) leave() {
	s := &f.host.scratch
	s.mu.Lock()
	f.users--
	unused := f.users == 0
	s.mu.Unlock()
	if !unused {
		return
	}
	// Plugins go first, since Windows cannot remove a mapped file.
	f.host.tellRelease(f.path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.users == 0 && s.shared[f.path] == f {
		delete(s.shared, f.path)
		_ = os.Remove(f.path) // or else it goes with the folder
	}
}

func (h *Host) tellRelease(path string) {
	h.mu.Lock()
	serving := slices.Collect(maps.Values(h.serving))
	h.mu.Unlock()
	for _, p := range serving {
		select {
		case <-p.ready:
		default:
			continue
		}
		if p.alive.Err() != nil {
			continue
		}
		ctx, cancel := context.WithTimeout(p.alive, releaseTimeout)
		if _, err := p.client.Release(ctx, &wire.ReleaseRequest{Path: path}); err != nil {
			p.log.Debug().Err(err).Msg("could not release a matrix")
		}
		cancel()
	}
}

var errNotFinite = errors.New("a plugin cannot take missing or infinite values")

// checkInput keeps a plugin from being blamed for what it was given. It reports whether x has NaN, which only some take.
func checkInput(x *mat.Dense) (gaps bool, _ error) {
	switch {
	case x.IsEmpty():
		return false, errors.New("a plugin cannot take an empty matrix")
	case numeric.Finite(x):
		return false, nil
	case hasInfinity(x):
		return false, errNotFinite
	}
	return true, nil
}

func hasInfinity(x *mat.Dense) bool {
	for i := range x.RawMatrix().Rows {
		if slices.ContainsFunc(x.RawRowView(i), func(v float64) bool { return math.IsInf(v, 0) }) {
			return true
		}
	}
	return false
}

// writeMatrices writes matrices end to end. It does not map the file, because
// a full disk would then be a fatal signal.
func writeMatrices(file *os.File, matrices ...*mat.Dense) error {
	w := bufio.NewWriterSize(file, 64<<10)
	for _, x := range matrices {
		for run := range wire.Runs(x) {
			_, _ = w.Write(run) // Flush reports the first error
		}
	}
	return w.Flush()
}
