package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

var wdbcViews = []string{"mean", "error", "worst"}

// wdbcFlow writes a workflow on the three views in one folder of the example data.
func (p project) wdbcFlow(folder, keys, steps string) {
	for _, view := range wdbcViews {
		p.write(view+".csv", p.read(dataDir+"/"+folder+"/"+view+".csv"))
	}
	p.write("design.csv", p.read(dataDir+"/wdbc/design.csv"))
	p.write("flow.yaml", `
version: 1
data:
  study: {views: {mean: mean.csv, error: error.csv, worst: worst.csv}, samples: design.csv, `+keys+`}
steps:
  clean: {type: preprocess, ops: [standardize]}
  `+steps)
}

// The figures are from an independent calculation in NumPy.
func TestOuterJoinAgainstNumPy(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.wdbcFlow("wdbc-absent", "join: outer", "model: {type: fit, input: clean, estimator: MCCA, params: {latent_dimensions: 2, c: 0.1}}")
	p.run("out")
	var got struct {
		Samples      int            `json:"n_samples"`
		Correlations []float64      `json:"correlations"`
		Pairs        []results.Pair `json:"pairwise_correlations"`
	}
	p.readJSON("out/model/result.json", &got)
	assert.Equal(t, 564, got.Samples)
	assert.InDeltaSlice(t, []float64{0.907443, 0.813295}, got.Correlations, 1e-6)
	for i, want := range [][]float64{{0.859602, 0.806696}, {0.971688, 0.877755}, {0.89104, 0.755434}} {
		assert.InDeltaSlice(t, want, got.Pairs[i].Correlations, 1e-6)
	}
	first, _ := p.table("mean.csv")
	second, _ := p.table("error.csv")
	assert.Len(t, slices.DeleteFunc(first, func(id string) bool { return !slices.Contains(second, id) }), got.Pairs[0].Samples)
}

func TestOnlyMeasuredViewsHaveScores(t *testing.T) {
	t.Parallel()
	for _, estimator := range []string{"MCCA", "PMDCCA", "GAMCCA"} {
		p := newProject(t)
		p.wdbcFlow("wdbc-absent", "join: outer", "model: {type: fit, input: clean, estimator: "+estimator+", outcome: diagnosis, cv: 3}")
		p.run("out")
		files := []string{"out/model/model.ccaflow", "--view", "mean=mean.csv", "--view", "error=error.csv", "--view", "worst=worst.csv", "--join", "outer"}
		p.ccaflow(slices.Concat([]string{"transform"}, files, []string{"--out", "new"})...)
		for _, view := range wdbcViews {
			measured, _ := p.table(view + ".csv")
			for _, name := range []string{"out/model/scores_", "out/model/cv_scores_"} {
				scored, _ := p.table(name + view + ".csv")
				assert.ElementsMatch(t, measured, scored, name+view)
			}
			assert.InDeltaSlice(t, p.column("out/model/scores_"+view+".csv", "dim1"), p.column("new/scores_"+view+".csv", "dim1"), 1e-8, estimator)
		}
		assert.Len(t, p.rows("out/model/cv_predictions.csv"), 1+564)
	}
}

func TestOuterJoinOfCompleteSamplesIsStrict(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, join := range []string{"strict", "outer"} {
		p.wdbcFlow("wdbc", "join: "+join, `model: {type: fit, input: clean, estimator: MCCA, cv: 3}
  test: {type: permtest, input: model, n_permutations: 20}
  summary: {type: report}`)
		p.run(join, "--no-cache")
	}
	assert.Empty(t, p.differing("strict", "outer"))
}

// Samples that lack c differ from the others in a and in b. That is no link among samples that have the same views.
func TestShufflesStayAmongSamplesWithTheSameViews(t *testing.T) {
	t.Parallel()
	const rows = 120
	p, random := newProject(t), numeric.NewRand(1, "patterns", 0)
	p.writeViews(rows, 3, func(i, _ int) any { return 3*float64(i%2) + random.NormFloat64() })
	p.writeCells("c.csv", rows, []string{"c0", "c1", "c2"}, func(i, _ int) any { return []any{random.NormFloat64(), "NA"}[i%2] })
	p.write("flow.yaml", `
version: 1
data: {study: {views: {a: a.csv, b: b.csv, c: c.csv}, join: outer, blocks: none}}
steps:
  model: {type: fit, estimator: MCCA}
  test: {type: permtest, input: model, n_permutations: 99}`)
	p.run("out")
	var got struct {
		PValues []float64      `json:"p_values"`
		Pairs   []results.Pair `json:"pairwise_correlations"`
	}
	p.readJSON("out/test/result.json", &got)
	assert.Greater(t, got.Pairs[0].Correlations[0], 0.7)
	assert.Greater(t, got.PValues[0], 0.05)

	p.write("flow.yaml", strings.Replace(p.read("flow.yaml"), "n_permutations: 99", "method: stepwise", 1))
	assert.Contains(t, p.refused("run", "flow.yaml"), "some samples lack a view")
}

func TestInitKeepsIncompleteSamplesIfTheyAreMany(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.wdbcFlow("wdbc-absent", "", "")
	assert.Contains(t, p.ccaflow("init", "mean.csv", "error.csv"), "join: outer")
	p.wdbcFlow("wdbc", "", "")
	p.writeRows("error.csv", p.rows("error.csv")[:540])
	assert.Contains(t, p.ccaflow("init", "mean.csv", "error.csv"), "join: inner")
}

func TestOneViewWithAnOutcome(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.wdbcFlow("wdbc", "", "")
	flow := func(model string) {
		p.write("flow.yaml", fmt.Sprintf(`
version: 1
data: {study: {views: {mean: mean.csv}, samples: design.csv}}
steps:
  clean: {type: preprocess, ops: [standardize]}
  model: {input: clean, outcome: diagnosis, %s}
  test: {type: permtest, input: model, n_permutations: 20}
  summary: {type: report}`, model))
	}
	flow("type: search, estimator: DIABLO, param_grid: {keep: [2, 5]}, outer_cv: 3")
	assert.NotContains(t, p.ccaflow("run", "flow.yaml", "--out", "out"), "correlation")
	var got struct {
		PValue  float64   `json:"outcome_p_value"`
		PValues []float64 `json:"p_values"`
	}
	p.readJSON("out/test/result.json", &got)
	assert.InDelta(t, 1.0/21, got.PValue, 1e-12)
	assert.Nil(t, got.PValues)
	require.Contains(t, p.read("out/summary/report.html"), "We related “mean” (10 features) and the outcome diagnosis")
	p.ccaflow("predict", "out/model/model.ccaflow", "--view", "mean=mean.csv", "--out", "new")
	assert.Len(t, p.rows("new/predictions.csv"), 1+569)

	flow("type: fit, estimator: MCCA")
	assert.Contains(t, p.refused("run", "flow.yaml"), "use DIABLO with an outcome")
}
