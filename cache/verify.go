package cache

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/edsrzf/mmap-go"
)

// errDamaged marks files that were read and found wrong, as opposed to files that could not be read.
var errDamaged = errors.New("its index was damaged")

func damaged(path, problem string) error {
	return fmt.Errorf("%w (%s %s)", errDamaged, filepath.Base(path), problem)
}

// tableFile is one of Badger's sorted tables.
type tableFile struct {
	path  string
	size  int64
	fresh bool // not merged yet
}

// listTables returns the tables that the manifest names. Any others are a killed
// writer's, and Badger removes them.
func listTables(dir string) ([]tableFile, error) {
	path := filepath.Join(dir, badger.ManifestFilename)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		if len(tableNames(dir)) > 0 {
			return nil, damaged(path, "is missing")
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	// Badger reports a failure to read the header as a bad header.
	if _, err := file.ReadAt(make([]byte, 1), 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var manifest badger.Manifest
	err = guard(func() (err error) {
		manifest, _, err = badger.ReplayManifestFile(file, 0, badgerOptions(dir))
		return err
	})
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		return nil, err
	} else if err != nil {
		return nil, damaged(path, "is not valid")
	}

	var tables []tableFile
	for id, entry := range manifest.Tables {
		path := table.NewFilename(id, dir)
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
			return nil, damaged(path, "is missing or empty")
		}
		if err != nil {
			return nil, err
		}
		tables = append(tables, tableFile{path: path, size: info.Size(), fresh: entry.Level == 0})
	}
	return tables, nil
}

func tableNames(dir string) []string {
	names, _ := fs.Glob(os.DirFS(dir), "*.sst") // fails only on a bad pattern
	return names
}

// verifyTables reads, where a panic can be caught, whatever Badger will read in
// goroutines of its own: each table's footer on opening, and with all set, every
// block, as a merge does. Fresh tables are always read whole, since a lost block
// there could uncover a value that it replaced.
func verifyTables(tables []tableFile, all bool) error {
	for _, t := range tables {
		if err := verifyTable(t.path, all || t.fresh); err != nil {
			return err
		}
	}
	return nil
}

func verifyTable(path string, blocks bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return fmt.Errorf("mapping %s: %w", path, err)
	}
	err = guard(func() error {
		t, err := table.OpenInMemoryTable(data, 0, &table.Options{ChkMode: options.OnBlockRead})
		if err != nil || !blocks {
			return err
		}
		return t.VerifyChecksum()
	})
	if err != nil {
		err = damaged(path, "fails its checksum")
	}
	return errors.Join(err, data.Unmap())
}
