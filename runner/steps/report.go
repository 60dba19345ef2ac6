package steps

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/report/chart"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

var reportType = &workflow.StepType{
	Name: "report", Ports: []workflow.Port{{Key: "input", Takes: workflow.Results, Many: true}},
	Settings: func(uint64) any { return &Report{} },
}

// Report shows its inputs and all that they descend from.
type Report struct {
	Title   string   `key:"title" help:"the report's heading"`
	ColorBy string   `key:"color_by" help:"the column of samples that colours the score plots"`
	Formats []string `key:"formats" choices:"svg,pdf,png" help:"the formats of the figures' files; svg is always written"`

	shown []*step.Node
	// study lacks only the steps.
	study report.Study
}

// Bind implements [step.Step].
func (r *Report) Bind(n *step.Node, problems *step.Problems) {
	r.shown = n.Ancestors()
	n.Needs = r.shown
	r.study = report.Study{
		Title: cmp.Or(r.Title, n.Flow.Name), Seed: n.Flow.Seed, Formats: r.Formats,
		Version: n.Build.Version, Build: n.Build.Identity, Platform: runtime.Version() + " for " + runtime.GOARCH,
	}
	var missing error
	for _, shown := range r.shown {
		if shown.Data != nil && !slices.ContainsFunc(r.study.Data, func(d report.Data) bool { return d.Name == shown.Data.Name }) {
			data, err := describeData(shown.Data.Name, shown.Source.Data, r.ColorBy)
			r.study.Data = append(r.study.Data, data)
			missing = cmp.Or(missing, err)
		}
	}
	// Of several data sets, one with the column is enough.
	if !slices.ContainsFunc(r.study.Data, func(d report.Data) bool { return d.Colours != nil }) {
		problems.Add("color_by", missing)
	}
}

// Blank implements [step.Step].
func (r *Report) Blank() results.Result { return &results.Report{} }

// Describe implements [step.Step]. It includes names, unlike other steps', because the report shows them.
func (r *Report) Describe(d cache.Description) (cache.Description, error) {
	d = d.With("title", r.study.Title).With("seed", r.study.Seed).With("formats", r.study.Formats).With("data", work.Digest(r.study.Data))
	for _, n := range r.shown {
		d = d.With("step "+n.Name, work.Digest(describeStep(n), n.Digest))
	}
	return d, nil
}

// Run implements [step.Step].
func (r *Report) Run(ctx context.Context, env step.Env) (results.Result, error) {
	study := r.study
	for _, n := range r.shown {
		shown := describeStep(n)
		shown.Result = n.Result
		study.Steps = append(study.Steps, shown)
	}
	result := &results.Report{}
	return result, env.Runner.Do(ctx, func() (err error) {
		result.Contents, err = report.Build(study)
		return err
	})
}

// describeStep gives the step's plain keys, and whatever its method show adds.
func describeStep(n *step.Node) report.Step {
	shown := report.Step{Name: n.Name, Type: n.Type, Inputs: n.Inputs, Settings: workflow.Keys(n.Settings)}
	if n.Data != nil {
		shown.Data = n.Data.Name
	}
	recipes := n.Source.Recipes
	if n.Model != nil {
		recipes = chosen(n).Recipes
	}
	for _, recipe := range recipes {
		shown.Recipes = append(shown.Recipes, lists.Map(recipe, func(op prep.Operation) report.Operation {
			return report.Operation{Name: op.Name(), Options: workflow.Keys(op)}
		}))
	}
	if settings, ok := n.Settings.(interface{ show(*report.Step) }); ok {
		settings.show(&shown)
	}
	return shown
}

// chosen is the pipeline of a model that is done.
func chosen(n *step.Node) fit.Pipeline {
	pipeline, _ := n.Model.Pipeline() // Its step would have failed.
	return pipeline
}

func showEstimator(shown *report.Step, n *step.Node) {
	estimator := chosen(n).Estimator
	code, _ := estimator.Family.Identity() // Binding has checked it.
	shown.Citation = estimator.Citation
	shown.Settings = append(shown.Settings, "estimator: "+estimator.FullName(), fmt.Sprintf("plugin: %.12s", code))
}

func describeData(name string, data *step.Data, colourBy string) (shown report.Data, err error) {
	shown = report.Data{
		Name: name, Samples: data.Train.Len(), HeldOut: data.Holdout.Len(), Dropped: data.Dropped, Blocks: data.Blocks, Warnings: data.Warnings,
	}
	for i, view := range data.Views {
		shown.Views = append(shown.Views, report.View{
			Name: view.Name, Features: len(view.Features), Missing: data.Missing(i), Hash: data.TrainHashes[i].String(),
		})
		if data.Holdout.Has(i) {
			shown.Views[i].HoldoutHash = data.HoldoutHashes[i].String()
		}
	}
	if colourBy == "" {
		return shown, nil
	}
	shown.Colours, err = labelsOf(data.Dataset, colourBy)
	if err == nil {
		shown.ColourBy = colourBy
	}
	return shown, err
}

// labelsOf returns a column's cells for the training and then the held-out rows, with "" for what is missing.
func labelsOf(data *dataset.Dataset, name string) ([]string, error) {
	samples := data.Train.Samples
	if samples == nil {
		return nil, fmt.Errorf(`color_by needs a table of samples with the column %q; add "samples" to the data set`, name)
	}
	column, err := samples.LabelsAsWritten(name)
	if err != nil {
		return nil, err
	}
	_, levels := column.Groups()
	// Many numbers are shaded, and then their spelling does not matter.
	if column.Numbers == nil || len(levels) <= chart.MostLabels {
		if _, err := samples.Labels(name); err != nil {
			return nil, err
		}
	}
	trained, held := withPoints(column), make([]string, data.Holdout.Len())
	if data.Holdout != nil {
		column, err := data.Holdout.Samples.LabelsAsWritten(name)
		if err == nil { // Held-out files need not have the column.
			held = withPoints(column)
		}
	}
	levels = slices.Compact(slices.Sorted(slices.Values(trained)))
	for i, level := range table.MatchLabels(held, levels) {
		if level >= 0 {
			held[i] = levels[level]
		}
	}
	return slices.Concat(trained, held), nil
}

// withPoints returns the cells as written, except numbers that only their file's notation can read, such as 1,5.
func withPoints(column *table.Column) []string {
	cells := slices.Clone(column.Text)
	for i, number := range column.Numbers {
		plain, err := strconv.ParseFloat(cells[i], 64)
		if cells[i] != "" && (err != nil || plain != number) {
			cells[i] = strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return cells
}
