//go:build integration

package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// withShapes writes a study whose steps may use the classes of test_shapes.py.
func withShapes(t *testing.T, data, steps string) project {
	t.Setenv("PYTHONPATH", cloneDir+"/sdk/python/src")
	p := newProject(t)
	p.write("shapes.py", p.read(cloneDir+"/runner/cmd/ccaflow/testdata/python/test_shapes.py"))
	p.families(data, steps+"\nplugins: {shapes: {command: [python3, shapes.py]}}")
	return p
}

func TestIntegrationPythonShapesConform(t *testing.T) {
	p := withShapes(t, "", "")
	lines, _, code := p.attempt("plugin", "test", "--params", "{latent_dimensions: 2}", "python3", "shapes.py")
	require.Equal(t, 1, code)
	require.Equal(t, 19*12, strings.Count(lines, "\n"))
	for line := range strings.Lines(lines) {
		name := strings.Fields(line)[1]
		// Partial needs a parameter.
		require.Equal(t, name == "Unfit:" || name == "Boastful:" || name == "Partial:", strings.HasPrefix(line, "FAIL"), line)
	}
}

func TestIntegrationPythonLinearityComesFromTheFit(t *testing.T) {
	p := withShapes(t, "", `
  model: {type: fit, params: {latent_dimensions: 2}, matrix: {estimator: [PLS, Base, Dual, Curved, Additive, Modest, Joint, Listed, Fields, Lenient, Pair]}}
  spread: {type: bootstrap, input: model, n_resamples: 20}
  stepwise: {type: permtest, input: model-Base, method: stepwise, n_permutations: 20}
  summary: {type: report}`)
	p.run("out")
	files := p.tree("out")
	for name, linear := range map[string]bool{"Base": true, "Joint": true, "Fields": true, "Dual": false, "Curved": false, "Additive": false, "Modest": false} {
		require.Equal(t, linear, files["model-"+name+"/weights_a.csv"] != "", name)
	}
	for _, name := range []string{"Base", "Dual", "Joint", "Listed", "Lenient", "Pair"} {
		require.InDeltaSlice(t, p.result("model-PLS").Correlations, p.result("model-"+name).Correlations, 1e-9, name)
	}
	require.Contains(t, p.result("model-Curved").Warnings[0], "do not give the scores")

	p.write("curve.csv", p.ccaflow("shape", "out/model-Additive/model.ccaflow", "--workflow", "flow.yaml", "--view", "b", "--feature", "f1", "--at", "0.5"))
	require.InDelta(t, math.Tanh(0.5)*p.column("out/model-Base/weights_b.csv", "dim1")[1], p.column("curve.csv", "dim1")[0], 1e-12)
	require.NotEmpty(t, files["model-Additive/shape_a.csv"])

	summary, _, _ := p.attempt("run", "flow.yaml", "--out", "out", "--set", "steps.stepwise.input=model-Dual")
	require.Contains(t, summary, "stepwise needs weights")
}

func TestIntegrationPythonPrunedDimensions(t *testing.T) {
	p := withShapes(t, "", `
  model: {type: fit, estimator: Joint, params: {latent_dimensions: 3}}
  test: {type: permtest, input: model, n_permutations: 20}
  summary: {type: report}`)
	p.run("out")
	require.Zero(t, p.result("model").Correlations[2])
	require.Contains(t, p.result("model").Warnings[0], "kept 2 of 3")
	p.ccaflow("transform", "out/model/model.ccaflow", "--workflow", "flow.yaml", "--view", "b=b.csv", "--out", "new")
	require.InDeltaSlice(t, p.column("out/model/scores_b.csv", "dim2"), p.column("new/scores_b.csv", "dim2"), 1e-12)
}

func TestIntegrationPythonArgumentsArrive(t *testing.T) {
	p := withShapes(t, "", `
  plain: {type: fit, estimator: Arguments}
  given:
    type: fit
    estimator: Arguments
    params: {latent_dimensions: 2, view_weights: [1, 0.5], options: {depth: 3}, names: [x, "1"], rule: 4, limit: 9, c__b: 1, anything: true}
  unions: {type: fit, estimator: Unions, params: {each: 0.2, either: 0.2, several: [1, 1], pairs: [[1, 2], [3, 4]]}}
  preset: {type: fit, estimator: Preset, params: {c__b: 1}}
  drawn: {type: search, estimator: Arguments, method: random, n_iter: 2, param_distributions: {anything: {uniform: [0, 1]}}}`)
	p.run("out")
	require.Equal(t, []string{"[None, None, None, 'auto', inf, 0.5, None]"}, p.result("plain").Warnings)
	require.Equal(t, []string{"[[1.0, 0.5], {'depth': 3}, ['x', '1'], 4, 9.0, [0.5, 1.0], True]"}, p.result("given").Warnings)
	require.Len(t, p.result("given").Correlations, 2)
	require.Equal(t, []string{"[0.2, 0.2, [1.0, 1.0], [[1, 2], [3, 4]]]"}, p.result("unions").Warnings)
	require.Equal(t, []string{"[None, None, None, 'mine', 2.0, [0.5, 1.0], None]"}, p.result("preset").Warnings)
}

