package workflow_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ccaflow/ccaflow/runner/workflow"
)

// FuzzLoad checks that any text gives a workflow or problems that a user can mend.
func FuzzLoad(f *testing.F) {
	folder := f.TempDir()
	for _, name := range []string{"gene.csv", "lipid.csv", "design.csv"} {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o600); err != nil {
			f.Fatal(err)
		}
	}
	for _, c := range badWorkflows {
		f.Add([]byte(c.text))
	}
	for _, seed := range []string{
		wholeStudy,
		head + "  a: {type: fit, estimator: rCCA, params: {c: [0.1, 1]}}\n  b: {type: permtest, input: a}\n  c: {type: report}\n",
		head + "  a: {type: preprocess, ops: [center, {pca: 0.9}], views: {gene: [log1p, {impute: median}]}}\n",
		head + "  a: {type: search, estimator: MCCA, param_grid: {c: [0, 1], layers: [[2, 3]]}, cv: 3}\n",
		head + "  a: &a {type: fit, estimator: MCCA}\n  b: {<<: *a, input: b}\n",
		"version: 1\nseed: 7\ndata:\n  d:\n    views:\n      x: {path: gene.csv, id: eid, exclude: ['q*']}\n      y: lipid.csv\n" +
			"    samples: design.csv\n    blocks: family\n    holdout: {fraction: 0.25}\n" +
			"steps:\n  a: {type: fit, estimator: PartialCCA, params: {partials: [age]}}\n",
		"a: &a [*a]\n---\n? [b]\n: !!binary c\n",
		"version: 1\n\tsteps: {\"a",
		"\xff\xfev\x00:\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		flow, err := workflow.Snapshot{Path: filepath.Join(folder, "study.yaml"), Text: text}.Load(estimators)
		if err == nil {
			checkRunnable(t, flow)
			return
		}
		problems, _ := errors.AsType[workflow.Problems](err)
		if len(problems) == 0 {
			t.Fatalf("the error lists no problems: %v", err)
		}
		for _, problem := range problems {
			if errors.Is(problem.Err, workflow.ErrInternal) || problem.File == "" {
				t.Fatal(err)
			}
		}
	})
}

func checkRunnable(t *testing.T, flow *workflow.Workflow) {
	if len(flow.Data) == 0 || len(flow.Steps) == 0 {
		t.Fatalf("accepted a workflow with %d data sets and %d steps", len(flow.Data), len(flow.Steps))
	}
	defined := map[string]bool{}
	for _, data := range flow.Data {
		defined[data.Name] = true
	}
	for _, step := range flow.Steps {
		early := slices.ContainsFunc(step.Inputs, func(name string) bool { return !defined[name] })
		if early || len(step.Inputs) == 0 || defined[step.Name] || !filepath.IsLocal(step.Name) ||
			step.Settings == nil || (step.Data == nil) != (step.Type == "report") {
			t.Fatalf("accepted the step %+v", step)
		}
		defined[step.Name] = true
	}
}
