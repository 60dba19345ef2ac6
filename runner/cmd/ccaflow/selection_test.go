package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/floats"
)

func TestLaterDimensionsCountOnlyTheirOwnFeatures(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.simulate(60, 30, 20)
	p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv}}}
steps:
  model: {type: fit, estimator: SpanCCA, params: {latent_dimensions: 3, span: 5}}
  stability: {type: bootstrap, input: model, n_resamples: 20}`)
	p.run("out")
	var got struct {
		Kept map[string][]int `json:"n_nonzero"`
	}
	p.readJSON("out/model/result.json", &got)
	assert.Equal(t, map[string][]int{"a": {5, 5, 5}, "b": {5, 5, 5}}, got.Kept)
	assert.Equal(t, 5, floats.Count(func(w float64) bool { return w != 0 }, p.column("out/model/selected_a.csv", "dim3")))
	assert.InDelta(t, 5, floats.Sum(p.column("out/stability/selection_frequency_a.csv", "dim3")), 1e-9)
}

func TestAProcessorWithoutFMADrawsTheSameCandidates(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.simulate(30, 3, 3)
	p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv}}}
steps:
  model: {type: search, estimator: rCCA, method: random, n_iter: 100, param_distributions: {c: {loguniform: [0.0001, 1]}}, cv: 2}`)
	p.run("with")
	without := p.command("run", "flow.yaml", "--out", "without")
	without.Env = append(without.Env, "GODEBUG=cpu.fma=off")
	p.check(without.Run())
	assert.Contains(t, p.ccaflow("diff", "with", "without"), "agree")
}
