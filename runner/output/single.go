package output

import (
	"io"
	"os"

	"github.com/ccaflow/ccaflow/internal/atomicfile"
)

// Single is a file that the user names. No record lists it, so only its content shows whose it is.
type Single struct {
	Guard
	Path string
	// Recognise reports whether a file is an earlier one of this kind.
	Recognise func(io.Reader) bool
}

// Check passes a path that is free, or has an empty file or an earlier one of this kind.
func (s Single) Check() error {
	return s.check(s.Path, func() bool {
		info, err := os.Stat(s.Path)
		if err != nil || !info.Mode().IsRegular() {
			return false
		}
		file, err := os.Open(s.Path)
		if err != nil {
			return false
		}
		defer file.Close()
		return info.Size() == 0 || s.Recognise(file)
	})
}

// Write replaces the file, if it passes [Single.Check].
func (s Single) Write(fill func(io.Writer) error) error {
	if err := s.Check(); err != nil {
		return err
	}
	return atomicfile.Write(s.Path, atomicfile.Options{Sync: true}, fill)
}
