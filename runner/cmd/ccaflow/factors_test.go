package main

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// writeFactors gives the view a a strong factor of its own, and both views a weaker one that follows the column dose.
// A tenth of the cells are missing, the first among them, and every sixth sample lacks b.
func (p project) writeFactors(rows int) (shared []float64) {
	random := numeric.NewRand(0, "factors", 0)
	private := make([]float64, rows)
	for row := range rows {
		private[row] = random.NormFloat64()
		shared = append(shared, random.NormFloat64())
	}
	for _, view := range []string{"a", "b"} {
		p.writeCells(view+".csv", rows, strings.Fields("f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12"), func(row, column int) any {
			value := random.NormFloat64()
			switch {
			case (row+3*column)%10 == 0 || view == "b" && row%6 == 5:
				return ""
			case column < 3:
				value += 1.5 * shared[row]
			case view == "a":
				value += 4 * private[row]
			}
			return value
		})
	}
	p.writeCells("samples.csv", rows, []string{"dose", "age"}, func(row, column int) any {
		return float64(1-column)*shared[row] + random.NormFloat64()
	})
	return shared
}

func TestGFAFindsASharedFactorBehindAPrivateOne(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	shared := p.writeFactors(120)
	p.write("flow.yaml", `version: 1
data:
  study: {views: {a: a.csv, b: b.csv}, samples: samples.csv, join: outer}
  again: {views: {a: a.csv, b: b.csv}, samples: samples.csv, join: outer, holdout: 0.3}
steps:
  clean: {type: preprocess, input: study, ops: [standardize], export: true}
  model: {type: search, input: clean, estimator: GFA, params: {latent_dimensions: 2}, param_grid: {tol: [1e-6, 1e-7]}, cv: 3}
  test: {type: permtest, input: model, n_permutations: 20}
  intervals: {type: bootstrap, input: model, n_resamples: 4}
  adjusted: {type: preprocess, input: again, ops: [regress_out: age, standardize]}
  held: {type: fit, input: adjusted, estimator: GFA, params: {latent_dimensions: 2, tol: 1e-6}}
  held_test: {type: permtest, input: held, n_permutations: 20}
  in_folds: {type: permtest, input: held, method: cv, cv: 3, n_permutations: 20}
  summary: {type: report, input: [model, test], associate: [dose]}`)
	p.run("out")
	var model results.FactorsJSON
	p.readJSON("out/model/result.json", &model)
	require.Equal(t, [][]string{{"a"}, {"a", "b"}}, model.FactorViews)
	require.Greater(t, model.FactorShares["a"][0], 0.6)
	factor := p.column("out/model/factors.csv", "dim2")
	require.Greater(t, math.Abs(stat.Correlation(factor, shared, nil)), 0.9)
	require.Len(t, p.column("out/model/scores_b.csv", "dim1"), 100)
	require.Len(t, p.rows("out/clean/a.csv"), 121, "a sample with a gap in the first feature is exported")
	require.Len(t, p.column("out/held/holdout_factors.csv", "dim1"), 36)
	for _, test := range []string{"test", "held_test", "in_folds"} {
		require.Greater(t, p.result(test).Correlations[1], 0.6, test)
	}

	summary := p.read("out/summary/summary.md")
	for _, words := range []string{"Factor 1 belongs to a alone", "dimension 2 (r = 0.", "**Factor 2**: it belongs to a and b", "It follows dose"} {
		require.Contains(t, summary, words)
	}
	require.Contains(t, p.read("out/summary/report.html"), "model_factor_shares.svg")

	p.ccaflow("transform", "out/model/model.ccaflow", "--view", "a=a.csv", "--view", "b=b.csv", "--join", "outer", "--out", "new")
	for _, file := range []string{"factors.csv", "scores_a.csv", "scores_b.csv"} {
		require.Equal(t, p.read("out/model/"+file), p.read("new/"+file), file)
	}
	p.ccaflow("transform", "out/model/model.ccaflow", "--view", "a=a.csv", "--out", "alone")
	require.Equal(t, p.read("alone/scores_a.csv"), p.read("alone/factors.csv"))
	p.ccaflow("predict", "out/model/model.ccaflow", "--view", "a=a.csv", "--view", "b=b.csv", "--join", "outer", "--target", "b", "--out", "predicted")
	require.Greater(t, slices.Min(p.column("predicted/q2_b.csv", "q2")[:3]), 0.3)
}

func TestGapsNeedEverySearchedEstimatorToTakeThem(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.writeFactors(40)
	p.write("flow.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv}, join: outer}}
steps: {model: {type: search, param_grid: {estimator: [GFA, PLS]}}}`)
	require.Contains(t, p.refused("validate", "flow.yaml"), "fill the gaps with `impute`")
}
