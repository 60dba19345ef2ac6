package steps_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner"
	"github.com/ccaflow/ccaflow/runner/console"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/steps"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// From here to the tests is all that a new type of step takes, besides its line in steps.Types.

var differenceType = &workflow.StepType{
	Name: "difference", Gives: workflow.Results,
	Ports:    []workflow.Port{{Key: "input", Takes: workflow.Rows}, {Key: "baseline", Takes: workflow.Rows}},
	Settings: func(uint64) any { return &difference{} },
}

// difference compares the sums of two inputs' first views.
type difference struct {
	Baseline string  `key:"baseline" custom:"true" help:"the rows to subtract"`
	Factor   float64 `key:"factor" default:"1" min:"0" help:"multiplies the difference"`

	sources []step.Source
}

func (d *difference) Bind(n *step.Node, _ *step.Problems) {
	d.sources = []step.Source{n.Source, n.Sources[n.Ports["baseline"][0]]}
}

func (d *difference) Describe(description cache.Description) (cache.Description, error) {
	return d.sources[0].Describe(description).With("baseline", d.sources[1].Describe(nil).Key()), nil
}

func (d *difference) Run(context.Context, step.Env) (results.Result, error) {
	var sums []float64
	for _, source := range d.sources {
		views, err := source.Data.Preprocess(source.Recipes)
		if err != nil {
			return nil, err
		}
		sums = append(sums, mat.Sum(views[0].Train))
	}
	return &number{Sums: sums, Value: d.Factor * (sums[0] - sums[1])}, nil
}

func (d *difference) Blank() results.Result { return &number{} }

func (*difference) Names([]string) []string { return []string{"value.csv"} }

func (d *difference) Memory() local.Need {
	return local.Need{Shared: 2 * 8 * int64(d.sources[0].Data.Values()), Remedy: "choose fewer rows"}
}

func (*difference) Show(shown *report.Step) { shown.Section = differenceSection }

func differenceSection(shown report.Step, _ string) report.Section {
	n := shown.Result.(*number)
	return report.Section{
		Heading:    "Differences",
		Paragraphs: []string{fmt.Sprintf("The difference is %g.", n.Value)},
		Figures:    []*report.Figure{{Name: "sums", Caption: "Both sums.", Chart: chart.Bars{Names: []string{"input", "baseline"}, Values: n.Sums}}},
		Tables:     []report.Table{{Columns: []report.TableColumn{{Header: "Sum of the input", Cells: []string{fmt.Sprint(n.Sums[0])}, Numeric: true}}}},
	}
}

type numberJSON struct {
	Value results.Nullable `json:"value"`
}

type number struct {
	Sums  []float64
	Value float64
	results.Warnings
}

func (n *number) Summary() []string { return nil }

func (n *number) Files() []results.File {
	return []results.File{
		results.Table("value.csv", "name", []string{"difference"}, []string{"value"}, mat.NewDense(1, 1, []float64{n.Value})),
		results.ResultFile(numberJSON{results.Nullable(n.Value)}, n.Warnings),
	}
}

var registry = workflow.Registry{Steps: append(slices.Clone(steps.Types), differenceType)}

// The toy comes before its second input, which must run first all the same.
const toyWorkflow = `version: 1
data:
  study:
    views: {a: a.csv, b: a.csv}
    allow_shared_features: true
steps:
  gap: {type: difference, input: study, baseline: prepared}
  prepared: {type: preprocess, ops: [center]}
  summary: {type: report}
`

func writeToyWorkflow(t *testing.T) (path string) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"toy.yaml": toyWorkflow, "a.csv": "id,x,y\np,1,2\nq,3,9\nr,5,4\ns,7,1\nt,4,4\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "toy.yaml")
}

func TestANewTypeOfStepRunsAndIsCached(t *testing.T) {
	path := writeToyWorkflow(t)
	store, err := cache.Open(t.TempDir(), cache.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	opts := runner.Options{Out: filepath.Join(t.TempDir(), "out"), Cache: store, Jobs: 2, Console: console.New(io.Discard, console.Options{})}
	defer opts.Console.Close()
	for _, c := range []struct {
		override      string
		status        runner.Status
		reason, value string
	}{
		{"seed=0", runner.Ran, "", "40"},
		{"steps.gap.factor=1", runner.Cached, "", "40"},
		{"steps.gap.factor=2", runner.Ran, "factor", "80"},
		{"steps.gap.baseline=study", runner.Ran, "baseline", "0"},
	} {
		flow, err := workflow.Load(path, registry, c.override)
		if err != nil {
			t.Fatal(err)
		}
		study, err := runner.Load(t.Context(), flow, "test", opts.Jobs, 0, zerolog.Nop())
		if err != nil {
			t.Fatal(err)
		}
		record, err := runner.Run(t.Context(), study, opts)
		if err != nil {
			t.Fatal(err)
		}
		gap := record.Steps["gap"]
		if gap.Status != c.status || !strings.Contains(gap.Reason, c.reason) || record.Steps["summary"].Status != c.status {
			t.Errorf("with %s: %+v", c.override, record.Steps)
		}
		for _, file := range [][2]string{
			{"gap/value.csv", "name,value\ndifference," + c.value + "\n"},
			{"gap/result.json", "{\n  \"value\": " + c.value + ",\n  \"warnings\": []\n}\n"},
			{"summary/report.html", "<h2>Differences</h2>"},
			{"summary/report.html", "The difference is " + c.value + "."},
			{"summary/report.html", "Sum of the input"},
			{"summary/figures/gap_sums.svg", "<svg"},
		} {
			written, err := os.ReadFile(filepath.Join(opts.Out, file[0]))
			if err != nil || !strings.Contains(string(written), file[1]) {
				t.Errorf("with %s: %s lacks %q (%v)", c.override, file[0], file[1], err)
			}
		}
		node := study.Nodes[slices.IndexFunc(study.Nodes, func(n *step.Node) bool { return n.Name == "gap" })]
		if !slices.Contains(node.Names(), "value.csv") || node.Memory().Shared != 2*8*20 {
			t.Errorf("with %s: names %v, memory %+v", c.override, node.Names(), node.Memory())
		}
	}
}

func TestANewTypesKeysAndPortsAreChecked(t *testing.T) {
	path := writeToyWorkflow(t)
	for override, want := range map[string]string{
		"steps.gap.factor=-1":                  "at least 0",
		"steps.gap.facter=2":                   `did you mean "factor"`,
		"steps.gap.baseline=prepard":           `unknown baseline "prepard"; did you mean "prepared"`,
		"steps.gap.baseline=summary":           `"summary" is a report step, but a difference step takes a data set or a preprocess step`,
		"steps.gap.baseline=[study, prepared]": "a difference step needs one baseline, not 2",
	} {
		_, err := workflow.Load(path, registry, override)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: got %v, want %s", override, err, want)
		}
	}
}
