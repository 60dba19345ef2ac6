package cache

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "write the fixtures that are missing")

func holds(c *Cache, i int) bool {
	value, _ := c.Get(keyOf(i))
	return bytes.Equal(value, valueOf(i))
}

func TestCollectKeepsTheLatestUsedAndFreesSpace(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir)
	must(t, c.store.folder.create())
	old := map[Key][]byte{}
	for i := 1; i < 100; i++ {
		old[keyOf(i)] = newRecord(valueOf(i)).encode(keyOf(i), time.Now().Add(-time.Duration(i)*time.Hour))
	}
	must(t, c.store.index.write(old))
	holds(c, 99)
	putRange(t, c, 100, 101)
	must(t, c.Flush())

	removed, freed, err := c.Collect(Policy{MaxSize: 1 << 30, UsedSince: time.Now().Add(-150 * time.Minute)})
	if err != nil || removed != 96 || freed < 96*50 || !holds(c, 99) || !holds(c, 2) || holds(c, 3) || !holds(c, 100) {
		t.Errorf("by age: removed %d entries and %d bytes, %v", removed, freed, err)
	}
	if _, _, err = c.Collect(Policy{}); err != nil || c.store.folder.size() > 100 {
		t.Errorf("an emptied cache takes %d bytes, %v", c.store.folder.size(), err)
	}
}

func TestWritersKeepTheCacheUnderItsLimit(t *testing.T) {
	c, err := Open(t.TempDir(), Options{MaxSize: 100_000})
	must(t, err)
	putRange(t, c, 0, 2000)
	must(t, c.Close())
	if size := c.store.folder.size(); size > 100_000 || size < 10_000 {
		t.Errorf("the cache takes %d bytes", size)
	}
}

func TestCheckFindsAndCollectRemovesDamage(t *testing.T) {
	dir := t.TempDir()
	fill(t, dir, 0, 3)
	c := open(t, dir)
	must(t, os.WriteFile(c.store.folder.blobPath(Digest(newRecord(valueOf(0)).payload)), []byte("x"), 0o600))
	if stats, err := c.Stats(true); err != nil || len(stats.Damage) != 1 {
		t.Errorf("before: %+v, %v", stats, err)
	}
	_, _, err := c.Collect(Policy{MaxSize: DefaultMaxSize, Verify: true})
	must(t, err)
	if stats, err := c.Stats(true); err != nil || stats.Damage != nil || stats.Entries != 2 {
		t.Errorf("after: %+v, %v", stats, err)
	}
}

func exported(t *testing.T, dir string) []byte {
	t.Helper()
	c := open(t, dir)
	keys, err := c.Keys()
	must(t, err)
	var archive bytes.Buffer
	_, err = c.Export(&archive, keys)
	must(t, err)
	return archive.Bytes()
}

func TestUnsoundArchivesImportNothing(t *testing.T) {
	dir := t.TempDir()
	fill(t, dir, 0, 3)
	archive, c := exported(t, dir), open(t, t.TempDir())
	const gzipHeader = 10 // Its time and system bytes mean nothing.
	for i := len(ArchiveMagic) + 2 + gzipHeader; i < len(archive); i++ {
		flipped := slices.Clone(archive)
		flipped[i] ^= 0xff
		for _, damaged := range [][]byte{flipped, archive[:i]} {
			if _, err := c.Import(bytes.NewReader(damaged), int64(len(damaged))); err == nil || holds(c, 1) {
				t.Fatalf("damage at byte %d gave %v", i, err)
			}
		}
	}
	bomb := bytes.NewBufferString(ArchiveMagic + "1\n")
	packed := gzip.NewWriter(bomb)
	_, _ = packed.Write(append(binary.BigEndian.AppendUint64(make([]byte, 32), 1<<30), make([]byte, 99)...))
	must(t, packed.Close())
	if _, err := c.Import(bytes.NewReader(bomb.Bytes()), int64(bomb.Len())); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a bomb gave %v", err)
	}
}

// The fixtures stand for what users have stored, so -update never replaces them.
func TestFormat1StillOpens(t *testing.T) {
	const stored, archived = "testdata/format1", "testdata/format1.archive"
	if *update && missing(stored) {
		fill(t, stored, 0, 3)
		must(t, os.WriteFile(archived, exported(t, stored), 0o600))
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(stored)))
	archive, err := os.ReadFile(archived)
	must(t, err)
	copied, imported := open(t, dir), open(t, t.TempDir())
	_, err = imported.Import(bytes.NewReader(archive), int64(len(archive)))
	must(t, err)
	for i := range 3 {
		if !holds(copied, i) || !holds(imported, i) {
			t.Errorf("entry %d is lost", i)
		}
	}
}

func TestCollectKilledBetweenItsRenamesLosesNothing(t *testing.T) {
	for _, collectFirst := range []bool{false, true} {
		dir := t.TempDir()
		fill(t, dir, 0, 3)
		c := open(t, dir)
		index := c.store.index.dir()
		must(t, os.CopyFS(index+freshSuffix, os.DirFS(index)))
		must(t, os.Rename(index, index+oldSuffix))
		if collectFirst {
			_, _, err := c.Collect(Policy{MaxSize: DefaultMaxSize})
			must(t, err)
		}
		wantAll(t, c, 0, 3)
	}
}
