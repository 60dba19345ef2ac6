package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func serveLab() { sdk.Serve(sdk.Family{Name: "lab", Operations: []sdk.Operation{scale{}}}) }

// scale standardises the first few features, and adds any columns of the samples to each. It misbehaves on request.
type scale struct{}

func (scale) Spec() sdk.OperationSpec {
	return sdk.OperationSpec{Name: "Scale", Words: "scaled as the lab does", Params: []sdk.Param{
		{Name: "keep", Type: sdk.Int, Default: 1000, Range: sdk.AtLeast(1)},
		{Name: "named", Type: sdk.Bool, Default: true},
		{Name: "add", Type: sdk.Confounds},
		{Name: "mood", Type: sdk.String, Default: "fine"},
	}}
}

type scaled struct {
	Means, Factors []float64
	Names          []string
}

func (scale) Learn(_ context.Context, req sdk.LearnRequest) (sdk.Transformer, error) {
	n, p := req.X.Dims()
	switch mood := req.Params.Text("mood"); {
	case mood == "refuse" && n < 500:
		return nil, errors.New("too few rows")
	case mood == "crash" && n < 500:
		if _, err := os.Stat("mended"); err != nil {
			os.Exit(3)
		}
	case mood == "scribble":
		req.X.Set(0, 0, 0)
	}
	keep := min(p, req.Params.Int("keep"))
	means := numeric.Means(req.X)
	learnt := scaled{Means: means[:keep], Factors: numeric.Reciprocals(math.Sqrt(float64(n-1)), numeric.Norms(req.X, means))[:keep]}
	if req.Params.Bool("named") {
		learnt.Names = req.Features[:keep]
	}
	return learnt, nil
}

func (scale) Load(state []byte) (sdk.Transformer, error) {
	var parts [2][]float64
	err := sdk.UnmarshalState(state, &parts)
	return scaled{Means: parts[0], Factors: parts[1]}, err
}

func (s scaled) MarshalBinary() ([]byte, error) {
	return sdk.MarshalState([2][]float64{s.Means, s.Factors})
}

func (s scaled) Features() []string { return s.Names }

func (s scaled) Transform(rows sdk.Rows) (*mat.Dense, error) {
	out := mat.NewDense(rows.X.RawMatrix().Rows, len(s.Means), nil)
	out.Apply(func(i, j int, _ float64) float64 {
		value := (rows.X.At(i, j) - s.Means[j]) * s.Factors[j]
		for _, column := range rows.Samples {
			value += column.Numbers[i]
		}
		return value
	}, out)
	return out, nil
}

const labFlow = `version: 1
plugins: {lab: {command: [lab], sources: [code.txt]}}
data:
  study: {views: {mean: $DATA/wdbc/mean.csv, error: $DATA/wdbc/error.csv}}
steps:
`

func newLab(t *testing.T, steps string) project {
	t.Parallel()
	p := newProject(t)
	p.write("code.txt", "1")
	p.write("flow.yaml", labFlow+steps)
	return p
}

func TestAPluginsOperationIsLearntInEachFoldAndSaved(t *testing.T) {
	p := newLab(t, `
  ours: {type: preprocess, input: study, ops: [standardize]}
  theirs: {type: preprocess, input: study, ops: [lab/scale], export: true}
  a: {type: fit, input: ours, estimator: PLS, params: {latent_dimensions: 2}, cv: 5}
  b: {type: fit, input: theirs, estimator: PLS, params: {latent_dimensions: 2}, cv: 5}
  tuned: {type: search, input: theirs, estimator: PLS, param_grid: {lab/Scale.keep__error: [1, 4], lab/Scale.named: [false]}, cv: 3}
  test: {type: permtest, input: tuned, n_permutations: 20}
  intervals: {type: bootstrap, input: tuned, n_resamples: 5}
  summary: {type: report}`)
	p.run("out")
	require.InDeltaSlice(t, p.result("a").CVCorrelations, p.result("b").CVCorrelations, 1e-12)
	require.InDeltaSlice(t, p.column("out/a/cv_scores_mean.csv", "dim1"), p.column("out/b/cv_scores_mean.csv", "dim1"), 1e-10)
	names := func(file string) []string {
		labels, _ := p.table(file)
		return labels
	}
	require.Equal(t, names("out/a/weights_mean.csv"), names("out/b/weights_mean.csv"))
	require.Equal(t, []string{"Scale1", "Scale2", "Scale3", "Scale4"}, names("out/tuned/weights_error.csv"))
	require.Len(t, names("out/tuned/loadings_error.csv"), 10)
	require.Contains(t, p.read("out/summary/report.html"), "Features were scaled as the lab does")

	transform := []string{"transform", "out/tuned/model.ccaflow", "--view", "error=" + dataDir + "/wdbc/error.csv", "--out", "new"}
	require.Contains(t, p.refused(transform...), `needs the operation "lab/Scale"`)
	p.ccaflow(append(transform, "--workflow", "flow.yaml")...)
	require.Equal(t, p.read("out/tuned/scores_error.csv"), p.read("new/scores_error.csv"))

	require.Equal(t, runner.Cached, p.run("out").Steps["b"].Status)
	p.write("code.txt", "2")
	steps := p.run("out").Steps
	require.Equal(t, []runner.Status{runner.Cached, runner.Ran}, []runner.Status{steps["a"].Status, steps["b"].Status})
}

