package runner

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/ccaflow/ccaflow/internal/atomicfile"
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
	// With one temporary name, the next run clears what a killed one left.
	options := atomicfile.Options{Root: o.root, TempDir: ".", TempName: partFile, Perm: 0o666}
	err := atomicfile.Write(name, options, func(w io.Writer) error {
		if err := fill(w); err != nil {
			return err
		}
		return o.root.MkdirAll(path.Dir(name), 0o777)
	})
	if err != nil {
		return fmt.Errorf("writing %s: %w", filepath.Join(o.root.Name(), name), err)
	}
	return nil
}
