package main

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUlimitBoundsTheMemory(t *testing.T) {
	p := newProject(t)
	p.simulate(40, 30, 30)
	p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv}}}
steps:
  model: {type: fit, estimator: rCCA}
  test: {type: permtest, input: model, n_permutations: 2000000, save_null_loadings: true}`)
	limited := func(arguments string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -v 4194304 && exec ccaflow "+arguments)
		cmd.Dir = p.dir
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	_, err := limited("--help")
	if err != nil {
		t.Skip("the program cannot start in this address space, as with the race detector")
	}
	output, err := limited("run flow.yaml")
	require.Error(t, err)
	require.Regexp(t, `step "test": it needs about .*, but this machine or job has [1-3]\.\d GiB`, output)
}

// BenchmarkLongTestMemory reports the runner's peak memory in a short and a long test of 40 rows, with an empty cache.
func BenchmarkLongTestMemory(b *testing.B) {
	for _, method := range []string{"simple", "holdout", "cv"} {
		for _, permutations := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(method, "/", permutations), func(b *testing.B) {
				p := newProject(b)
				p.simulate(40, 3, 3)
				p.write("flow.yaml", fmt.Sprintf(`version: 1
data: {study: {views: {a: a.csv, b: b.csv}, holdout: {fraction: 0.4}}}
steps:
  model: {type: fit, estimator: rCCA, cv: 2}
  test: {type: permtest, input: model, method: %s, n_permutations: %d, features: false}`, method, permutations))
				for b.Loop() {
					cmd := p.command("run", "flow.yaml", "--jobs", "1", "--cache", b.TempDir())
					p.check(cmd.Run())
					b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
				}
			})
		}
	}
}
