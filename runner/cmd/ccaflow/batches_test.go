package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// writeBatches writes views that share only the effects of site and age. older is added to one sample's age.
func (p project) writeBatches(older float64) {
	const rows = 160
	random, ages := numeric.NewRand(1, "batches", 0), make([]float64, rows)
	p.writeCells("design.csv", rows, []string{"age", "site", "country", "sick"}, func(i, j int) any {
		if j > 0 {
			return []any{i % 4, fmt.Sprint("c", i%2), i/4%2 == 0}[j-1]
		}
		ages[i] = random.NormFloat64()
		if i == 0 {
			return ages[i] + older
		}
		return ages[i]
	})
	p.writeViews(rows, 6, func(i, j int) any { return ages[i] + 2*math.Sin(float64(i%4*j)) + random.NormFloat64() })
}

func (p project) batchFlow(op, steps string) {
	p.write("flow.yaml", `
version: 1
data: {study: {views: {a: a.csv, b: b.csv}, samples: design.csv, holdout: 0.3, blocks: none}}
steps:
  clean: {type: preprocess, ops: [`+op+`]}
  `+steps)
}

func TestTestsAllowForWhatCombatReads(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.writeBatches(0)
	const model = "model: {type: fit, input: clean, estimator: PLS}\n  "
	p.batchFlow("{combat: {batch: site, preserve: age, mean_only: true}}", model+`folds: {type: permtest, input: model, method: cv, n_permutations: 199}
  held: {type: permtest, input: model, method: holdout, n_permutations: 199}`)
	p.run("out")
	for _, step := range []string{"folds", "held"} {
		var got struct {
			PValues []float64 `json:"p_values"`
		}
		p.readJSON("out/"+step+"/result.json", &got)
		assert.Greater(t, got.PValues[0], 0.05, step)
	}

	transform := []string{"transform", "out/model/model.ccaflow", "--view", "a=a.csv", "--out", "new"}
	assert.Contains(t, p.refused(transform...), "site, age")
	p.ccaflow(append(transform, "--samples", "design.csv")...)

	p.batchFlow("{combat: site}", model+"test: {type: permtest, input: model, method: stepwise}")
	assert.Contains(t, p.refused("run", "flow.yaml"), "combat can leave a part")
}

func TestPreservedAndInteractingColumnsEnterTheKey(t *testing.T) {
	t.Parallel()
	for _, op := range []string{"{combat: {batch: site, preserve: age}}", "{regress_out: sick*age}"} {
		p := newProject(t)
		p.batchFlow(op, "model: {type: fit, input: clean, estimator: PLS}")
		p.writeBatches(0)
		p.run("out")
		before := p.rows("out/model/scores_a.csv")
		p.writeBatches(3)
		p.run("out")
		assert.NotEqual(t, before, p.rows("out/model/scores_a.csv"), op)
	}
}

func TestBadBatchesAreRefusedBeforeFitting(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.writeBatches(0)
	for op, want := range map[string]string{
		"{combat: {batch: site, preserve: country}}":  "is confounded with what is to be preserved",
		"{combat: {batch: site, preserve: sick}}":     `"sick" is preserved by combat`,
		"{combat: {batch: site, preserve: age*sick}}": `"sick" is preserved by combat`,
		"{regress_out: age*sick}":                     `"sick" is removed as a confound`,
		"{regress_out: age*sik}":                      `"sik"`,
		"tmm":                                         "tmm needs counts of 0 or more",
	} {
		p.batchFlow(op, "model: {type: fit, input: clean, estimator: DIABLO, outcome: sick}")
		assert.Contains(t, p.refused("validate", "flow.yaml"), want)
	}
}
