package main

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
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

func TestATablesFeatureIsNotTakenForItsNamesake(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	rng := numeric.NewRand(1, "namesakes", 0)
	write := func(name, series, header string, columns int) {
		for i := range 30 {
			header += fmt.Sprintf("\n%s%d,%.3f", series, i, float64(i)+rng.Float64())
			for range columns - 1 {
				header += fmt.Sprintf(",%.3f", rng.Float64())
			}
		}
		p.write(name, header)
	}
	write("left.csv", "s", "id,a,b", 2)
	write("right.csv", "s", "id,c,a", 2)
	write("y.csv", "s", "id,y", 1)
	write("new_y.csv", "n", "id,y", 1)
	write("new_right.csv", "n", "id,c,a", 2)
	// The right table's a is noise, so that only the left one's reaches a score.
	p.write("flow.yaml", `version: 1
data:
  study: {views: {x: [left.csv, right.csv], y: y.csv}}
  later: {views: {x: [new_left.csv, new_right.csv], y: new_y.csv}}
steps:
  clean: {type: preprocess, input: study, ops: [top_variance: {count: 2, views: [x]}]}
  model: {type: fit, input: clean, estimator: PLS}
  again: {type: evaluate, input: model, data: later, n_permutations: 9}`)
	transform := []string{"transform", "out/model/model.ccaflow", "--view", "x=[new_left.csv, new_right.csv]", "--out", "new"}
	write("new_left.csv", "n", "id,a", 1)
	p.run("out")
	p.ccaflow(transform...)
	for header, want := range map[string]string{
		"id,b,d": "that the model needs: a; a name that several of the tables had",
		"id,a,c": `more columns are called "c" than the training data had`,
	} {
		write("new_left.csv", "n", header, 2)
		require.Contains(t, p.refused(transform...), want)
		_, log, code := p.attempt("run", "flow.yaml", "--out", "second")
		require.NotZero(t, code)
		require.Contains(t, log, want)
	}
}
