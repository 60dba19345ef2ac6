package main

import (
	"path"
	"slices"
	"testing"

	"github.com/ccaflow/ccaflow/runner/console"
)

// A file that its step does not name would be refused only after the fitting.
func TestStepsNameTheirFilesBeforehand(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.writeStudy()
	p.write("flow.yaml", wholeStudy+`  nested: {type: search, input: clean, estimator: rCCA, param_grid: {c: [0.1, 0.5]}, cv: 2, outer_cv: 2}
  sparse: {type: fit, input: clean, estimator: PMDCCA, cv: 2}
  curves: {type: fit, input: clean, estimator: GAMCCA}
  trees: {type: fit, input: clean, estimator: TreeCCA, params: {n_estimators: 5}}
  process: {type: fit, input: clean, estimator: GaussianProcessCCA, params: {n_inducing: 10}}
  Held Out: {type: permtest, input: model, method: holdout, n_permutations: 20}
  stable: {type: bootstrap, input: sparse, n_resamples: 5}
  sizes: {type: curve, input: sparse, sizes: 20, repeats: 2}
  summary: {type: report}
`)
	p.expectNamedFiles()
	p.write("flow.yaml", outcomeData+`  later: {views: {mean: $DATA/wdbc-split/test_mean.csv, error: $DATA/wdbc-split/test_error.csv}, samples: $DATA/wdbc-split/test_design.csv}
steps:
  guided: {type: fit, input: study, estimator: DIABLO, outcome: diagnosis, cv: 2}
  again: {type: evaluate, input: guided, data: later, predict: mean}`)
	p.expectNamedFiles()
}

func (p project) expectNamedFiles() {
	p.Helper()
	record := p.run(p.TempDir(), "--no-cache")
	a := &app{console: console.New(p.Output(), console.Options{Quiet: true})}
	defer a.console.Close()
	study, err := a.load(p.Context(), p.path("flow.yaml"), 1, 0)
	p.check(err)
	for _, node := range study.Nodes {
		for _, file := range record.Folders[node.Name].Files {
			if !slices.ContainsFunc(node.Names(), func(pattern string) bool {
				matched, _ := path.Match(pattern, file)
				return matched
			}) {
				p.Errorf("step %s wrote %s, which its Names lack", node.Name, file)
			}
		}
	}
}
