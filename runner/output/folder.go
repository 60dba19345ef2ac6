package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/rs/zerolog"

	"github.com/ccaflow/ccaflow/internal/atomicfile"
	"github.com/ccaflow/ccaflow/runner/results"
)

const (
	lockFile = ".lock"
	// partFile is where each file is written before it takes its name.
	// With one such name, the next writer clears what a killed one left.
	partFile = ".ccaflow-part"
)

// Folder is an --out folder, locked against other commands. Names in it have
// forward slashes. It is not safe for concurrent use.
type Folder struct {
	guard Guard
	// root confines all changes to the folder, whatever a name says.
	root *os.Root
	lock *flock.Flock
	own  map[string]bool
}

// Open makes the folder if need be, and waits for its lock.
func Open(ctx context.Context, dir string, guard Guard, log zerolog.Logger) (f *Folder, err error) {
	f = &Folder{guard: guard, own: map[string]bool{}}
	if err = f.open(ctx, dir, log); err != nil {
		return nil, fmt.Errorf("cannot use the folder %s; choose another with --out: %w", dir, err)
	}
	return f, nil
}

func (f *Folder) open(ctx context.Context, dir string, log zerolog.Logger) (err error) {
	if err = os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if f.root, err = os.OpenRoot(dir); err != nil {
		return err
	}
	f.lock = flock.New(f.Path(lockFile), flock.SetPermissions(0o666))
	locked, err := f.lock.TryLock()
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		log.Warn().Msgf("the file system of %s has no locks, so let only one command write there at a time", dir)
		return nil
	case err == nil && !locked:
		log.Info().Msgf("waiting for another ccaflow that is writing to %s", dir)
		_, err = f.lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return errors.Join(err, f.Close())
	}
	return nil
}

// Close lets the next command in.
func (f *Folder) Close() error { return errors.Join(f.root.Close(), f.lock.Unlock()) }

// Path is a name as the user would write it.
func (f *Folder) Path(name string) string { return filepath.Join(f.root.Name(), name) }

// FS is for reading the folder.
func (f *Folder) FS() fs.FS { return f.root.FS() }

// Own declares that an earlier command wrote a file.
func (f *Folder) Own(name string) { f.own[name] = true }

func (f *Folder) owns(name string) bool {
	if f.own[name] {
		return true
	}
	// Only the file system knows whether another spelling is the same file.
	for own := range f.own {
		if Fold(own) == Fold(name) && SameFile(f.Path(own), f.Path(name)) {
			return true
		}
	}
	return false
}

// Check reports the names that cannot be written, and what to do about it. A name with a * is a pattern.
func (f *Folder) Check(names ...string) error {
	if err := Distinct(names); err != nil {
		return err
	}
	var refusals []error
	for _, name := range names {
		matches := []string{name}
		if strings.Contains(name, "*") {
			matches, _ = fs.Glob(f.FS(), name) // What a bad pattern misses, writing refuses.
		}
		for _, match := range matches {
			if err := f.check(match); err != nil {
				refusals = append(refusals, err)
			}
		}
	}
	return advise(refusals)
}

func (f *Folder) check(name string) error {
	// A file may stand where a folder is needed, or a link that leads outside.
	if info, err := f.root.Stat(path.Dir(name)); !errors.Is(err, fs.ErrNotExist) && (err != nil || !info.IsDir()) {
		return fmt.Errorf("%s is in the way, and is no ordinary folder", f.Path(path.Dir(name)))
	}
	return f.guard.check(f.Path(name), func() bool { return f.owns(name) })
}

// advise makes one error of many, and offers --overwrite only if that would help.
func advise(refusals []error) error {
	if refusals == nil {
		return nil
	}
	for _, err := range refusals {
		if !errors.Is(err, ErrForeign) {
			return fmt.Errorf("%w; move it, or choose another --out", err)
		}
	}
	if more := len(refusals) - 1; more > 0 {
		return fmt.Errorf("%w (nor %d more); move them, choose another --out, or replace them with --overwrite", refusals[0], more)
	}
	return fmt.Errorf("%w; move it, choose another --out, or replace it with --overwrite", refusals[0])
}

// Write replaces a file, if it passes [Folder.Check].
func (f *Folder) Write(file results.File) error {
	if err := f.Check(file.Name); err != nil {
		return err
	}
	options := atomicfile.Options{Root: f.root, TempDir: ".", Perm: 0o666}
	if f.lock.Locked() {
		options.TempName = partFile
	}
	err := atomicfile.Write(file.Name, options, func(w io.Writer) error {
		if err := file.Write(w); err != nil {
			return err
		}
		return f.root.MkdirAll(path.Dir(file.Name), 0o777)
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", f.Path(file.Name), err)
	}
	f.Own(file.Name)
	return nil
}

// Append adds to a file, if it passes [Folder.Check]. A kill may cut the addition short.
func (f *Folder) Append(file results.File) error {
	if err := f.Check(file.Name); err != nil {
		return err
	}
	w, err := f.root.OpenFile(file.Name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	f.Own(file.Name)
	return errors.Join(file.Write(w), w.Close())
}

// Remove deletes a file of ccaflow's own, and the folders that this empties. It leaves any other.
func (f *Folder) Remove(name string) {
	if !f.own[name] || !filepath.IsLocal(name) || f.guard.isInput(f.Path(name)) {
		return
	}
	delete(f.own, name)
	if err := f.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		// The user may have put a file or a link in the folder's place.
		if info, err := f.root.Lstat(dir); err == nil && info.IsDir() {
			_ = f.root.Remove(dir) // Only if it is empty.
		}
	}
}
