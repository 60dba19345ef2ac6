package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// longStress is for tests that depend on timing or on mounts.
func longStress(t *testing.T) stressed {
	if !*stress {
		t.Skip("make stress runs this")
	}
	return newStressed(t)
}

func permutations(n int) []string {
	return []string{"--set", "steps.test.save_null_loadings=false", "--set", fmt.Sprint("steps.test.n_permutations=", n)}
}

func TestStressInterruptStopsWithinASecond(t *testing.T) {
	s, random := longStress(t), numeric.NewRand(0, "interrupts", 0)
	for range 5 {
		cmd, output := s.start(permutations(1_000_000)...)
		time.Sleep(time.Duration((0.5 + 3*random.Float64()) * float64(time.Second)))
		sent := time.Now()
		s.check(cmd.Process.Signal(os.Interrupt))
		code, took := exitCode(cmd.Wait()), time.Since(sent)
		t.Logf("stopped in %v", took)
		if left := slices.Concat(s.scratchFiles(), s.processes()); code != exitInterrupted || took > time.Second || len(left) > 0 {
			t.Errorf("exit code %d after %v, leaving %v\n%s", code, took, left, output)
		}
	}
}

func TestStressKilledLongRunLosesSeconds(t *testing.T) {
	s := longStress(t)
	cmd := s.command(append([]string{"run", "flow.yaml"}, permutations(1_000_000)...)...)
	cmd.Env = append(cmd.Env, "TMPDIR="+s.scratch)
	stderr, err := cmd.StderrPipe()
	s.check(err)
	s.check(cmd.Start())
	start, progress, done := time.Now(), regexp.MustCompile(`(\d+)/\d+ fits`), 0
	for lines := bufio.NewScanner(stderr); done == 0 && lines.Scan(); {
		if match := progress.FindStringSubmatch(lines.Text()); match != nil {
			done = int(s.number(match[1]))
		}
	}
	s.check(cmd.Process.Kill())
	worked := time.Since(start)
	if err := cmd.Wait(); done == 0 {
		t.Fatalf("the run ended without reporting progress: %v", err)
	}

	// Asking for just the permutations that were done shows how many were lost.
	resumed := s.run("out", permutations(done)...).Steps["test"]
	lost := worked * time.Duration(resumed.FitsRun) / time.Duration(done)
	t.Logf("lost %d of %d fits, or %v of %v", resumed.FitsRun, done, lost, worked)
	if lost > 4*time.Second || resumed.FitsReused == 0 {
		t.Errorf("too much was lost: %+v", resumed)
	}
}

func TestStressFullAndReadOnlyDisks(t *testing.T) {
	s := longStress(t)
	s.run("seeded", "--set", "seed=1")
	s.check(os.Mkdir(s.path("disk"), 0o700))
	for _, disk := range []struct{ name, spoil, mend, message string }{
		{"full", "! cat /dev/zero >disk/filler 2>/dev/null", "rm disk/filler", "the disk is full"},
		{"read-only", "mount -o remount,bind,ro disk", "mount -o remount,bind,rw disk", "read-only file system"},
	} {
		cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "sh", "-exc", `
			mount -t tmpfs -o size=64m tmpfs disk
			cp -r full disk/cache
			`+disk.spoil+`
			ccaflow run flow.yaml --cache disk/cache --out $0-new --set seed=1 2>$0.log
			ccaflow run flow.yaml --cache disk/cache --out $0-old
			`+disk.mend+`
			ccaflow cache check --cache disk/cache
			ccaflow plan flow.yaml --cache disk/cache --exit-code`, disk.name)
		cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "TMPDIR="+s.scratch)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", disk.name, err, output)
		}
		if log := s.read(disk.name + ".log"); !strings.Contains(log, disk.message) {
			t.Errorf("%s: the log lacks %q:\n%s", disk.name, disk.message, log)
		}
		if differing := slices.Concat(s.differing("seeded", disk.name+"-new"), s.differing("clean", disk.name+"-old")); len(differing) > 0 {
			t.Errorf("%s: other %v", disk.name, differing)
		}
		var record runner.Record
		s.readJSON(disk.name+"-old/run.json", &record)
		for name, step := range record.Steps {
			if step.Status != runner.Cached {
				t.Errorf("%s: step %s was not served from the cache: %+v", disk.name, name, step)
			}
		}
	}
}
