package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// textExtensions tell a file from a struct's field, such as study.names.
var textExtensions = []string{".txt", ".tsv", ".csv", ".gz"}

// IsNameFile tells, of the value of `row_names` or `column_names`, a file from a variable of the source's own file.
func (s Source) IsNameFile(value string) bool {
	extension := strings.ToLower(filepath.Ext(s.Path))
	hasVariables := extension == ".mat" || extension == ".npz"
	return value != "" && (!hasVariables || strings.ContainsAny(value, `/\`) || slices.Contains(textExtensions, strings.ToLower(filepath.Ext(value))))
}

// readNames reads a name from each line, up to the first tab.
func readNames(ctx context.Context, path string) (*nameList, error) {
	fields, err := readFields(ctx, path, 0)
	if err != nil {
		return nil, err
	}
	list := &nameList{origin: filepath.Base(path), names: fields[0]}
	for len(list.names) > 0 && list.names[len(list.names)-1] == "" {
		list.names = list.names[:len(list.names)-1]
	}
	if i := slices.Index(list.names, ""); i >= 0 {
		return nil, fmt.Errorf("%s: line %d has no name", list.origin, i+1)
	}
	return list, nil
}

// readFields reads some columns, counted from 0, of a tab-separated text that may be gzipped. A field that a line lacks is empty.
func readFields(ctx context.Context, path string, wanted ...int) ([][]string, error) {
	in, err := openInput(ctx, path)
	if err != nil {
		return nil, err
	}
	defer in.close()
	r, err := in.unpacked()
	if err != nil {
		return nil, err
	}
	text := newLines(in.name, transform.NewReader(r, unicode.BOMOverride(encoding.Nop.NewDecoder())))
	columns := make([][]string, len(wanted))
	for {
		line, err := text.next()
		switch {
		case in.failure != nil:
			return nil, in.failure
		case errors.Is(err, io.EOF):
			return columns, nil
		case err != nil:
			return nil, err
		}
		fields := bytes.Split(line, []byte{'\t'})
		for k, j := range wanted {
			var field []byte
			if j < len(fields) {
				field = unquoted(bytes.TrimSpace(fields[j]))
			}
			columns[k] = append(columns[k], TextOf(field))
		}
	}
}

// unquoted removes the quotes that R's write.table puts around a name.
func unquoted(field []byte) []byte {
	if last := len(field) - 1; last > 0 && field[0] == '"' && field[last] == '"' {
		return field[1:last]
	}
	return field
}
