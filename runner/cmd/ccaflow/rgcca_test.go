package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDesignsAreSearchedCheckedAndReported(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.families("", `
  model: {type: search, estimator: RGCCA, param_grid: {design: [[[a, b, 0.5]], [[0, 0.5], [0.5, 0]]], tau__a: [auto, 0.5]}}
  summary: {type: report}`)
	p.run("out")
	page := p.read("out/summary/report.html")
	require.Contains(t, page, "The design linked a with b (weight 0.5).")
	require.Contains(t, page, "scheme was factorial")

	for change, want := range map[string]string{
		"params={design: [[a, c]]}": `design names the unknown view "c"`,
		"params={tau: automatic}":   "tau must be a number or auto",
		"params={sparsity: 0.5}":    "sparsity is 0.5 for view a, so its tau must be 1, not auto",
	} {
		_, log, _ := p.attempt("validate", "flow.yaml", "--set", "steps.model."+change)
		require.Contains(t, log, want)
	}
}
