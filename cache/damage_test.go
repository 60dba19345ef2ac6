package cache

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// fillMerged leaves entries 0 to 199 in a merged table and 200 to 249 in a fresh one.
func fillMerged(t *testing.T, dir string) (index string) {
	t.Helper()
	fill(t, dir, 0, 200)
	index = open(t, dir).store.index.dir()
	must(t, writeRecords(index, nil, true))
	fill(t, dir, 200, 250)
	return index
}

func TestDamageIsAMissAndHeals(t *testing.T) {
	t.Parallel()
	source := t.TempDir()
	fillMerged(t, source)
	files := snapshot(t, source)
	flip := func(at func(size int) int) func(string, []byte) error {
		return func(path string, data []byte) error {
			data[at(len(data))] ^= 0x81
			return os.WriteFile(path, data, 0o600)
		}
	}
	damages := map[string]func(path string, data []byte) error{
		"flip first":  flip(func(int) int { return 0 }),
		"flip middle": flip(func(size int) int { return size / 2 }),
		"flip footer": flip(func(size int) int { return size - 3 }),
		"halve":       func(path string, data []byte) error { return os.Truncate(path, int64(len(data)/2)) },
		"empty":       func(path string, _ []byte) error { return os.Truncate(path, 0) },
		"delete":      func(path string, _ []byte) error { return os.Remove(path) },
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.Contains(name, "/index/") && files[name] != string(valueOf(0)) {
			continue
		}
		for how, damage := range damages {
			t.Run(how+" "+filepath.Base(name), func(t *testing.T) {
				dir := t.TempDir()
				must(t, os.CopyFS(dir, os.DirFS(source)))
				must(t, damage(filepath.Join(dir, name), []byte(files[name])))
				c, err := Open(dir, Options{})
				must(t, err)
				if hits := countHits(t, c, 0, 250); (hits == 250) != strings.HasSuffix(name, badger.KeyRegistryFileName) {
					t.Errorf("%d hits: only the key registry holds no entry", hits)
				}
				putRange(t, c, 0, 250)
				must(t, c.Close())
				wantAll(t, open(t, dir), 0, 250)
			})
		}
	}
}

// Badger panics or exits on some of these bytes, so surviving each is half the test.
func TestVerifyFindsEveryFlippedByteThatMatters(t *testing.T) {
	dir := t.TempDir()
	fill(t, dir, 1, 4)
	index := open(t, dir).store.index.dir()
	path := filepath.Join(index, tableNames(index)[0])
	data, err := os.ReadFile(path)
	must(t, err)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	for i, b := range data {
		_, err := file.WriteAt([]byte{^b}, int64(i))
		must(t, err)
		if verifyTable(path, true) == nil {
			wantAll(t, open(t, dir), 1, 4)
		}
		_, err = file.WriteAt([]byte{b}, int64(i))
		must(t, err)
	}
	must(t, file.Close())
}

func TestMergeOfADamagedIndexRebuildsOnlyOurFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	theirs := []string{".gitignore", "MANIFEST", "000001.sst", "index", "tmp"}
	for _, name := range theirs {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("theirs"), 0o600))
	}
	index := fillMerged(t, dir)
	merged := filepath.Join(index, tableNames(index)[0])
	data, err := os.ReadFile(merged)
	must(t, err)
	data[100] ^= 1
	must(t, os.WriteFile(merged, data, 0o600))

	var warnings []string
	c, err := Open(dir, Options{Warn: func(message string) { warnings = append(warnings, message) }})
	must(t, err)
	for i := range mergeTables {
		putRange(t, c, 300+i, 301+i)
		must(t, c.Flush())
	}
	wantAll(t, c, 299+mergeTables, 300+mergeTables)
	must(t, c.Close())
	if len(warnings) != 1 || !strings.Contains(warnings[0], "rebuilt") {
		t.Errorf("warnings: %q", warnings)
	}
	files := snapshot(t, dir)
	for _, name := range theirs {
		if files[name] != "theirs" {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestRecordIsBoundToItsKeyAndBytes(t *testing.T) {
	r := newRecord(valueOf(1))
	data := r.encode(keyOf(1), time.Unix(1, 0))
	if !decodeRecord(keyOf(1), data).equal(r) || decodeRecord(keyOf(2), data).kind != 0 {
		t.Error("a record must decode under its own key and no other")
	}
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1
		if decodeRecord(keyOf(1), flipped).kind != 0 || decodeRecord(keyOf(1), data[:i]).kind != 0 {
			t.Errorf("damage at byte %d passed", i)
		}
	}
}
