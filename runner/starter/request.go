package starter

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/dataset"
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
	Where   []dataset.Condition
}

// File is a table, with the keys that the user has stated.
type File struct {
	table.Source
	// Name is the view's, or "" for one made from the path.
	Name string
	// Upright says that `transpose: false` was stated.
	Upright bool
	// Place is the table's in a list that makes one view, from 1, or 0 if it is in none.
	Place int
}

// quotedKey matches a key in an error, and any value with it.
var quotedKey = regexp.MustCompile("`([a-z_]+)(: [^`]+)?`")

// advise adds to an error that names a key of a file, or `where`, how to state that on the command line.
func (r Request) advise(err error) error {
	text := err.Error()
	if example := r.example(text); example != "" {
		err = fmt.Errorf("%w\nto tell init a key, write it in place of the file's name, as in '%s'", err, example)
	}
	if r.Where == nil && strings.Contains(text, "`where`") {
		err = fmt.Errorf("%w\nto keep only some rows, add --where '{COLUMN: VALUE}'", err)
	}
	return err
}

// example is a table with the first key that an error spells out, which belongs to the file that it has just named.
// Failing that, it has the error's first key and first file. It is "" if there is no key.
func (r Request) example(text string) (example string) {
	for _, at := range quotedKey.FindAllStringSubmatchIndex(text, -1) {
		name, named := text[at[2]:at[3]], r.namedIn(text[:at[0]])
		switch {
		case !slices.ContainsFunc(keysOf(table.Source{}), func(k key) bool { return k.name == name }):
		case at[4] >= 0:
			return fmt.Sprintf("{path: %s, %s}", named[len(named)-1], text[at[2]:at[5]])
		case example == "":
			example = fmt.Sprintf("{path: %s, %s: ...}", named[0], name)
		}
	}
	return example
}

// namedIn lists the paths of the files that a text names, as often as it does, or else a placeholder.
func (r Request) namedIn(text string) (paths []string) {
	files := r.Files
	if r.Samples != nil {
		files = append(slices.Clip(files), *r.Samples)
	}
	for at := 0; at < len(text); at++ {
		var longest, path string
		for _, file := range files {
			name := cmp.Or(file.Pattern(), filepath.Base(file.Path))
			if len(name) > len(longest) && strings.HasPrefix(text[at:], name) {
				longest, path = name, file.Path
			}
		}
		if longest != "" {
			paths = append(paths, quote(path))
			at += len(longest) - 1 // One name may end in another.
		}
	}
	if paths == nil {
		return []string{"FILE"}
	}
	return paths
}
