package main

import (
	"slices"
	"strings"
	"testing"
)

const everyOperation = `
  clean:
    type: preprocess
    export: true
    ops:
      - drop_constant
      - impute: median
      - log1p: {views: mean}
      - clr: {views: error, pseudocount: 0.01}
      - top_variance: {count: 6, views: mean}
      - rank_normal: {views: mean}
      - regress_out: age
      - robust_scale
      - pca: {components: 0.9, views: error}
  model: {type: fit, input: clean, estimator: SpanCCA, params: {span: 3}, cv: 4}
  curves: {type: fit, input: clean, estimator: GAMCCA}
  test: {type: permtest, input: model, method: cv, n_permutations: 20}
  stability: {type: bootstrap, input: model, n_resamples: 20}
`

func TestEveryOperationIsLearntFromTrainingRowsAndSaved(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.writeStudy()
	for _, file := range []string{"mean.csv", "error.csv"} {
		rows := p.rows(file)
		rows[3][2], rows[115][4] = "NA", ""
		p.writeRows(file, rows)
	}
	data, _, _ := strings.Cut(wholeStudy, "\n  clean:")
	p.write("flow.yaml", data+everyOperation)
	p.run("before", "--no-cache")

	own := p.rows("error.csv")[0][1:]
	for _, file := range []string{"model/loadings_error.csv", "test/feature_p_values_error.csv", "stability/loadings_lower_error.csv"} {
		if features, _ := p.table("before/" + file); !slices.Equal(features, own) {
			t.Errorf("%s lists %v", file, features)
		}
	}
	if inputs, _ := p.table("before/model/weights_mean.csv"); !slices.Equal(inputs, p.rows("before/clean/mean.csv")[0][1:]) || len(inputs) != 6 {
		t.Errorf("the weights are of %v", inputs)
	}
	p.ccaflow("transform", "before/model/model.ccaflow", "--view", "mean=mean.csv", "--view", "error=error.csv", "--samples", "samples.csv", "--out", "new")
	for _, view := range []string{"mean", "error"} {
		file := "scores_" + view + ".csv"
		if want := append(p.rows("before/model/"+file), p.rows("before/model/holdout_" + file)[1:]...); !slices.EqualFunc(p.rows("new/"+file), want, slices.Equal) {
			t.Errorf("the saved model gives another %s", file)
		}
	}

	p.change("p0110")
	p.run("after", "--no-cache")
	for _, file := range p.differing("before", "after") {
		if !strings.Contains(file, "holdout_") && file != "model/result.json" && file != "curves/result.json" {
			t.Errorf("a held-out row changed %s", file)
		}
	}
}
