package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
)

func caseProject(t *testing.T, name string) project {
	p := newProject(t)
	p.check(os.CopyFS(p.dir, os.DirFS("testdata/cases/"+name)))
	return p
}

func TestAbsentClassIsNamedBesideTheAccuracy(t *testing.T) {
	t.Parallel()
	const absent = `no sample has course "relapse"`
	p := caseProject(t, "fit-holdout-class")
	p.write("flow.yaml", p.read("flow.yaml")+"  summary: {type: report}\n")
	assert.Regexp(t, `balanced accuracy [0-9.]+ \(but `+absent, p.ccaflow("run", "flow.yaml", "--out", "out"))
	assert.Contains(t, fmt.Sprint(p.result("model").Warnings), absent)
	assert.Regexp(t, `balanced accuracy [0-9.]+ \(but `+absent, p.read("out/summary/summary.md"))

	classes := map[string]int{}
	for _, row := range p.records("s.csv") {
		classes[row["course"]]++
	}
	for seed := range 3 {
		p.run("out", "--only", "model", "--set", "data.study.holdout=0.25", "--set", fmt.Sprint("seed=", seed))
		held := map[string]int{}
		for _, row := range p.records("out/model/holdout_predictions.csv") {
			held[row["truth"]]++
		}
		for class, count := range classes {
			assert.InDelta(t, float64(count)/4, held[class], 0.5, class)
		}
		assert.NotContains(t, fmt.Sprint(p.result("model").Warnings), "no sample has")
	}
}

func TestFeatureMayShareTheOutcomesNameOnRequest(t *testing.T) {
	t.Parallel()
	p := caseProject(t, "fit-outcome-in-view")
	p.ccaflow("plan", "coded.yaml", "--set", "steps.model.outcome={column: relapse, allow_same_name: true}")
	p.ccaflow("plan", "sideways.yaml", "--set", "data.study.views.x.exclude=[relapse]")
}

func TestReportNamesAWinnerOnlyByLikeAndHonestScores(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	const none = "No winner can be named"
	for _, c := range []struct{ holdout, first, second, want string }{
		{"", "type: fit, cv: 5", "type: search, param_grid: {c: [0, 1]}", none},
		{"", "type: fit, cv: 5", "type: fit, cv: 4", none},
		{"", "type: fit, cv: 5", "type: fit, cv: 5, outcome: diagnosis", none},
		{"", "type: fit, cv: 5", "type: search, param_grid: {c: [0, 1]}, outer_cv: 5", "The winner is “second”, with the highest first correlation in the same test folds"},
		{"holdout: 0.3", "type: fit, cv: 5", "type: search, param_grid: {c: [0, 1]}", "The winner is “second”, with the highest first correlation on 171 held-out samples"},
		// The second has the higher correlation, but the first predicts better.
		{"", "type: fit, cv: 5, outcome: diagnosis", "type: fit, cv: 5, outcome: diagnosis", "The winner is “first”, with the highest balanced accuracy"},
		{"holdout: 0.3", "type: fit, outcome: diagnosis", "type: fit, outcome: diagnosis", "The winner is “first”, with the highest balanced accuracy on"},
	} {
		p.write("flow.yaml", fmt.Sprintf(`version: 1
data: {study: {views: {mean: $DATA/wdbc/mean.csv, error: $DATA/wdbc/error.csv}, samples: $DATA/wdbc/design.csv, %s}}
steps:
  clean: {type: preprocess, ops: standardize}
  first: {input: clean, estimator: PLS, %s}
  second: {input: clean, estimator: rCCA, %s}
  summary: {type: report}`, c.holdout, c.first, c.second))
		p.run("out")
		assert.Contains(t, p.read("out/summary/summary.md"), c.want, "%+v", c)
	}
}
