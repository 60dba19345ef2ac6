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
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// reporter shows its inputs and all that they descend from.
type reporter struct {
	node  *Node
	shown []*Node
	// study lacks only the steps.
	study report.Study
}

func newReport(n *Node, settings *workflow.Report, flow *workflow.Workflow, problems *problems) *reporter {
	r := &reporter{node: n, study: report.Study{
		Title: cmp.Or(settings.Title, flow.Name), Seed: n.seed, Formats: settings.Formats,
		Version: n.build.Version, Build: n.build.Identity, Platform: runtime.Version() + " for " + runtime.GOARCH,
	}}
	r.show(n.Parents)
	var missing error
	for _, shown := range r.shown {
		if !slices.ContainsFunc(r.study.Data, func(d report.Data) bool { return d.Name == shown.Data.Name }) {
			data, err := describeData(shown.Data.Name, shown.source.data, settings.ColorBy)
			r.study.Data, missing = append(r.study.Data, data), cmp.Or(missing, err)
		}
	}
	// Of several data sets, one with the column is enough.
	if !slices.ContainsFunc(r.study.Data, func(d report.Data) bool { return d.Colours != nil }) {
		problems.add("color_by", missing)
	}
	return r
}

func (r *reporter) show(nodes []*Node) {
	for _, n := range nodes {
		if !slices.Contains(r.shown, n) {
			r.show(n.Parents)
			r.shown = append(r.shown, n)
		}
	}
}

func (r *reporter) blank() results.Result { return &results.Report{} }

// describe includes names, unlike other steps', because the report shows them.
func (r *reporter) describe(d cache.Description) (cache.Description, error) {
	d = d.With("title", r.study.Title).With("seed", r.study.Seed).With("formats", r.study.Formats).With("data", hashOf(r.study.Data))
	for _, n := range r.shown {
		d = d.With("step "+n.Name, hashOf([]any{describeStep(n), n.Digest}))
	}
	return d, nil
}

func (r *reporter) run(ctx context.Context, work *Work) (results.Result, error) {
	result, study := &results.Report{}, r.study
	for _, n := range r.shown {
		step := describeStep(n)
		step.Result = n.Result
		study.Steps = append(study.Steps, step)
	}
	return result, work.OnOneCore(ctx, func() (err error) {
		result.Contents, err = report.Build(study)
		return err
	})
}

func describeStep(n *Node) report.Step {
	step := report.Step{Name: n.Name, Type: n.Type, Input: n.Inputs[0], Data: n.Data.Name, Settings: workflow.Keys(n.Settings)}
	for _, recipe := range n.source.recipes {
		step.Recipes = append(step.Recipes, lists.Map(recipe, func(op prep.Operation) report.Operation {
			return report.Operation{Name: op.Name(), Options: workflow.Keys(op)}
		}))
	}
	if model, ok := n.kind.(modelStep); ok {
		estimator := model.base().estimator
		step.Citation = estimator.Citation
		step.Settings = append(step.Settings, fmt.Sprintf("estimator: %s/%s", estimator.Family.Name, estimator.Name), fmt.Sprintf("plugin: %.12s", model.base().identity))
	}
	blocks := n.source.data.Blocks
	switch settings := n.Settings.(type) {
	case *workflow.Preprocess:
		for _, op := range settings.Ops {
			step.Settings = append(step.Settings, op.Operation.Name())
		}
	case *workflow.Fit:
		if settings.CV != nil {
			step.Folds = settings.CV.Words(blocks)
		}
	case *workflow.Search:
		if step.Folds = settings.CV.Words(blocks); settings.OuterCV != nil {
			step.OuterFolds = settings.OuterCV.Words(blocks)
		}
		for _, space := range settings.Strategy.Spaces {
			step.Settings = append(step.Settings, "searched: "+space.String())
		}
	}
	return step
}

func describeData(name string, data *Data, colourBy string) (shown report.Data, err error) {
	shown = report.Data{
		Name: name, Samples: data.Train.Len(), HeldOut: data.Holdout.Len(), Dropped: data.Dropped, Blocks: data.Blocks, Warnings: data.Warnings,
	}
	for i, view := range data.Views {
		shown.Views = append(shown.Views, report.View{
			Name: view.Name, Features: len(view.Features), Missing: data.Missing(i), Hash: data.TrainHashes[i].String(),
		})
		if data.Holdout != nil {
			shown.Views[i].HoldoutHash = data.HoldoutHashes[i].String()
		}
	}
	if colourBy == "" {
		return shown, nil
	}
	trained, err := labelsOf(data.Train, colourBy)
	if err == nil {
		held, _ := labelsOf(data.Holdout, colourBy) // Held-out files need not have the column.
		shown.ColourBy, shown.Colours = colourBy, slices.Concat(trained, held)
	}
	return shown, err
}

// labelsOf spells numbers one way, and has "" for what is missing, even after an error.
func labelsOf(rows *dataset.Rows, name string) ([]string, error) {
	labels := make([]string, rows.Len())
	if rows == nil || rows.Samples == nil {
		return labels, fmt.Errorf(`color_by needs a table of samples with the column %q; add "samples" to the data set`, name)
	}
	column, err := rows.Samples.Labels(name)
	for i := 0; i < len(labels) && err == nil; i++ {
		if labels[i] = column.Text[i]; labels[i] != "" && column.Numbers != nil {
			labels[i] = strconv.FormatFloat(column.Numbers[i], 'f', -1, 64)
		}
	}
	return labels, err
}