func TestAnOperationsCrashIsNeverCachedAsAFailedFold(t *testing.T) {
	p := newLab(t, `
  clean: {type: preprocess, input: study, ops: [lab/Scale]}
  tuned: {type: search, input: clean, estimator: PLS, param_grid: {lab/Scale.mood: [fine, refuse, crash]}, cv: 3}`)
	_, stderr, code := p.attempt("run", "flow.yaml", "--out", "out")
	require.Equal(t, exitFailed, code)
	require.Contains(t, stderr, `plugin "lab" is at fault: it crashed`)
	p.write("mended", "")
	p.run("out")
	warnings := strings.Join(p.result("tuned").Warnings, "\n")
	require.Contains(t, warnings, "too few rows")
	require.NotContains(t, warnings, "crashed")
}

func TestMistakesInAPluginsOperation(t *testing.T) {
	p := newLab(t, "")
	for op, message := range map[string]string{
		"lab/Scal":                `did you mean "lab/Scale"`,
		"Scale":                   "write lab/Scale",
		"lab/Scale: 0":            "keep must be",
		"lab/Scale: {kep: 2}":     `did you mean "keep"`,
		"lab/Scale: {add: [age]}": "samples",
	} {
		p.write("flow.yaml", labFlow+"  clean: {type: preprocess, input: study, ops: ["+op+"]}")
		require.Contains(t, p.refused("validate", "flow.yaml"), message, op)
	}
	require.Contains(t, p.ccaflow("plugin", "test", "lab"), "ok    Scale: new rows leave no trace")
	stdout, _, code := p.attempt("plugin", "test", "--params", "{mood: scribble}", "lab")
	require.Equal(t, exitFailed, code)
	require.Contains(t, stdout, "FAIL  Scale: inputs stay untouched")
}

// The operation writes a column into both of two independent views, which is no link between them.
func TestTestsAllowForTheColumnsThatAnOperationReads(t *testing.T) {
	p := newLab(t, "")
	random := numeric.NewRand(0, "reads", 0)
	noise := func(int, int) any { return random.NormFloat64() }
	const studies = 6
	flow := "version: 1\nplugins: {lab: {command: [lab]}}\ndata:\n"
	steps := "steps:\n"
	for i := range studies {
		for _, file := range []string{"x", "y", "s"} {
			p.writeCells(fmt.Sprint(file, i, ".csv"), 60, []string{"u", "v", "w"}, noise)
		}
		flow += strings.ReplaceAll("  d#: {views: {x: x#.csv, y: y#.csv}, samples: s#.csv}\n", "#", fmt.Sprint(i))
		steps += strings.ReplaceAll(`  c#: {type: preprocess, input: d#, ops: [lab/Scale: {add: u}]}
  m#: {type: fit, input: c#, estimator: PLS}
  t#: {type: permtest, input: m#, n_permutations: 39, features: false}
`, "#", fmt.Sprint(i))
	}
	p.write("flow.yaml", flow+steps)
	p.run("out")
	significant := 0
	for i := range studies {
		require.Greater(t, p.result(fmt.Sprint("m", i)).Correlations[0], 0.5, "the data hold no trap")
		if p.result(fmt.Sprint("t", i)).PValues[0] <= 0.05 {
			significant++
		}
	}
	require.LessOrEqual(t, significant, 1)
	transform := []string{"transform", "out/m0/model.ccaflow", "--workflow", "flow.yaml", "--view", "x=x0.csv", "--out", "new"}
	require.Contains(t, p.refused(transform...), "--samples")
	p.ccaflow(append(transform, "--samples", "s0.csv")...)
	require.Equal(t, p.read("out/m0/scores_x.csv"), p.read("new/scores_x.csv"))
	p.write("flow.yaml", flow+steps+"  cohort: {type: evaluate, input: m0, data: later}")
	p.editFlow("steps:", "  later: {views: {x: later.csv}, samples: ages.csv}\nsteps:")
	p.write("later.csv", "id,u,v,w\nn1,1,2,3\nn2,0,1,1\nn3,2,0,1\n")
	p.write("ages.csv", "id,u\nn1,0.5\nn2,1\nn3,0\n")
	p.run("out")
	require.Len(t, p.column("out/cohort/scores_x.csv", "dim1"), 3)
	p.write("flow.yaml", flow+steps+"  predicting: {type: fit, input: c0, estimator: PLS, outcome: u}")
	require.Contains(t, p.refused("validate", "flow.yaml"), "is read by lab/Scale")
}
