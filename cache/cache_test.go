package cache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"math/rand"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewSource(int64(seed))) }

func keyOf(i int) Key { return Description{}.With("entry", i).Key() }

// valueOf is a blob for every hundredth entry, and small otherwise.
func valueOf(i int) []byte {
	key := keyOf(i)
	if i%100 == 0 {
		return bytes.Repeat(key[:], inlineLimit/len(key)+1)
	}
	return append(key[:], key[:18]...)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a cache for which any warning fails the test.
func open(t testing.TB, dir string) *Cache {
	t.Helper()
	c, err := Open(dir, Options{Warn: func(message string) { t.Errorf("warning: %s", message) }})
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func putRange(t testing.TB, c *Cache, from, to int) {
	t.Helper()
	for i := from; i < to; i++ {
		must(t, c.Put(keyOf(i), valueOf(i)))
	}
}

func fill(t testing.TB, dir string, from, to int) {
	t.Helper()
	c := open(t, dir)
	putRange(t, c, from, to)
	must(t, c.Close())
}

// countHits fails the test on a wrong value.
func countHits(t testing.TB, c *Cache, from, to int) (hits int) {
	t.Helper()
	for i := from; i < to; i++ {
		if value, ok := c.Get(keyOf(i)); ok {
			hits++
			if !bytes.Equal(value, valueOf(i)) {
				t.Fatalf("entry %d has a wrong value", i)
			}
		}
	}
	return hits
}

func wantAll(t testing.TB, c *Cache, from, to int) {
	t.Helper()
	if hits := countHits(t, c, from, to); hits != to-from {
		t.Fatalf("found %d of entries %d to %d", hits, from, to-1)
	}
}

// snapshot maps the path of each file under dir to its content.
func snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func TestRoundTripAndReplace(t *testing.T) {
	dir := t.TempDir()
	sizes := []int{0, 50, inlineLimit, inlineLimit + 1, 3 << 20}
	for round := range 2 {
		values := make([][]byte, len(sizes))
		c := open(t, dir)
		for i := range sizes {
			values[i] = make([]byte, sizes[(i+round)%len(sizes)])
			seeded(i).Read(values[i])
			must(t, c.Put(keyOf(i), []byte("replaced at once")))
			must(t, c.Put(keyOf(i), bytes.Clone(values[i])))
		}
		for _, stage := range []string{"buffered", "reopened"} {
			for i, want := range values {
				got := c.GetMany([]Key{keyOf(-1), keyOf(i)})
				if got[0] != nil || got[1] == nil || !bytes.Equal(got[1], want) {
					t.Errorf("round %d, %s: the value of %d bytes came back wrong", round, stage, len(want))
				}
				clear(got[1]) // the caller owns it
			}
			must(t, c.Close())
			if err := c.Put(keyOf(0), nil); !errors.Is(err, ErrClosed) {
				t.Errorf("Put after Close: %v", err)
			}
			c = open(t, dir)
		}
	}
}

func TestNilCacheStoresNothing(t *testing.T) {
	var c *Cache
	must(t, errors.Join(c.Put(keyOf(1), valueOf(1)), c.Flush(), c.Close()))
	if countHits(t, c, 1, 2) != 0 {
		t.Error("a nil cache had a hit")
	}
}

func TestFlushesInTheBackground(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	putRange(t, open(t, dir), 0, 3)
	other := open(t, dir)
	for deadline := time.Now().Add(time.Minute); countHits(t, other, 0, 3) < 3; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the values were never flushed")
		}
	}
}

func TestFullBufferIsFlushed(t *testing.T) {
	c := open(t, t.TempDir())
	must(t, c.Put(keyOf(0), make([]byte, bufferLimit)))
	if value, _ := c.Get(keyOf(0)); c.buffered != 0 || len(value) != bufferLimit {
		t.Errorf("%d bytes still buffered, %d read back", c.buffered, len(value))
	}
}

func TestGoroutinesSeeTheirLatestPut(t *testing.T) {
	c := open(t, t.TempDir())
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for i := range 200 {
				err := c.Put(keyOf(worker), []byte{byte(i)})
				if i%50 == worker {
					err = errors.Join(err, c.Flush())
				}
				if got, _ := c.Get(keyOf(worker)); err != nil || !bytes.Equal(got, []byte{byte(i)}) {
					t.Errorf("put %d, got %v, error %v", i, got, err)
				}
			}
		})
	}
	group.Wait()
}

