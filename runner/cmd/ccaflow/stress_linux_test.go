package main

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

var stress = flag.Bool("stress", false, "run the stress tests at full length")

func rounds() int {
	if *stress {
		return 200
	}
	return 8
}

// stressed is a project with the clean results of its study in the folder clean.
type stressed struct {
	project
	scratch  string
	duration time.Duration
}

func newStressed(t *testing.T) stressed {
	s := stressed{project: newProject(t), scratch: t.TempDir()}
	s.writeStudy()
	s.write("flow.yaml", wholeStudy+"  summary: {type: report}\n")
	start := time.Now()
	s.run("clean", "--cache", "full")
	s.duration = time.Since(start)
	return s
}

func (s stressed) start(args ...string) (*exec.Cmd, *bytes.Buffer) {
	cmd, output := s.command(append([]string{"run", "flow.yaml"}, args...)...), &bytes.Buffer{}
	cmd.Env, cmd.Stderr = append(cmd.Env, "TMPDIR="+s.scratch), output
	s.check(cmd.Start())
	return cmd, output
}

// mustMatch runs to the end, and returns the log.
func (s stressed) mustMatch(after, out, cache string) string {
	s.Helper()
	cmd, output := s.start("--out", out, "--cache", cache)
	if err := cmd.Wait(); err != nil || s.differing("clean", out) != nil {
		s.Fatalf("after %s: %v, and other %v\n%s", after, err, s.differing("clean", out), output)
	}
	return output.String()
}

func childrenOf(pid int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			children = append(children, child)
		}
	}
	return children
}

// leftovers lists the scratch files, and the processes that were told of them.
func (s stressed) leftovers() []string {
	left, _ := filepath.Glob(s.scratch + "/*")
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("TMPDIR="+s.scratch)) {
			left = append(left, path)
		}
	}
	return left
}

func TestStressKills(t *testing.T) {
	s, random := newStressed(t), numeric.NewRand(0, "kills", 0)
	landed := 0
	for round := 0; landed < rounds(); round++ {
		if round > 20*rounds() {
			t.Fatalf("only %d of %d kills met a live process", landed, round)
		}
		s.check(os.RemoveAll(s.path("cache")))
		s.check(os.RemoveAll(s.path("out")))
		cmd, _ := s.start("--out", "out", "--cache", "cache")
		time.Sleep(time.Duration(random.Float64() * float64(s.duration)))
		victims := []int{cmd.Process.Pid}
		if landed%2 == 1 {
			victims = childrenOf(cmd.Process.Pid)
		}
		for _, pid := range victims {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		if err := cmd.Wait(); len(victims) > 0 && (err != nil || landed%2 == 1) {
			landed++
			s.mustMatch(fmt.Sprint("kill ", landed), "out", "cache")
		}
	}
	// A run that fits something sweeps up after the killed ones.
	s.mustMatch("all kills", "out", "last")
	s.await("the end of "+fmt.Sprint(s.leftovers()), func() bool { return s.leftovers() == nil })
}

func TestStressDamage(t *testing.T) {
	s, random := newStressed(t), numeric.NewRand(0, "damage", 0)
	files := s.tree("full")
	maps.DeleteFunc(files, func(_, content string) bool { return content == "" })
	names := slices.Sorted(maps.Keys(files))
	for range rounds() {
		s.check(os.RemoveAll(s.path("cache")))
		s.check(os.RemoveAll(s.path("out")))
		s.check(os.CopyFS(s.path("cache"), os.DirFS(s.path("full"))))
		name := names[random.IntN(len(names))]
		path, content := s.path("cache/"+name), []byte(files[name])
		at, how := random.IntN(len(content)), []string{"flipping", "cutting", "deleting"}[random.IntN(3)]
		switch content[at] ^= 1 << random.IntN(8); how {
		case "flipping":
			s.check(os.WriteFile(path, content, 0o600))
		case "cutting":
			s.check(os.Truncate(path, int64(at)))
		default:
			s.check(os.Remove(path))
		}
		s.mustMatch(fmt.Sprintf("%s %s at %d", how, name, at), "out", "cache")
	}
}

func TestStressEightRunsShareACache(t *testing.T) {
	s := newStressed(t)
	var runs sync.WaitGroup
	for i := range 8 {
		cmd, output := s.start("--out", fmt.Sprint("out", i), "--cache", "cache")
		runs.Go(func() {
			if err := cmd.Wait(); err != nil || strings.Contains(output.String(), "cannot") {
				t.Errorf("run %d: %v\n%s", i, err, output)
			}
		})
	}
	runs.Wait()
	for i := range 8 {
		if differing := s.differing("clean", fmt.Sprint("out", i)); differing != nil {
			t.Errorf("run %d has other %v", i, differing)
		}
	}
	s.ccaflow("cache", "check", "--cache", "cache")
	s.ccaflow("plan", "flow.yaml", "--cache", "cache", "--exit-code")
}

func TestStressTwoRunsShareAResultsFolder(t *testing.T) {
	s := newStressed(t)
	s.run("seeded", "--set", "seed=1")
	for range max(1, rounds()/20) {
		first, _ := s.start("--out", "out", "--no-cache")
		second, _ := s.start("--out", "out", "--no-cache", "--set", "seed=1")
		s.check(first.Wait())
		s.check(second.Wait())
		if s.differing("out", "clean") != nil && s.differing("out", "seeded") != nil {
			t.Fatal("the folder mixes two runs")
		}
	}
}

// The rest depend on timing or on mounts, and so are for make stress alone.
func longStress(t *testing.T) stressed {
	if !*stress {
		t.Skip("make stress runs this")
	}
	return newStressed(t)
}

func TestStressLongRunsStopAtOnceAndKeepTheirWork(t *testing.T) {
	s := longStress(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		flags := []string{"--cache", signal.String(), "--set", "test.save_null_loadings=false", "--set"}
		cmd, _ := s.start(append(flags, "test.n_permutations=1000000")...)
		time.Sleep(4 * time.Second)
		sent := time.Now()
		s.check(cmd.Process.Signal(signal))
		if _ = cmd.Wait(); time.Since(sent) > time.Second {
			t.Errorf("%v took %v", signal, time.Since(sent))
		}
		if test := s.run("out", append(flags, "test.n_permutations=1000")...).Steps["test"]; test.FitsReused < 900 {
			t.Errorf("after %v, the first permutations gave %+v", signal, test)
		}
	}
}

func TestStressFullAndReadOnlyDisks(t *testing.T) {
	s := longStress(t)
	s.check(os.Mkdir(s.path("disk"), fs.ModePerm))
	for message, spoil := range map[string]string{
		"the disk is full":      "cat /dev/zero >disk/filler",
		"read-only file system": "mount -o remount,ro,bind disk",
	} {
		cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "sh", "-ec", `
			mount -t tmpfs -o size=64m tmpfs disk; cp -r full disk/cache; `+spoil+` || true
			ccaflow run flow.yaml --cache disk/cache --out other --set seed=1
			ccaflow plan flow.yaml --cache disk/cache --exit-code`)
		cmd.Dir = s.dir
		if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), message) {
			t.Errorf("%s: %v\n%s", message, err, output)
		}
	}
}
