package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// PLS goes by covariances and PMDCCA by rows. Without a penalty, their first dimensions are the same.
func TestSharesOfCovarianceAreThoseOfTheSquaredSingularValues(t *testing.T) {
	t.Parallel()
	for _, width := range []int{6, 70} {
		p := newProject(t)
		p.simulate(30, width, width+1)
		p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv}}}
steps:
  pls: {type: fit, estimator: PLS, params: {latent_dimensions: 3}}
  pmd: {type: fit, estimator: PMDCCA, params: {tau: 1, tol: 1e-12}}
  stability: {type: bootstrap, input: pls, n_resamples: 10}
  summary: {type: report, input: stability}`)
		p.run("out", "--no-cache")
		centred := func(name string) *mat.Dense {
			_, rows := p.table(name)
			x := mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
			return numeric.Centered(x, numeric.Means(x))
		}
		_, want, _ := thinSVD(matrixProduct(centred("a.csv").T(), centred("b.csv")))
		floats.Mul(want, want)
		floats.Scale(1/floats.Sum(want), want)
		for step, dimensions := range map[string]int{"pls": 3, "pmd": 1} {
			var result struct {
				Shares []float64 `json:"covariance_share"`
			}
			p.readJSON("out/"+step+"/result.json", &result)
			p.agree(step, result.Shares, want[:dimensions])
		}
		assert.Contains(t, p.read("out/summary/summary.md"), fmt.Sprintf("| %.0f%% |", 100*want[0]))
		assert.Len(t, p.column("out/stability/bootstrap_ratios_a.csv", "dim3"), width)
		assert.Contains(t, p.read("out/summary/figures/pls_bootstrap_ratios_a_dim1.svg"), "<svg")
	}
}

func TestTheSameRowsGetTheSameIntervalsByEveryWay(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.simulate(80, 8, 6)
	design := [][]string{{"id", "y", "pair"}}
	for row, y := range p.column("b.csv", "f0") {
		design = append(design, []string{fmt.Sprint("s", row), fmt.Sprint(y), fmt.Sprint("p", row/2)})
	}
	p.writeRows("design.csv", design)
	rows := p.rows("a.csv")
	p.writeRows("old.csv", rows[:41])
	p.writeRows("new.csv", slices.Concat(rows[:1], rows[41:]))
	var found [][]float64
	for _, blocks := range []string{"none", "pair"} {
		p.write("flow.yaml", `version: 1
data:
  study: {views: {a: old.csv}, samples: design.csv, blocks: `+blocks+`, holdout: {views: {a: new.csv}, samples: design.csv}}
  later: {views: {a: new.csv}, samples: design.csv}
steps:
  model: {type: fit, input: study, estimator: DIABLO, outcome: y}
  again: {type: evaluate, input: model, data: later, n_permutations: 3}
  summary: {type: report}`)
		p.run("out") // The second run has the first one's cache.
		var result struct {
			Holdout struct{ Intervals map[string][]float64 } `json:"holdout_metrics"`
			Metrics struct{ Intervals map[string][]float64 }
		}
		p.readJSON("out/model/result.json", &result)
		p.readJSON("out/again/result.json", &result)
		ends := result.Holdout.Intervals["q2"]
		require.Len(t, ends, 2)
		p.agree("evaluate", result.Metrics.Intervals["q2"], ends)
		words := fmt.Sprintf("95%% CI %.3f to %.3f", ends[0], ends[1])
		output, err := p.command("predict", "out/model/model.ccaflow", "--view", "a=new.csv", "--samples", "design.csv", "--out", "predicted").CombinedOutput()
		require.NoError(t, err, string(output))
		assert.Contains(t, string(output), words)
		assert.Contains(t, p.read("out/summary/summary.md"), words)
		found = append(found, ends)
	}
	assert.NotEqual(t, found[0], found[1], "the blocks changed nothing")
}

func TestTreesAndKernelsShowASquare(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.simulate(200, 9, 1)
	squares := [][]string{{"id", "square"}}
	for row, v := range p.column("a.csv", "f7") {
		squares = append(squares, []string{fmt.Sprint("s", row), fmt.Sprint(v * v)})
	}
	p.writeRows("b.csv", squares)
	p.write("flow.yaml", `version: 1
data: {study: {views: {a: {path: a.csv, columns: [f5, f6, f7]}, b: b.csv}}}
steps:
  trees: {type: fit, estimator: TreeCCA}
  kernel: {type: fit, estimator: KCCA, params: {kernel: rbf}}
  summary: {type: report}`)
	p.run("out", "--no-cache")
	for _, step := range []string{"trees", "kernel"} {
		name := "out/" + step + "/partial_dependence_a.csv"
		require.Equal(t, "f7", p.rows(name)[1][0], step)
		curve := p.column(name, "dim1")
		first, middle, last := curve[0], curve[12], curve[24]
		assert.Greater(t, (first-middle)*(last-middle), 0.5, "%s: both ends should lie far to one side of the middle", step)
		assert.Equal(t, p.read(name), p.read("out/summary/partial_dependence_"+step+"_a.csv"))
		assert.Contains(t, p.read("out/summary/figures/"+step+"_partial_a_f7.svg"), "<svg")
	}
}
