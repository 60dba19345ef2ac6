package runner

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// partFile is where each file is written before it takes its name.
const partFile = ".part"

// output is a folder into which whole files are written.
type output struct {
	// root confines all changes to the folder, whatever a name says.
	root *os.Root
	// inputs are the user's own files, which are never replaced or removed.
	inputs []fs.FileInfo
}

func newOutput(root *os.Root, inputs []string) output {
	o := output{root: root}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil {
			o.inputs = append(o.inputs, info)
		}
	}
	return o
}

func (o output) isInput(name string) bool {
	info, err := o.root.Stat(name)
	return err == nil && slices.ContainsFunc(o.inputs, func(input fs.FileInfo) bool { return os.SameFile(info, input) })
}

// write lets no reader see half a file.
func (o output) write(name string, fill func(io.Writer) error) error {
	part, err := o.root.Create(partFile)
	if err == nil {
		err = errors.Join(fill(part), part.Close())
	}
	if err == nil {
		err = o.root.MkdirAll(path.Dir(name), 0o777)
	}
	if err == nil {
		err = o.root.Rename(partFile, name)
	}
	if err != nil {
		_ = o.root.Remove(partFile)
		return fmt.Errorf("writing %s: %w", filepath.Join(o.root.Name(), name), err)
	}
	return nil
}