func TestReadsAndEqualPutsOnlyLogUses(t *testing.T) {
	dir := t.TempDir()
	fill(t, dir, 0, 10)
	c := open(t, dir)
	before := snapshot(t, c.store.index.dir())
	start := time.Now().Unix()
	putRange(t, c, 0, 2)
	wantAll(t, c, 5, 6)
	must(t, c.Close())
	if !maps.Equal(before, snapshot(t, c.store.index.dir())) {
		t.Error("the index was written")
	}
	log, err := os.ReadFile(c.store.folder.path("uses"))
	must(t, err)
	for _, i := range []int{0, 1, 5} {
		key := keyOf(i)
		if at := bytes.Index(log, key[:8]); len(log) != 3*useSize || at < 0 || int64(binary.BigEndian.Uint64(log[at+8:])) < start {
			t.Errorf("the use of entry %d is not in %x", i, log)
		}
	}
}

func TestUseLogStaysSmall(t *testing.T) {
	f := &folder{root: t.TempDir()}
	keys := map[Key]struct{}{}
	for i := range 1000 {
		keys[keyOf(i)] = struct{}{}
	}
	for second := range int64(50) {
		must(t, f.logUses(keys, time.Unix(second, 0)))
	}
	log, err := os.ReadFile(f.path("uses"))
	must(t, err)
	folded := foldUses(log)
	if len(log) > usesFoldSize || len(folded) != 1000*useSize || folded[useSize-1] != 49 {
		t.Errorf("%d bytes fold to %d, the first used at %d", len(log), len(folded), folded[useSize-1])
	}
}

func TestFileCountStaysBounded(t *testing.T) {
	t.Parallel()
	c := open(t, t.TempDir())
	const leases = 3 * mergeTables
	for i := range leases {
		putRange(t, c, i, i+1)
		must(t, c.Flush())
		// The fresh tables, one merged table, the manifest and the key registry.
		if files := len(snapshot(t, c.store.index.dir())); files > mergeTables+3 {
			t.Fatalf("%d files after %d leases", files, i+1)
		}
	}
	wantAll(t, c, 0, leases)
}

func TestBatchLargerThanBadgersMemory(t *testing.T) {
	c := open(t, t.TempDir())
	const count = mergeBytes/inlineLimit + 1
	for i := range count {
		must(t, c.Put(keyOf(i), bytes.Repeat([]byte{byte(i)}, inlineLimit)))
	}
	must(t, c.Flush())
	for i := range count {
		if value, _ := c.Get(keyOf(i)); bytes.Count(value, []byte{byte(i)}) != inlineLimit {
			t.Fatalf("entry %d came back wrong", i)
		}
	}
}

func TestNewFolderIsLazyPrivateAndIgnored(t *testing.T) {
	dir := filepath.Join(t.TempDir(), ".ccaflow")
	c := open(t, dir)
	countHits(t, c, 0, 1)
	must(t, c.Close())
	if !missing(dir) {
		t.Error("a miss created the folder")
	}
	fill(t, dir, 0, 1)
	info, err := os.Stat(dir)
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 || snapshot(t, dir)[".gitignore"] != "*\n" {
		t.Errorf("mode %v, .gitignore %q", info.Mode(), snapshot(t, dir)[".gitignore"])
	}
}

func TestUnusableFoldersAreRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, rootPrefix+"2"), 0o700))
	file := filepath.Join(dir, "notes.txt")
	must(t, os.WriteFile(file, nil, 0o600))
	for path, want := range map[string]string{dir: "has format 2", file: "cannot use"} {
		if _, err := Open(path, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	dir := t.TempDir()
	fill(t, dir, 0, 10)
	c := open(t, dir)
	c.store.folder.freeSpace = func(string) (uint64, error) { return 1 << 20, nil }
	putRange(t, c, 10, 110)
	if err := c.Flush(); err == nil || !strings.Contains(err.Error(), "disk is full") {
		t.Errorf("got %v, want a full disk", err)
	}
	wantAll(t, c, 0, 110)
	c.store.folder.freeSpace = freeSpace
	must(t, c.Close())
	wantAll(t, open(t, dir), 0, 110)
}
