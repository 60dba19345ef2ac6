//go:build integration

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var repositoryDir = filepath.Dir(workflowsDir)

func TestIntegrationGitHubExample(t *testing.T) {
	_, section, _ := strings.Cut(newProject(t).read(filepath.Join(repositoryDir, "docs/ci.md")), "## GitHub Actions")
	_, example, _ := strings.Cut(section, "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if save := strings.Index(example, "actions/cache/save@"); save < 0 || save > strings.Index(example, "ccaflow diff") {
		t.Error("a failing diff would leave the cache unsaved")
	}
	lint := func(workflow string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), "actionlint", "-")
		cmd.Stdin = strings.NewReader(workflow)
		return cmd.CombinedOutput()
	}
	if output, err := lint(example); err != nil {
		t.Fatalf("actionlint: %v\n%s", err, output)
	}
	if _, err := lint(strings.Replace(example, "github.run_id", "github.run_name", 1)); err == nil {
		t.Error("actionlint accepts a misspelt example")
	}
}

func TestIntegrationRebuildingRefitsNothing(t *testing.T) {
	p := newProject(t)
	p.writeStudy()
	p.write("flow.yaml", everyStepType)
	for _, clone := range []string{"first", "second"} {
		for _, dir := range []string{"cache", "internal", "plugins", "runner", "sdk"} {
			p.check(os.CopyFS(p.path(filepath.Join(clone, dir)), os.DirFS(filepath.Join(repositoryDir, dir))))
		}
		for _, file := range []string{"Makefile", "go.mod", "go.sum", "source.go"} {
			p.write(filepath.Join(clone, file), p.read(filepath.Join(repositoryDir, file)))
		}
	}
	for _, clone := range []string{"first", "second"} {
		build := exec.CommandContext(t.Context(), "make", "-C", p.path(clone), "build")
		build.Env = append(os.Environ(), "GOFLAGS=") // Only the Makefile's flags may make the builds equal.
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("make build: %v\n%s", err, output)
		}
		if ran := stepsRun(p.runWith(p.path(clone + "/bin/ccaflow"))); (ran == "") != (clone == "second") {
			t.Errorf("the %s build ran the steps %q", clone, ran)
		}
	}
}
