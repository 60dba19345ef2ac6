package starter

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// Request is what the user has said of a study.
type Request struct {
	Files []File
	// Samples may be nil, and then one of Files may take that role.
	Samples *File
	// Outcome is nil without one.
	Outcome *workflow.Outcome
}

// File is a table, with the keys that the user has stated.
type File struct {
	table.Source
	// Name is the view's, or "" for one made from the path.
	Name string
	// Upright says that `transpose: false` was stated.
	Upright bool
}

// quotedKey matches a key in an error, and any value with it.
var quotedKey = regexp.MustCompile("`([a-z_]+)(: [^`]+)?`")

// advise adds to an error that names a key of a file how to state that key on the command line.
func (r Request) advise(err error) error {
	text := err.Error()
	files := r.Files
	if r.Samples != nil {
		files = append(slices.Clip(files), *r.Samples)
	}
	path, first := "FILE", len(text)
	for _, file := range files {
		if at := strings.Index(text, filepath.Base(file.Path)); at >= 0 && at < first {
			path, first = quote(file.Path), at
		}
	}
	for _, match := range quotedKey.FindAllStringSubmatch(text, -1) {
		if slices.ContainsFunc(keysOf(table.Source{}), func(k key) bool { return k.name == match[1] }) {
			return fmt.Errorf("%w\nto tell init a key, write it in place of the file's name, as in '{path: %s, %s%s}'", err, path, match[1], cmp.Or(match[2], ": ..."))
		}
	}
	return err
}
