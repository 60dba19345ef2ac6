package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"github.com/ccaflow/ccaflow/runner/steps"
)

const everyStep = `version: 1
data:
  tumours:
    views: {mean: $DATA/wdbc-split/mean.csv, error: $DATA/wdbc-split/error.csv}
    samples: $DATA/wdbc-split/design.csv
    blocks: none
    holdout: {fraction: 0.2}
  again: {views: {mean: $DATA/wdbc-split/test_mean.csv, error: $DATA/wdbc-split/test_error.csv}}
steps:
  clean: {type: preprocess, input: tumours, ops: [standardize]}
  model: {type: fit, input: clean, estimator: PMDCCA, params: {tau: 0.5}, outcome: diagnosis, cv: 3}
  factors: {type: fit, input: clean, estimator: GFA, params: {latent_dimensions: 2}, outcome: diagnosis}
  tuned: {type: search, input: clean, estimator: rCCA, param_grid: {c: [0.1, 0.9]}, outcome: diagnosis, cv: 3, outer_cv: 3}
  test: {type: permtest, input: tuned, n_permutations: 19}
  stable: {type: bootstrap, input: model, n_resamples: 20}
  rivals: {type: compare, input: [model, tuned], cv: 3}
  later: {type: evaluate, input: model, data: again, n_permutations: 19}
  enough: {type: curve, input: model, sizes: [20, 40], repeats: 3}
  end: {type: report}
`

// printed is what run and validate print, as another program would declare it.
type printed struct {
	Mistakes []mistakeJSON
	Steps    map[string]stepJSON
}

func (p project) printed(code int, args ...string) (answer printed) {
	p.Helper()
	output, err := p.command(append(args, "--json")...).Output()
	require.Equal(p, code, exitCode(err), "%s", output)
	p.check(json.Unmarshal(output, &answer))
	return answer
}

func TestRunPrintsResultsThatFitTheSchema(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("flow.yaml", everyStep)
	p.write("schema.json", p.ccaflow("schema", "results"))
	check := func(definition, file string) error {
		schema, err := jsonschema.NewCompiler().Compile(p.path("schema.json") + definition)
		p.check(err)
		var content any
		p.readJSON(file, &content)
		return schema.Validate(content)
	}

	require.EqualValues(t, "valid", p.printed(0, "validate", "flow.yaml").Steps["model"].Status)
	answer := p.printed(0, "run", "flow.yaml")
	seen := map[string]bool{}
	for name, step := range answer.Steps {
		file := filepath.Join(step.Folder, "result.json")
		require.JSONEq(t, p.read(file), string(step.Result), name)
		require.NoError(t, check("#/definitions/"+step.Type, file), name)
		require.NoError(t, check("", file), name)
		seen[step.Type] = true
	}
	require.Len(t, seen, len(steps.Types))
	require.NoError(t, check("", "results/flow/run.json"))
	require.Error(t, check("#/definitions/permtest", "results/flow/model/result.json"))

	tables := answer.Steps["model"].Tables
	require.Equal(t, []int{0}, tables["scores_mean"].TextColumns)
	require.Equal(t, []int{0, 1, 2}, tables["cv_predictions"].TextColumns)
	require.Equal(t, tables, p.printed(0, "run", "flow.yaml").Steps["model"].Tables)
}

func TestMistakesArePrintedWithTheirPlaces(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("flow.yaml", strings.Replace(everyStep, "PMDCCA", "PMDCA", 1))
	for _, command := range []string{"run", "validate"} {
		mistakes := p.printed(exitBadInput, command, "flow.yaml").Mistakes
		require.Equal(t, []mistakeJSON{{"flow.yaml", 11, 47, `step "model": unknown estimator "PMDCA"; did you mean "PMDCCA"?`}}, mistakes)
	}
	require.Contains(t, p.printed(exitBadInput, "run", "flow.yaml", "--jobs", "-1").Mistakes[0].Message, "--jobs")
}
