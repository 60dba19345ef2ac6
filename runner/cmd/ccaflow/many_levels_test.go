package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestATestOfTooManyConfoundsIsRefusedBeforeItIsBuilt(t *testing.T) {
	t.Parallel()
	const rows = 6000
	p, random := newProject(t), numeric.NewRand(1, "levels", 0)
	p.writeViews(rows, 2, func(_, _ int) any { return random.NormFloat64() })
	p.writeCells("design.csv", rows, []string{"plate"}, func(i, _ int) any { return fmt.Sprint("p", i%1500) })
	p.write("flow.yaml", `
version: 1
data: {study: {views: {a: a.csv, b: b.csv}, samples: design.csv, blocks: none}}
steps:
  clean: {type: preprocess, ops: [{regress_out: [plate]}]}
  model: {type: fit, input: clean, estimator: CCA}
  test: {type: permtest, input: model}`)
	assert.Contains(t, p.refused("run", "flow.yaml", "--memory", "150MiB"), "columns of confounds in 6000 rows")
}
