package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// format is a kind of file.
type format struct {
	name string
	// keys lists those of a source's keys for particular formats that this one has.
	keys []string
	open func(in *input, source Source) (*Grid, error)
}

var (
	textKeys      = []string{"delimiter", "decimal", "encoding", "header", "skip", "names"}
	textFormat    = format{"text", textKeys, openPlain}
	gzipFormat    = format{"gzip", textKeys, openGzip}
	xlsxFormat    = format{"xlsx", []string{"sheet", "decimal", "header", "skip", "names"}, openWorkbook}
	parquetFormat = format{"Parquet", nil, openParquet}
	npyFormat     = format{"NumPy", []string{"header", "triangle", "row_names", "column_names"}, openArray}
	bundleKeys    = []string{"variable", "triangle", "row_names", "column_names"}
	npzFormat     = format{"npz", bundleKeys, openNPZ}
	matFormat     = format{"MAT", bundleKeys, openMAT}
	marketFormat  = format{"Matrix Market", []string{"row_names", "column_names"}, openMarket}
	featherFormat = format{"Feather", nil, openFeather}
	handedFormat  = format{handedKind, []string{"triangle", "row_names", "column_names"}, openHanded}
)

var binaryFormats = map[string]format{
	".xlsx": xlsxFormat, ".xlsm": xlsxFormat, ".parquet": parquetFormat, ".pq": parquetFormat, ".npy": npyFormat,
	".npz": npzFormat, ".mat": matFormat, ".feather": featherFormat, ".arrow": featherFormat, ".ipc": featherFormat,
	HandedExtension: handedFormat,
}

// openSource opens a file or a 10x folder, which the caller must close.
func openSource(ctx context.Context, path string) (*input, format, error) {
	if isFolder(path) {
		if err := refuseForeign(filepath.Base(path), filepath.Ext(path)); err != nil {
			return nil, format{}, err
		}
		return openFolder(ctx, path)
	}
	in, err := openInput(ctx, path)
	if err != nil {
		return nil, format{}, err
	}
	found, err := chooseFormat(in)
	if err != nil {
		in.close()
	}
	return in, found, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func chooseFormat(in *input) (format, error) {
	var magic [4]byte
	_, _ = in.ReadAt(magic[:], 0) // A short file or a pipe is text.
	// Parquet is often named for its inner compression, as in x.parquet.gzip.
	if string(magic[:]) == "PAR1" && strings.Contains(strings.ToLower(in.name), ".parquet") {
		return parquetFormat, nil
	}
	unpacked := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(in.name), ".gz"), ".gzip")
	extension := filepath.Ext(unpacked)
	if err := refuseForeign(in.name, extension); err != nil {
		return format{}, err
	}
	if extension == ".mtx" {
		return marketFormat, nil
	}
	// Downloads are often unpacked, or packed, without a change of name.
	zipped := string(magic[:2]) == "\x1f\x8b"
	switch found, ok := binaryFormats[extension]; {
	case ok && zipped:
		return format{}, fmt.Errorf("%s: only text can be read gzipped; unpack the file first", in.name)
	case ok:
		return found, nil
	case zipped:
		return gzipFormat, nil
	}
	return textFormat, nil
}

// checkKeys refuses a key that would have no effect.
func (f format) checkKeys(file string, s Source) error {
	for _, key := range []struct {
		name string
		set  bool
	}{
		{"sheet", s.Sheet != ""},
		{"delimiter", s.Delimiter != ""},
		{"decimal", s.Decimal != ""},
		{"encoding", s.Encoding != "" && s.Encoding != "utf-8"},
		{"header", s.Header != nil},
		{"skip", s.Skip != nil},
		{"triangle", s.Triangle != ""},
		{"variable", s.Variable != ""},
		{"row_names", s.RowNames != ""},
		{"column_names", s.ColumnNames != ""},
		{"names", s.Names != ""},
	} {
		switch {
		case !key.set || slices.Contains(f.keys, key.name):
		case key.name == "triangle":
			return fmt.Errorf("%s: `triangle` needs a file for each sample, with a * in the path, or an array of three dimensions in a .npy, .npz or .mat file", file)
		default:
			return fmt.Errorf("%s: `%s` does not apply to %s files; remove it", file, key.name, f.name)
		}
	}
	return nil
}

// input is an open file whose reads fail once its context ends.
type input struct {
	ctx  context.Context
	file *os.File
	name string
	size int64
	// offset counts the bytes that Read has returned.
	offset int64
	// failure is that of unpacking the file. It comes before what follows from it, such as a line cut short.
	failure error
	// opened lists what to close when the table has been read.
	opened []io.Closer
}

// openInput opens a file, which the caller must close.
func openInput(ctx context.Context, path string) (*input, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file", path)
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder, not a table", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &input{ctx: ctx, file: file, name: filepath.Base(path), size: info.Size(), opened: []io.Closer{file}}, nil
}

func (in *input) Read(p []byte) (int, error) {
	if err := in.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := in.file.Read(p)
	in.offset += int64(n)
	return n, err
}

func (in *input) ReadAt(p []byte, offset int64) (int, error) {
	if err := in.ctx.Err(); err != nil {
		return 0, err
	}
	return in.file.ReadAt(p, offset)
}

func (in *input) close() {
	for _, c := range slices.Backward(in.opened) {
		_ = c.Close() // Nothing was written.
	}
}

func (in *input) damaged(kind string, cause error) error {
	if err := in.ctx.Err(); err != nil {
		return err
	}
	// The cause is not wrapped, lest its io.EOF pass for the table's end.
	return fmt.Errorf("%s is damaged, or is no %s file (%s); copy or save it again", in.name, kind, cause.Error())
}

// survive turns the panic of a library that met a damaged file into an error.
func (in *input) survive(kind string, err *error) {
	if cause := recover(); cause != nil {
		*err = in.damaged(kind, fmt.Errorf("%v", cause))
	}
}

func openPlain(in *input, source Source) (*Grid, error) {
	g, err := openText(in.name, in, source)
	if err == nil {
		g.size = in.size
	}
	return g, err
}

func trimmed(text string) []byte { return bytes.TrimSpace([]byte(text)) }
