package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// oneFactor writes views that share one factor. Each has a further one of its own, and an effect for each block.
func (p project) oneFactor(blocks []int, own, blockEffect float64) {
	random := numeric.NewRand(1, "one factor", 0)
	samples, views := [][]string{{"id", "block"}}, [2][][]string{}
	for v := range views {
		views[v] = [][]string{{"id", "f1", "f2", "f3", "f4"}}
	}
	for block, size := range blocks {
		var effects [2][4]float64
		for at := range 8 {
			effects[at/4][at%4] = blockEffect * random.NormFloat64()
		}
		for range size {
			id, shared := fmt.Sprint("s", len(samples)), random.NormFloat64()
			samples = append(samples, []string{id, fmt.Sprint("b", block)})
			for v := range views {
				row, private := []string{id}, own*random.NormFloat64()
				for j, signal := range []float64{shared, shared + private, private, 0} {
					row = append(row, fmt.Sprint(signal+effects[v][j]+random.NormFloat64()))
				}
				views[v] = append(views[v], row)
			}
		}
	}
	p.writeRows("a.csv", views[0])
	p.writeRows("b.csv", views[1])
	p.writeRows("samples.csv", samples)
}

func (p project) stepwise(data, model string) stepResult {
	p.write("flow.yaml", fmt.Sprintf(`version: 1
data: {study: {views: {a: a.csv, b: b.csv}, samples: samples.csv, %s}}
steps:
  model: {type: fit, estimator: %s}
  test: {type: permtest, input: model, method: stepwise, n_permutations: 99, features: false}`, data, model))
	p.run("out")
	return p.result("test")
}

func TestAFactorsLeftoverIsNoSecondDimension(t *testing.T) {
	t.Parallel()
	for name, study := range map[string]struct {
		own, blockEffect float64
		data, model      string
	}{
		"correlated features": {2, 0, "", "PLS, params: {latent_dimensions: 2}"},
		"sparse":              {0, 0, "", "SpanCCA, params: {latent_dimensions: 2, span: 1}"},
		"site effects":        {0, 1, "blocks: block", "CCA, params: {latent_dimensions: 2}"},
	} {
		p := newProject(t)
		p.oneFactor([]int{1000, 1000, 1000, 1000}, study.own, study.blockEffect)
		// Of four noise features a side, 4,000 rows give about 2·√(4/4000) = 0.06.
		if r := p.stepwise(study.data, study.model); r.Correlations[1] > 0.08 || r.PValues[1] < 0.05 {
			t.Errorf("%s: the correlations are %v, and the p-values %v", name, r.Correlations, r.PValues)
		}
	}
}

func TestLateDimensionsWithFewPairsAreWarnedOf(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.oneFactor([]int{2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1}, 0, 0)
	r := p.stepwise("blocks: block", "CCA, params: {latent_dimensions: 4}")
	for _, want := range []string{"dimension 2 has only 8 different changes of sign", "dimension 4 could not be tested"} {
		if !strings.Contains(strings.Join(r.Warnings, "\n"), want) || r.PValues[3] != 1 {
			t.Errorf("want %q and a last p-value of 1; got %q and %v", want, r.Warnings, r.PValues)
		}
	}
}
