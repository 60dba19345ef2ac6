package main

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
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
	// t.TempDir may be too long a path for sockets, which would then go elsewhere.
	scratch, err := os.MkdirTemp("", "stress") //nolint:usetesting // See above.
	s := stressed{project: newProject(t), scratch: scratch}
	s.check(err)
	t.Cleanup(func() { s.check(os.RemoveAll(scratch)) })
	s.writeStudy()
	s.write("flow.yaml", wholeStudy+"  summary: {type: report}\n")
	s.run("clean", "--cache", "full")
	start := time.Now()
	s.mustMatch("nothing", "timed", "timed-cache")
	s.duration = time.Since(start)
	return s
}

func (s stressed) start(args ...string) (*exec.Cmd, *bytes.Buffer) {
	cmd, output := s.command(append([]string{"run", "flow.yaml"}, args...)...), &bytes.Buffer{}
	cmd.Env, cmd.Stderr = append(cmd.Env, "TMPDIR="+s.scratch), output
	s.check(cmd.Start())
	return cmd, output
}

// mustMatch runs to the end, and expects the clean results.
func (s stressed) mustMatch(after, out, cache string) {
	s.Helper()
	cmd, output := s.start("--out", out, "--cache", cache)
	if err := cmd.Wait(); err != nil || s.differing("clean", out) != nil {
		s.Fatalf("after %s: %v, and other %v\n%s", after, err, s.differing("clean", out), output)
	}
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

func (s stressed) scratchFiles() []string {
	files, _ := filepath.Glob(s.scratch + "/*")
	return files
}

// processes lists the runner and plugins that this test started.
func (s stressed) processes() (left []string) {
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte("TMPDIR="+s.scratch)) {
			left = append(left, path)
		}
	}
	return left
}

// killPlugin kills one of a runner's children, and reports whether there was one.
func killPlugin(runner int) bool {
	for _, pid := range childrenOf(runner) {
		// The handle pins the process, so a pid that was reused since is not hit.
		plugin, _ := os.FindProcess(pid)
		killed := slices.Contains(childrenOf(runner), pid) && plugin.Kill() == nil
		if _ = plugin.Release(); killed {
			return true
		}
	}
	return false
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
		cmd, output := s.start("--out", "out", "--cache", "cache")
		delay := time.Duration(random.Float64() * float64(s.duration))
		time.Sleep(delay)
		what := fmt.Sprintf("kill %d, at %v", landed, delay)
		if landed%2 == 0 {
			s.check(cmd.Process.Kill())
			if code := exitCode(cmd.Wait()); code == 0 {
				continue
			} else if code != -1 {
				t.Fatalf("the run failed before %s:\n%s", what, output)
			}
		} else {
			killed := killPlugin(cmd.Process.Pid)
			if err := cmd.Wait(); err != nil || s.differing("clean", "out") != nil {
				t.Fatalf("the run did not outlive its plugin's %s: %v, and other %v\n%s", what, err, s.differing("clean", "out"), output)
			}
			if !killed {
				continue
			}
		}
		landed++
		s.mustMatch(what, "out", "cache")
	}

	// A run that fits something sweeps up. It spares unclaimed folders for an hour.
	s.await("the plugins to end", func() bool { return s.processes() == nil })
	for _, folder := range s.scratchFiles() {
		s.check(os.Chtimes(folder, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	s.mustMatch("all kills", "out", "last")
	if left := slices.Concat(s.scratchFiles(), s.processes()); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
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
		what := fmt.Sprintf("%s %s at %d", how, name, at)
		s.mustMatch(what, "out", "cache")
		if err := s.command("plan", "flow.yaml", "--cache", "cache", "--exit-code").Run(); err != nil {
			t.Fatalf("after %s, a run did not mend the cache: %v", what, err)
		}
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
	if s.differing("clean", "seeded") == nil {
		t.Fatal("the seed changes no file, so a mixture would not show")
	}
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
