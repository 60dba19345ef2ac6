package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestShapeGivesTheCurveAtChosenValues(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("flow.yaml", `version: 1
data: {study: {views: {mean: $DATA/wdbc/mean.csv, error: $DATA/wdbc/error.csv}}}
steps:
  clean: {type: preprocess, ops: [impute, log1p, top_variance: {count: 4}, standardize]}
  model: {type: fit, input: clean, estimator: GAMCCA, params: {latent_dimensions: 2}}
  kernel: {type: fit, input: clean, estimator: KCCA, params: {n_inducing: 20}}
  linear: {type: fit, input: clean, estimator: CCA}`)
	p.run("out")
	table := p.rows("out/model/shape_error.csv")
	want := [][]string{table[0], table[len(table)-3], table[len(table)-40]}
	feature := want[1][0]
	p.write("curve.csv", p.ccaflow("shape", "out/model/model.ccaflow", "--view", "error", "--feature", feature, "--at", want[1][1]+","+want[2][1]))
	require.Equal(t, want, p.rows("curve.csv"))

	dropped := strings.Split(p.read(dataDir+"/wdbc/error.csv"), ",")[5]
	for message, args := range map[string][3]string{
		"the recipe took out":         {"model", dropped, "1"},
		"did you mean":                {"model", feature + "x", "1"},
		"log1p needs values above -1": {"model", feature, "-2"},
		"finite numbers":              {"model", feature, "nan"},
		"not a sum of curves":         {"kernel", feature, "1"},
		"straight lines":              {"linear", feature, "1"},
	} {
		_, log, code := p.attempt("shape", "out/"+args[0]+"/model.ccaflow", "--view", "error", "--feature", args[1], "--at", args[2])
		require.Contains(t, log, message)
		require.NotZero(t, code)
	}
}