// To scikit-learn, max_features=1 is one feature and 1.0 is all.
func TestIntegrationPythonTellsWholeFloatsFromIntegers(t *testing.T) {
	p := withShapes(t, "", `
  model: {type: fit, estimator: Arguments, params: {anything: 0}}`)
	for _, value := range []string{"1", "1.0", "[1]", "[1.0]"} {
		p.run("out", "--set", "steps.model.params.anything="+value)
		require.Contains(t, p.result("model").Warnings[0], ", "+value+"]")
	}
	p.run("again", "--set", "steps.model.params.anything=[1.0]")
	require.Equal(t, p.read("out/model/result.json"), p.read("again/model/result.json"))
}

func TestIntegrationPythonJointScoresOfTwoRows(t *testing.T) {
	p := withShapes(t, "", `
  model: {type: fit, estimator: Joint, params: {latent_dimensions: 2}}`)
	p.run("out")
	p.write("two.csv", strings.Join(strings.SplitAfter(p.read("b.csv"), "\n")[:3], ""))
	p.ccaflow("transform", "out/model/model.ccaflow", "--workflow", "flow.yaml", "--view", "b=two.csv", "--out", "new")
	require.InDeltaSlice(t, p.column("out/model/scores_b.csv", "dim1")[:2], p.column("new/scores_b.csv", "dim1"), 1e-12)
}

func TestIntegrationPythonTwoViewEstimators(t *testing.T) {
	p := withShapes(t, "", `
  clean: {type: preprocess, ops: standardize}
  ours: {type: fit, input: clean, estimator: PLS}
  theirs: {type: fit, input: study, estimator: PLSSVD}
  residuals: {type: preprocess, input: study, ops: [regress_out: {columns: age}]}
  adjusted: {type: fit, input: residuals, estimator: PLS}
  partial: {type: fit, input: study, estimator: Partial, params: {partials: age}}`)
	p.run("out")
	require.InDeltaSlice(t, p.result("ours").Correlations, p.result("theirs").Correlations, 1e-9)
	require.InDeltaSlice(t, p.result("adjusted").Correlations, p.result("partial").Correlations, 1e-9)
	// Its weights must apply to the rows as they came, although it standardises them itself.
	_, x := p.table("a.csv")
	scores, weights := p.column("out/theirs/scores_a.csv", "dim1"), p.column("out/theirs/weights_a.csv", "dim1")
	difference := 0.0
	for j, weight := range weights {
		difference += weight * (x[0][j] - x[1][j])
	}
	require.InDelta(t, scores[0]-scores[1], difference, 1e-9)
}

func TestIntegrationPythonFeatureGroups(t *testing.T) {
	p := withShapes(t, "annotations: {a: about.csv, b: about.csv}", `
  clean: {type: preprocess, ops: [top_variance: {count: 5}]}
  model: {type: fit, input: clean, estimator: Grouped, params: {feature_groups__a: pathway}}`)
	text := "feature,pathway,Feature_Groups\n"
	for j := range 8 {
		text += fmt.Sprintf("f%d,%c,%c\n", 7-j, "ab"[j%2], "ba"[j%2])
	}
	p.write("about.csv", text)
	p.run("out")
	for view, parity := range map[string]byte{"a": 0, "b": 1} {
		features, weights := p.table("out/model/weights_" + view + ".csv")
		for j, feature := range features {
			require.Equal(t, feature[1]%2 == parity, weights[j][0] == 0, feature)
		}
	}
	features, _ := p.table("out/model/weights_a.csv")
	require.Equal(t, []string{strings.Join(features, " ")}, p.result("model").Warnings)
	require.FileExists(t, p.path("out/model/model.ccaflow"))

	summary, _, _ := p.attempt("run", "flow.yaml", "--set", "steps.model.params.feature_groups__a=paths")
	require.Contains(t, summary, "needs the column 'paths' in the annotations of view a")
	p.write("about.csv", strings.Replace(text, "f1,a", "f1,", 1))
	summary, _, _ = p.attempt("run", "flow.yaml")
	require.Contains(t, summary, "give no pathway for 1 of its features, such as f1")
	p.write("about.csv", strings.NewReplacer(",a,", ",1.1,", ",b,", ",1.10,").Replace(text))
	summary, _, _ = p.attempt("run", "flow.yaml")
	require.Contains(t, summary, "under pathway, which are one number")
}
