package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// ParseSource reads a table as a command line names it: a path, or a workflow's
// map such as {path: a.xlsx, sheet: plasma}. flag stands for the file in messages.
func ParseSource(flag, text string) (source table.Source, err error) {
	err = parseFlag(flag, text, func(r reporter, e entry) { source = r.readSource(e) })
	return source, err
}

// ParseView is [ParseSource] for a view, which may also be a list of tables, or made from columns of the samples.
func ParseView(flag, name, text string) (view dataset.ViewSpec, err error) {
	err = parseFlag(flag, text, func(r reporter, e entry) { view = r.readView(nil, e) })
	view.Name = name
	return view, err
}

// ParseOutcome reads a flag's column of samples, or an outcome's keys as a workflow has them.
func ParseOutcome(flag, text string) (*Outcome, error) {
	outcome := &Outcome{}
	err := parseFlag(flag, text, func(r reporter, e entry) { r.decodeShort(e, outcome) })
	if err != nil {
		return nil, err
	}
	return outcome, outcome.Check()
}

func parseFlag(flag, text string, read func(reporter, entry)) error {
	l := loader{reporter: newReporter(flag, nil)}
	return l.collect(func() {
		value := &node{kind: scalarNode, text: text}
		if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
			value = l.parse([]byte(text))
		}
		read(l.reporter, entry{&node{text: flag}, value})
	})
}

// readTables reads a view's table, or a list of them.
func (r reporter) readTables(e entry) dataset.ViewSpec {
	view := dataset.ViewSpec{Name: e.key.text}
	if e.value.kind != listNode {
		view.Source = r.readSource(e)
		return view
	}
	if len(e.value.items) == 0 {
		r.errorf(e.key, "%q needs the path of a file", e.key.text)
	}
	for k, item := range e.value.items {
		source := r.readSource(entry{item.saying(e.key.text), item})
		if k == 0 {
			view.Source = source
		} else {
			view.Beside = append(view.Beside, source)
		}
	}
	return view
}

// readSource reads a path, or a map with one, and finds the file.
func (r reporter) readSource(e entry, furtherKeys ...any) table.Source {
	var source table.Source
	r.decodeShort(e, append([]any{&source}, furtherKeys...)...)
	r.refuseEmptyList(e.value, "columns")
	at := e.value
	if at.kind == mapNode {
		at = at.get("path")
	}
	if source.Path == "" {
		// A path of the wrong type has been reported, as has a misspelt key.
		if at == nil && e.value.lacks("path") || at != nil && at.kind <= scalarNode {
			r.errorf(e.key, "%q needs the path of a file", e.key.text)
		}
		return source
	}
	r.readID(e.value, &source)
	written := source.Path
	source.Path = r.findFile(written, at)
	if err := checkSource(source); err != nil {
		r.errorf(at, "%q: %w", written, err)
	}
	for key, path := range []*string{&source.RowNames, &source.ColumnNames} {
		if written := *path; source.IsNameFile(written) {
			key := []string{"row_names", "column_names"}[key]
			*path = r.findFile(written, e.value.get(key))
			if err := checkFile(*path); err != nil {
				r.errorf(e.locate(key), "%q: %w", written, err)
			}
		}
	}
	return source
}

// readID reads one column, or a list of them.
func (r reporter) readID(keys *node, source *table.Source) {
	written := keys.get("id")
	if written == nil {
		return
	}
	clean := r.mark()
	var columns []string
	for _, item := range written.list() {
		name, _ := r.text("id", item)
		columns = append(columns, name)
	}
	if len(columns) == 0 {
		r.errorf(written, "id is an empty list; name its columns, or write none")
		return
	}
	alreadyWrong := source.Check() != nil
	source.ID = columns[0]
	if len(columns) > 1 {
		source.MoreID = columns[1:]
	}
	if err := source.Check(); err != nil && clean() && !alreadyWrong {
		r.errorf(written, "%w", err)
	}
}

// findFile returns the path by which to read what the workflow names.
func (r reporter) findFile(path string, at *node) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(r.file), path)
	}
	r.paths[place{at.line, at.column}] = path
	return cmp.Or(r.copies[path], path)
}

// checkSource is [checkFile] for a path that may stand for several files.
func checkSource(source table.Source) (err error) {
	switch {
	case source.Pattern() != "":
		_, err = source.SampleFiles()
	case source.IsCollection() && filepath.Ext(source.Path) == ".zarr": // Reading it names the client that can.
	case source.IsCollection():
		_, err = table.TenXFiles(source.Path)
	default:
		err = checkFile(source.Path)
	}
	return err
}

// checkFile says why a path is not that of a file, without repeating the path.
func checkFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return errors.New("this is a folder, not a file")
	case !errors.Is(err, fs.ErrNotExist):
		return withoutPath(err)
	}
	folder := filepath.Dir(path)
	siblings, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no folder %q", folder)
	}
	var names []string
	for _, sibling := range siblings {
		names = append(names, sibling.Name())
	}
	if near, ok := suggest.Closest(filepath.Base(path), names); ok {
		return fmt.Errorf("no such file; did you mean %q?", near)
	}
	return errors.New("no such file")
}
