package main

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/lists"
)

func TestNewRowsNeedOnlyTheFeaturesThatReachAScore(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("flow.yaml", `version: 1
data: {study: {views: {mean: $DATA/wdbc/mean.csv, error: $DATA/wdbc/error.csv}}}
steps:
  clean: {type: preprocess, ops: [log1p, standardize]}
  model: {type: fit, input: clean, estimator: SpanCCA, params: {span: 2}}`)
	p.run("out")
	kept, _ := p.table("out/model/selected_mean.csv")
	write := func(features []string) {
		rows := p.rows(dataDir + "/wdbc/mean.csv")
		columns := lists.Map(append([]string{"id"}, features...), func(name string) int { return slices.Index(rows[0], name) })
		p.writeRows("few.csv", lists.Map(rows, func(row []string) []string { return lists.Pick(row, columns) }))
	}
	write(kept)
	_, stderr, code := p.attempt("predict", "out/model/model.ccaflow", "--view", "mean=few.csv", "--view", "error="+dataDir+"/wdbc/error.csv", "--target", "mean", "--out", "new")
	require.Zero(t, code, stderr)
	require.NotContains(t, stderr, "standard deviations")
	require.Equal(t, 2, lists.Count(p.rows("new/q2_mean.csv")[1:], func(row []string) bool { return !math.IsNaN(p.number(row[1])) }), "a feature that is lacking has no Q²")
	transform := []string{"transform", "out/model/model.ccaflow", "--view", "mean=few.csv", "--out", "new"}
	p.ccaflow(transform...)
	require.Equal(t, p.read("out/model/scores_mean.csv"), p.read("new/scores_mean.csv"))
	write(kept[:1])
	require.Contains(t, p.refused(transform...), "that the model needs: "+kept[1]+"\n")
}

func TestAViewIsPredictedInItsFilesUnits(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("flow.yaml", `version: 1
data: {study: {views: {mean: $DATA/wdbc/mean.csv, error: $DATA/wdbc/error.csv}}}
steps:
  clean: {type: preprocess, ops: [log1p: {views: [mean]}, total_sum: {views: [error]}]}
  model: {type: fit, input: clean, estimator: PLS, params: {latent_dimensions: 3}}`)
	p.run("out")
	predict := []string{"predict", "out/model/model.ccaflow", "--view", "mean=" + dataDir + "/wdbc/mean.csv", "--view", "error=" + dataDir + "/wdbc/error.csv"}
	p.ccaflow(append(predict, "--target", "mean", "--out", "logs")...)
	p.ccaflow(append(predict, "--target", "mean", "--out", "original", "--units", "original")...)
	feature := p.rows("logs/predicted_mean.csv")[0][1]
	require.InDeltaSlice(t, lists.Map(p.column("logs/predicted_mean.csv", feature), math.Expm1), p.column("original/predicted_mean.csv", feature), 1e-12)
	require.Contains(t, p.refused(append(predict, "--target", "error", "--out", "shares", "--units", "original")...), "total_sum cannot be undone")
}
