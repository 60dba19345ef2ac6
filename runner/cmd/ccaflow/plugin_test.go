package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/conformance"
)

// moody is a third party's PLS, named like the built-in one, that misbehaves on request.
type moody struct{}

func serveMoody() { sdk.Serve(sdk.Family{Name: "moody", Estimators: []sdk.Estimator{moody{}}}) }

func (moody) Spec() sdk.Spec {
	return sdk.Spec{Name: "PLS", Params: []sdk.Param{{Name: "mood", Type: sdk.String, Default: "fine"}}}
}

func (moody) Fit(ctx context.Context, req sdk.FitRequest) (sdk.Model, error) {
	model, err := sdk.Fit(ctx, builtinFamilies()[0].Estimators[2], req.Views, nil)
	fmt.Println("the token is [" + os.Getenv("TOKEN") + "]")
	switch req.Params.Text("mood") {
	case "hang":
		time.Sleep(time.Hour)
	case "crash":
		os.Exit(3)
	case "nan":
		model.(sdk.Weighted).Weights(0).Set(0, 0, math.NaN())
	}
	return model, err
}

func TestBuiltInEstimatorsConform(t *testing.T) {
	t.Parallel()
	for _, family := range builtinFamilies() {
		for _, estimator := range family.Estimators {
			name := estimator.Spec().Name
			t.Run(name, func(t *testing.T) {
				conformance.Test(t, estimator, map[string]map[string]any{"PartialCCA": {"partials": "age"}}[name])
			})
		}
	}
}

var cloneDir = filepath.Dir(workflowsDir)

// followTutorial runs the commands of one of the tutorial's blocks.
func (p project) followTutorial(block int, env ...string) {
	p.Helper()
	script := codeBlocks(p.read(cloneDir+"/docs/plugins.md"), "sh")[block]
	cmd := exec.CommandContext(p.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = p.dir, append(append(os.Environ(), "CLONE="+cloneDir, raceOptions), env...)
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(p.read("mine/results/workflow/summary/summary.md"), "Dimension 1 is significant") {
		p.Fatalf("%v\n%s", err, output)
	}
}

func TestGoTutorial(t *testing.T) {
	t.Parallel()
	newProject(t).followTutorial(0, "GOFLAGS=-trimpath", "CGO_ENABLED=0")
}

func TestCCAZooNamesGetTheirEstimator(t *testing.T) {
	families, err := builtins()
	require.NoError(t, err)
	for theirs, ours := range map[string]string{
		"SCCA_PMD": "PMDCCA", "SCCA_IPLS": "IPLSCCA", "SCCA_ADMM": "ADMMCCA", "SCCA_Span": "SpanCCA", "ElasticCCA": "WaijenborgCCA",
		"CCA_EY": "CCAEY", "MCCA_EY": "CCAEY", "PLS_EY": "PLSEY", "DCCA_EY": "DCCAEY",
	} {
		_, err := families.Find(theirs)
		require.ErrorContains(t, err, `did you mean "`+ours+`"`)
		require.Len(t, families.Matches(ours), 1)
	}
	_, err = families.Find("TCCA")
	require.ErrorContains(t, err, "runs as a plugin")
	_, err = families.Find("DCCA")
	require.ErrorContains(t, err, "needs a plugin that trains it")
}

func TestSchema(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("schema.json", p.ccaflow("schema"))
	schema, err := jsonschema.NewCompiler().Compile(p.path("schema.json"))
	p.check(err)
	validate := func(text string) error {
		var document any
		p.check(yaml.Unmarshal([]byte(text), &document))
		return schema.Validate(document)
	}
	flows, _ := filepath.Glob(workflowsDir + "/*.yaml")
	for _, flow := range flows {
		if err := validate(p.read(flow)); err != nil {
			t.Errorf("%s: %v", flow, err)
		}
	}
	for step, valid := range map[string]bool{
		"{type: preprocess, matrix: {ops: [log1p, standardize]}}":                    true,
		"{type: preprocess, ops: [pca: {}], matrix: {ops.0.pca.components: [2, 3]}}": true,
		"{matrix: {type: [permtest, bootstrap]}}":                                    true,
		"{type: preprocess}":                          false,
		"{input: a}":                                  false,
		"{type: fit, matrix: [a]}":                    false,
		"{type: fit, folds: 3, matrix: {cv: [3, 5]}}": false,
	} {
		if err := validate("{version: 1, data: {}, steps: {s: " + step + "}}"); (err == nil) != valid {
			t.Errorf("%s: %v", step, err)
		}
	}
	for good, bad := range map[string]string{"latent_dimensions": "dimensions", "0.001": "2", "[standardize]": "[scale]", "type: fit": "type: fits", "color_by": "colour"} {
		if validate(strings.Replace(p.read(workflowsDir+"/quickstart.yaml"), good, bad, 1)) == nil {
			t.Errorf("%s passes in place of %s", bad, good)
		}
	}
}
