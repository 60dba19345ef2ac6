//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/ccaflow/ccaflow/runner"
)

func TestInterruptStopsTheRunAndKeepsItsWork(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.writeStudy()
	p.write("flow.yaml", strings.Replace(wholeStudy, "n_permutations: 60, save_null_loadings: true", "n_permutations: 1000000", 1))
	scratch := t.TempDir()
	cmd := p.command("run", "flow.yaml", "--out", "out", "--log-format", "json")
	cmd.Env = append(cmd.Env, "TMPDIR="+scratch)
	stderr, err := cmd.StderrPipe()
	p.check(err)
	p.check(cmd.Start())
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.Contains(lines.Text(), `"step":"test"`) {
			break
		}
	}
	p.check(cmd.Process.Signal(syscall.SIGINT))
	rest, _ := io.ReadAll(stderr)
	if code := exitCode(cmd.Wait()); code != exitInterrupted {
		t.Fatalf("exit code %d, want %d\n%s", code, exitInterrupted, rest)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("scratch files are left: %v", left)
	}

	p.write("flow.yaml", wholeStudy)
	if steps := p.run("out").Steps; steps["tuned"].Status != runner.Cached || steps["test"].Status != runner.Ran {
		t.Errorf("after the interrupt: %+v", steps)
	}
}
