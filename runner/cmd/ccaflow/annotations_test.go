package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/conformance"
)

// grouped is PLS that gives no weight to group b. It crashes if the annotations do not fit the columns.
type grouped struct{ sdk.LinearLoader }

func serveGrouped() {
	sdk.Serve(sdk.Family{Name: "grouped", Estimators: []sdk.Estimator{grouped{}, namesake{}}})
}

// namesake has the name of an estimator that is built in too.
type namesake struct{ grouped }

func (namesake) Spec() sdk.Spec {
	spec := grouped{}.Spec()
	spec.Name = "GRCCA"
	return spec
}

func (grouped) Spec() sdk.Spec {
	return sdk.Spec{Name: "Grouped", Linear: true, TakesAnnotations: true, Params: []sdk.Param{{Name: "options", Type: sdk.Any}}}
}

func (grouped) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	model, err := sdk.Fit(ctx, builtinFamilies()[0].Estimators[2], req.Views, map[string]any{sdk.LatentDimensions: req.Params.Dimensions()})
	if err != nil {
		return nil, err
	}
	for i, annotations := range req.Annotations {
		if len(annotations.Features) != req.Views[i].RawMatrix().Cols {
			panic("the annotations are of other columns")
		}
		groups, _ := annotations.Column("feature_groups")
		for j, group := range groups.Text {
			if group == "b" {
				clear(model.(sdk.Weighted).Weights(i).RawRowView(j))
			}
		}
	}
	return model, nil
}

func TestAnnotatedEstimatorConforms(t *testing.T) {
	conformance.Test(t, grouped{}, nil)
}

func TestAnnotationsFollowTheFeatures(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.families("annotations: {a: about.csv}", `
  clean: {type: preprocess, ops: [top_variance: {count: 5}, log1p, regress_out: {columns: age}]}
  builtin: {type: fit, input: clean, estimator: PLS}
  model: {type: search, input: clean, estimator: Grouped, params: {latent_dimensions: 2}, param_grid: {options: [{a: [1, x]}, 2]}}
  test: {type: permtest, input: model, n_permutations: 20}
  stepwise: {type: permtest, input: model, n_permutations: 20, method: stepwise}
  spread: {type: bootstrap, input: model, n_resamples: 20}
  summary: {type: report}
plugins: {grouped: {command: [grouped]}}`)
	for _, view := range []string{"a.csv", "b.csv"} {
		// log1p, which the cv test applies for good, needs positive values.
		p.write(view, strings.ReplaceAll(p.read(view), ",-", ","))
	}
	annotate := func(order []int, inB ...int) {
		text := "feature,feature_groups\nother,b\n"
		for _, j := range order {
			text += fmt.Sprintf("f%d,%s\n", j, map[bool]string{false: "a", true: "b"}[slices.Contains(inB, j)])
		}
		p.write("about.csv", text)
	}
	expectZeros := func(inB ...string) {
		features, weights := p.table("out/model/weights_a.csv")
		require.Len(t, features, 5)
		require.Subset(t, features, inB)
		for j, feature := range features {
			require.Equal(t, slices.Contains(inB, feature), weights[j][0] == 0, feature)
		}
	}
	annotate([]int{7, 6, 5, 4, 3, 2, 1, 0}, 1, 4)
	p.run("out")
	expectZeros("f1", "f4")
	require.Contains(t, p.read("out/model/cv_results.csv"), `{""a"":[1,""x""]}`)

	annotate([]int{0, 1, 2, 3, 4, 5, 6, 7}, 1, 4)
	require.Equal(t, runner.Cached, p.run("out").Steps["model"].Status)
	annotate([]int{0, 1, 2, 3, 4, 5, 6, 7}, 2)
	steps := p.run("out").Steps
	require.Contains(t, steps["model"].Reason, "annotations of a")
	require.Equal(t, runner.Cached, steps["builtin"].Status)
	expectZeros("f2")

	_, log, _ := p.attempt("validate", "flow.yaml", "--set", "steps.clean.ops=[pca: {components: 3}]")
	require.Contains(t, log, "about.csv cannot follow them")
}

func TestAPluginsGRCCAComesBeforeTheBuiltInOne(t *testing.T) {
	p := newProject(t)
	const flow = `version: 1
data: {study: {views: {mean: $DATA/wdbc/mean.csv, error: $DATA/wdbc/error.csv}}}
steps: {model: {type: fit, estimator: GRCCA, params: {options: 1}}}
`
	p.write("flow.yaml", flow)
	require.Contains(t, p.refused("validate", "flow.yaml"), `"options"`)
	p.write("declared.yaml", flow+"plugins: {mine: {command: [grouped]}}")
	p.ccaflow("validate", "declared.yaml")
	p.check(os.WriteFile(p.path("ccaflow-plugin-mine"), []byte("#!/bin/sh\nexec grouped\n"), 0o700))
	t.Setenv("CCAFLOW_PLUGIN_PATH", p.dir)
	p.ccaflow("validate", "flow.yaml")
}
