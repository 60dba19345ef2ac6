package main

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkMatrixMemory reports the peak memory of a few and of many recipes, each of which makes a view of about 3 MB.
func BenchmarkMatrixMemory(b *testing.B) {
	for _, variants := range []int{4, 40} {
		b.Run(strconv.Itoa(variants), func(b *testing.B) {
			p := newProject(b)
			p.simulate(4000, 120, 5)
			var counts []string
			for i := range variants {
				counts = append(counts, strconv.Itoa(119-i))
			}
			p.write("flow.yaml", fmt.Sprintf(`version: 1
data: {study: {views: {a: a.csv, b: b.csv}}}
steps:
  clean: {type: preprocess, ops: [top_variance: {views: a}], matrix: {ops.0.top_variance.count: [%s]}}
  model: {type: fit, input: clean, estimator: rCCA}`, strings.Join(counts, ", ")))
			for b.Loop() {
				cmd := p.command("run", "flow.yaml", "--jobs", "1", "--no-cache")
				p.check(cmd.Run())
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
			}
		})
	}
}
