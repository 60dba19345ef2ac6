//go:build unix

package cache

import (
	"bufio"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	batchSize = 100
	nobody    = 65534
)

// child returns a command that runs TestChild in a process of its own.
func child(t *testing.T, role, dir string, from, to int) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChild$", role, dir, strconv.Itoa(from), strconv.Itoa(to))
	cmd.Env = append(os.Environ(), "CCAFLOW_CACHE_CHILD=1")
	return cmd
}

func TestChild(t *testing.T) {
	if os.Getenv("CCAFLOW_CACHE_CHILD") == "" {
		t.Skip("runs only as another test's child")
	}
	role, dir := os.Args[2], os.Args[3]
	var from, to int
	_, err := fmt.Sscan(os.Args[4]+" "+os.Args[5], &from, &to)
	must(t, err)
	switch role {
	case "write":
		c := open(t, dir)
		for i := from; i < to; i += batchSize {
			putRange(t, c, i, i+batchSize)
			must(t, c.Flush())
			fmt.Println(i + batchSize)
			wantAll(t, c, i, i+batchSize)
		}
	case "unprivileged":
		if os.Getuid() == 0 { // root ignores permissions
			must(t, syscall.Setuid(nobody))
		}
		c, err := Open(dir, Options{Warn: func(message string) { fmt.Println("warning:", message) }})
		must(t, err)
		fmt.Println("hits:", countHits(t, c, from, to))
		putRange(t, c, to, to+1)
		fmt.Println("close:", c.Close())
	}
}

func TestProcessesShareACache(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "new")
	const writers, each = 4, 5 * batchSize
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if output, err := child(t, "write", dir, i*each, (i+1)*each).CombinedOutput(); err != nil {
				t.Errorf("writer %d: %v\n%s", i, err, output)
			}
		})
	}
	group.Wait()
	wantAll(t, open(t, dir), 0, writers*each)
}

func TestBusyReadersDoNotStarveAWriter(t *testing.T) {
	dir := t.TempDir()
	fill(t, dir, 0, 1)
	var group sync.WaitGroup
	for range 3 {
		c := open(t, dir)
		wantAll(t, c, 0, 1)
		group.Go(func() {
			for found := false; !found && !t.Failed(); time.Sleep(time.Millisecond) {
				_, found = c.Get(keyOf(1))
			}
		})
		time.Sleep(readLeaseTime / 3) // so that some reader always holds a lease
	}
	fill(t, dir, 1, 2) // a starved writer warns, which fails the test
	group.Wait()
}

func TestKilledWriterLosesNothingFlushed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	random := seeded(1)
	flushed := 0
	for range 15 {
		cmd := child(t, "write", dir, flushed, 1<<30)
		stdout, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		delay := time.Duration(random.Intn(40_000)) * time.Microsecond
		kill := sync.OnceFunc(func() { time.AfterFunc(delay, func() { _ = cmd.Process.Kill() }) })
		for lines := bufio.NewScanner(stdout); lines.Scan(); kill() {
			flushed, err = strconv.Atoi(lines.Text())
			must(t, err)
		}
		if err := cmd.Wait(); cmd.ProcessState.Exited() {
			t.Fatalf("the writer ended by itself: %v", err)
		}
		c := open(t, dir)
		wantAll(t, c, 0, flushed)
		countHits(t, c, flushed, flushed+batchSize)
		must(t, c.Close())
	}
	fill(t, dir, -1, 0)
	if left, _ := os.ReadDir(open(t, dir).store.folder.path("tmp")); len(left) > 0 {
		t.Errorf("temporary files remain: %v", left)
	}
}

func TestPermissionErrorsDestroyNothing(t *testing.T) {
	for name, test := range map[string]struct {
		suffix string      // of the paths to restrict
		remove fs.FileMode // from their modes
		want   string
	}{
		"read-only cache":     {"", 0o222, "hits: 10\nclose: cannot save"},
		"read-only index":     {"index", 0o222, "hits: 10\nclose: cannot save"},
		"unreadable table":    {".sst", 0o777, "warning: cannot read"},
		"unreadable manifest": {"MANIFEST", 0o777, "warning: cannot read"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.Chmod(filepath.Dir(dir), 0o755))
			fill(t, dir, 0, 10)
			index := open(t, dir).store.index.dir()
			before := snapshot(t, index)
			setModes := func(remove fs.FileMode) {
				must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
					if err == nil && os.Getuid() == 0 {
						err = os.Chown(path, nobody, nobody)
					}
					if err == nil && strings.HasSuffix(path, test.suffix) {
						err = os.Chmod(path, 0o700&^remove)
					}
					return err
				}))
			}
			setModes(test.remove)
			output, err := child(t, "unprivileged", dir, 0, 10).CombinedOutput()
			setModes(0)
			if text := string(output); err != nil || !strings.HasPrefix(text, test.want) || !strings.Contains(text, "permission denied") {
				t.Errorf("got %v and\n%s\nwant %q and the cause", err, output, test.want)
			}
			if !maps.Equal(before, snapshot(t, index)) {
				t.Error("the index was changed")
			}
		})
	}
}
