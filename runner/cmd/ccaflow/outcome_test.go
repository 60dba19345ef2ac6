package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// outcomeData has the same new patients twice, with one view: as a holdout, and as a data set.
const outcomeData = `version: 1
data:
  study:
    views: {mean: $DATA/wdbc-split/mean.csv, error: $DATA/wdbc-split/error.csv}
    samples: $DATA/wdbc-split/design.csv
    holdout: &new
      views: {error: $DATA/wdbc-split/test_error.csv}
      samples: $DATA/wdbc-split/test_design.csv
`

func TestHoldoutEvaluateAndPredictAgree(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("flow.yaml", outcomeData+`  later: *new
  whole: {views: {error: $DATA/wdbc-split/test_error.csv, mean: $DATA/wdbc-split/test_mean.csv}}
steps:
  clean: {type: preprocess, input: study, ops: [log1p, standardize], export: true}
  model: {type: fit, input: clean, estimator: DIABLO, params: {latent_dimensions: 2, keep: 3}, outcome: diagnosis, cv: 3}
  test: {type: permtest, input: model, n_permutations: 20}
  again: {type: evaluate, input: model, data: later, predict: mean}
  both: {type: evaluate, input: model, data: whole, predict: mean}
  summary: {type: report}`)
	p.run("out", "--jobs", "2")
	p.run("serial", "--jobs", "1", "--no-cache")
	if files := p.differing("out", "serial"); files != nil {
		t.Errorf("%v depend on the workers", files)
	}
	view := "error=" + filepath.Join(dataDir, "wdbc-split/test_error.csv")
	p.ccaflow("predict", "out/model/model.ccaflow", "--view", view, "--samples", filepath.Join(dataDir, "wdbc-split/test_design.csv"), "--out", "new")
	p.ccaflow("predict", "out/model/model.ccaflow", "--view", view, "--target", "mean", "--out", "new")
	for _, files := range [][2]string{
		{"out/model/holdout_predictions.csv", "out/again/predictions.csv"},
		{"out/model/holdout_confusion.csv", "new/confusion.csv"},
		{"out/again/predictions.csv", "new/predictions.csv"},
		{"out/again/predicted_mean.csv", "new/predicted_mean.csv"},
		{"out/again/predicted_mean.csv", "out/both/predicted_mean.csv"}, // A view never predicts itself.
	} {
		if p.read(files[0]) != p.read(files[1]) {
			t.Errorf("%s and %s differ", files[0], files[1])
		}
	}
	if got := p.result("both"); len(got.PValues) != 2 || got.PValues[0] > 0.001 || slices.Max(p.column("out/both/q2_mean.csv", "q2")) < 0.5 {
		t.Errorf("two views of new patients give %+v", got)
	}
	for _, text := range []string{"In cross-validation, the predictions of diagnosis", "of the data set “later”, using the view “error”", "Against chance"} {
		if !strings.Contains(p.read("out/summary/summary.md"), text) {
			t.Errorf("the summary lacks %q", text)
		}
	}
}

// folded writes design.csv with three given folds, and the outcome's labels after a change.
func (p project) folded(change func(row int, label string) string) {
	rows := p.rows(filepath.Join(dataDir, "wdbc-split/design.csv"))
	rows[0][2] = "fold"
	for i, row := range rows[1:] {
		row[1] = change(i, row[1])
		row[2] = fmt.Sprint("f", i%3)
	}
	p.writeRows("design.csv", rows)
}

func TestATestRowsOutcomeIsNeverLearnt(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("flow.yaml", `version: 1
data: {study: {views: {mean: $DATA/wdbc-split/mean.csv, error: $DATA/wdbc-split/error.csv}, samples: design.csv}}
steps:
  clean: {type: preprocess, ops: standardize}
  model:
    type: search
    input: clean
    estimator: DIABLO
    outcome: diagnosis
    params: {latent_dimensions: 2}
    param_grid: {keep: [1, 3, 6]}
    sequential: true
    outer_cv: {column: fold}`)
	p.folded(func(_ int, label string) string { return label })
	p.run("before")
	p.folded(func(row int, label string) string {
		if row%3 == 0 {
			return []string{"benign", "malignant"}[row%2]
		}
		return label
	})
	p.run("after")
	before, after := p.column("before/model/cv_predictions.csv", "p_benign"), p.column("after/model/cv_predictions.csv", "p_benign")
	for row := range before {
		if tested := row%3 == 0; tested != (before[row] == after[row]) {
			t.Fatalf("row %d went from %v to %v", row, before[row], after[row])
		}
	}
}

func TestNestedAccuracyOfARandomOutcomeIsChance(t *testing.T) {
	t.Parallel()
	const studies = 20
	p := newProject(t)
	p.simulate(48, 60, 60)
	rows := p.rows("a.csv")
	flow := "version: 1\ndata: {study: {views: {a: a.csv, b: b.csv}, samples: design.csv}}\nsteps:\n"
	design := make([][]string, len(rows))
	for i := range design {
		design[i] = rows[i][:1:1]
	}
	for s := range studies {
		design[0] = append(design[0], fmt.Sprint("y", s))
		for i, rank := range numeric.NewRand(1, "labels", s).Perm(48) {
			design[1+i] = append(design[1+i], []string{"yes", "no", "no"}[rank%3])
		}
		flow += fmt.Sprintf("  m%d: {type: search, estimator: DIABLO, outcome: y%[1]d, param_grid: {keep: [1, 3, 10, 60]}, cv: 3, outer_cv: 4}\n", s)
	}
	p.writeRows("design.csv", design)
	p.write("flow.yaml", flow)
	p.run("out", "--no-cache")
	var nested, tuned []float64
	for s := range studies {
		var result struct {
			BestScore float64 `json:"best_score"`
			Metrics   struct {
				Accuracy float64 `json:"balanced_accuracy"`
			} `json:"cv_metrics"`
		}
		p.readJSON(fmt.Sprintf("out/m%d/result.json", s), &result)
		nested = append(nested, result.Metrics.Accuracy)
		tuned = append(tuned, result.BestScore)
	}
	mean, deviation := stat.MeanStdDev(nested, nil)
	if math.Abs(mean-0.5) > 3*deviation/math.Sqrt(studies) || stat.Mean(tuned, nil) <= mean {
		t.Errorf("nested accuracy averages %.3f, and the winners' scores %.3f", mean, stat.Mean(tuned, nil))
	}
}

func TestPredictAsksToRefitAModelOfFormat1(t *testing.T) {
	t.Parallel()
	models, _ := filepath.Glob(filepath.Join(cloneDir, "runner/cmd/ccaflow/testdata/models/format1/*.ccaflow"))
	output, err := newProject(t).command("predict", models[0], "--view", "0="+filepath.Join(dataDir, "wdbc/mean.csv"), "--out", "new").CombinedOutput()
	if exitCode(err) != 2 || !strings.Contains(string(output), "refit") {
		t.Errorf("%v: %s", err, output)
	}
}
