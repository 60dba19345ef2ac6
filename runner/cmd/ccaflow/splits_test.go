package main

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each random split must give what a holdout of the same rows does.
func TestRandomSplitsAgreeWithHoldouts(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.families("", `
  clean: {type: preprocess, ops: standardize}
  model: {type: fit, input: clean, estimator: rCCA, outcome: part, cv: &splits {test_fraction: 0.2, repeats: 3}}
  tuned: {type: search, input: clean, estimator: PMDCCA, outcome: age, param_grid: {tau: [0.5, 1]}, select: one_se, cv: *splits, outer_cv: *splits}
  halved: {type: search, input: clean, estimator: rCCA, method: halving-grid, param_grid: {c: [0.1, 0.5, 1]}, cv: *splits}
  test: {type: permtest, input: tuned, n_permutations: 20}
  ranking: {type: compare, input: [halved, model], scoring: first_correlation, cv: *splits}
  summary: {type: report, associate: [age]}`)
	p.run("out")
	require.Contains(t, p.read("out/summary/summary.md"), "3 random splits that each test 20% of the samples")
	require.NotContains(t, p.read("out/summary/report.html"), "folds: 5, test_fraction")
	require.NotEmpty(t, p.records("out/summary/associations.csv"))
	require.Empty(t, regexp.MustCompile(`.{0,30}\bNaN\b.{0,30}`).FindString(p.read("out/summary/report.html")))

	folds, design := p.records("out/model/folds.csv"), p.records("design.csv")
	var correlation, accuracy float64
	first := map[string]string{}
	for _, column := range []string{"fold", "fold_repeat2", "fold_repeat3"} {
		text := "id,part,set\n"
		for i, row := range folds {
			text += fmt.Sprintf("%s,%s,%t\n", row["id"], design[i]["part"], row[column] != "")
		}
		p.write("split.csv", text)
		p.write("split.yaml", `version: 1
data: {study: {views: {a: a.csv, b: b.csv}, samples: split.csv, holdout: {column: set, value: "true"}}}
steps:
  clean: {type: preprocess, ops: standardize}
  model: {type: fit, input: clean, estimator: rCCA, outcome: part}`)
		p.ccaflow("run", "split.yaml", "--out", "split")
		var held struct {
			Correlations []float64      `json:"holdout_correlations"`
			Metrics      map[string]any `json:"holdout_metrics"`
		}
		p.readJSON("split/model/result.json", &held)
		correlation += held.Correlations[0] / 3
		accuracy += held.Metrics["auc"].(float64) / 3
		predictions := p.records("split/model/holdout_predictions.csv")
		require.Len(t, predictions, 12)
		for _, row := range predictions {
			if first[row["id"]] == "" {
				first[row["id"]] = row["p_p0"]
			}
		}
	}
	var got struct {
		Metrics map[string]any `json:"cv_metrics"`
	}
	p.readJSON("out/model/result.json", &got)
	require.InDelta(t, correlation, p.result("model").CVCorrelations[0], 1e-9)
	require.InDelta(t, accuracy, got.Metrics["auc"], 1e-9)
	predictions := p.records("out/model/cv_predictions.csv")
	require.Len(t, predictions, len(first))
	require.Len(t, p.records("out/model/cv_scores_a.csv"), len(first))
	for _, row := range predictions {
		require.InDelta(t, p.number(first[row["id"]]), p.number(row["p_p0"]), 1e-9)
	}

	grouped := p.ccaflow("run", "flow.yaml", "--set", "data.study.blocks=family", "--only", "ranking")
	require.Contains(t, grouped, "20% of the groups")

	for cv, message := range map[string]string{
		"{test_fraction: 0.2}":                       "such as repeats: 50",
		"{test_fraction: 0.2, repeats: 9, folds: 5}": "in place of folds",
	} {
		_, log, _ := p.attempt("validate", "flow.yaml", "--set", "steps.model.cv="+cv)
		require.Contains(t, log, message)
	}
}
