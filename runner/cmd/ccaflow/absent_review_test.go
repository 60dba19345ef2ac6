package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// noiseOf writes a view of three features for some samples.
func (p project) noiseOf(name string, samples []int) {
	random := numeric.NewRand(0, name, 0)
	text := "id,f1,f2,f3\n"
	for _, sample := range samples {
		text += fmt.Sprintf("s%d,%f,%f,%f\n", sample, random.NormFloat64(), random.NormFloat64(), random.NormFloat64())
	}
	p.write(name, text)
}

// describeSixty writes design.csv, in which subjects have two samples each.
func (p project) describeSixty() {
	text := "id,group,subject\n"
	for sample := range 60 {
		text += fmt.Sprintf("s%d,%c,p%d\n", sample, "xyz"[sample%3], sample/2)
	}
	p.write("design.csv", text)
}

func TestGroupedFoldsSpreadAClassWhateverItsViews(t *testing.T) {
	t.Parallel()
	// The rare class has three groups, each with a pattern of its own.
	s := resample.Splitter{Folds: 3, Shuffle: true, Repeats: 20, Groups: lists.Range(30), Labels: make([]int, 30), Patterns: make([]int, 30)}
	copy(s.Labels, []int{1, 1, 1})
	copy(s.Patterns, []int{0, 1, 2})
	folds, err := s.Split(30)
	require.NoError(t, err)
	for _, fold := range folds {
		assert.Equal(t, 1, lists.Count(fold.Test, func(row int) bool { return s.Labels[row] == 1 }))
	}
}

func TestACohortMayHaveARareView(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	all := lists.Range(60)
	p.noiseOf("a.csv", all[:40])
	p.noiseOf("b.csv", all[:40])
	p.noiseOf("later_a.csv", all[40:])
	p.noiseOf("later_b.csv", all[59:])
	p.describeSixty()
	p.write("flow.yaml", `
version: 1
data:
  study: {views: {a: a.csv, b: b.csv}, samples: design.csv, blocks: none}
  later: {views: {a: later_a.csv, b: later_b.csv}, samples: design.csv, blocks: none, join: outer}
steps:
  model: {type: fit, input: study, estimator: PLS, outcome: group}
  again: {type: evaluate, input: model, data: later, n_permutations: 19, predict: [b]}
  summary: {type: report}
`)
	p.run("out")
	assert.Len(t, p.rows("out/again/predictions.csv"), 1+20)
	assert.Len(t, p.rows("out/again/scores_b.csv"), 1+1)
}

func TestALoneSampleIsBlamedOnItsView(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.noiseOf("a.csv", lists.Range(60))
	p.noiseOf("b.csv", lists.Range(59))
	p.describeSixty()
	p.write("flow.yaml", `
version: 1
data:
  study: {views: {a: a.csv, b: b.csv}, samples: design.csv, blocks: subject, join: outer}
steps:
  clean: {type: preprocess, ops: [{center_within: subject}]}
`)
	text, err := p.command("run", "flow.yaml").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(text), "among the samples that have view b")
}

func TestTransformScoresAViewFromSamples(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.noiseOf("a.csv", lists.Range(60))
	p.describeSixty()
	p.write("flow.yaml", `
version: 1
data:
  study: {views: {a: a.csv, groups: {samples: [group]}}, samples: design.csv, blocks: none}
steps:
  model: {type: fit, estimator: PLS}
`)
	p.run("out")
	args := []string{"transform", "out/model/model.ccaflow", "--view", "groups={samples: [group]}", "--out", "new"}
	text, err := p.command(args...).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(text), "--samples FILE")
	p.ccaflow(slices.Concat(args, []string{"--samples", "design.csv"})...)
	assert.InDeltaSlice(t, p.column("out/model/scores_groups.csv", "dim1"), p.column("new/scores_groups.csv", "dim1"), 1e-10)
}

func TestInitDraftsOneViewWithAnOutcome(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.noiseOf("a.csv", lists.Range(60))
	p.describeSixty()
	for _, files := range []string{"a.csv --samples design.csv", "a.csv design.csv"} {
		p.write("flow.yaml", p.ccaflow(strings.Fields("init --outcome group "+files)...))
		p.run("out", "--set", "steps.test.n_permutations=19")
		assert.Len(t, p.rows("out/model/cv_predictions.csv"), 1+60)
	}
}

func TestAnOutcomeThatFollowsTheViewsIsNotTested(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.noiseOf("a.csv", lists.Range(60))
	p.noiseOf("b.csv", slices.DeleteFunc(lists.Range(60), func(sample int) bool { return sample%3 == 0 }))
	p.describeSixty()
	p.write("design.csv", strings.ReplaceAll(p.read("design.csv"), ",z,", ",y,"))
	p.write("flow.yaml", `
version: 1
data:
  study: {views: {a: a.csv, b: b.csv}, samples: design.csv, blocks: none, join: outer}
steps:
  model: {type: fit, estimator: PLS, outcome: group}
  test: {type: permtest, input: model, n_permutations: 19}
`)
	text, err := p.command("run", "flow.yaml").CombinedOutput()
	require.NoError(t, err, string(text))
	assert.Contains(t, string(text), "the prediction of group is not tested")
}
