package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// reporter shows its inputs and all that they descend from.
type reporter struct {
	node  *Node
	title string
	shown []*Node
}

func newReport(n *Node, settings *workflow.Report, flow *workflow.Workflow) *reporter {
	r := &reporter{node: n, title: cmp.Or(settings.Title, flow.Name)}
	r.show(n.Parents)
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
	study := r.study()
	d = d.With("title", study.Title).With("seed", study.Seed).With("data", asJSON(study.Data))
	for i, step := range study.Steps {
		step.Result = nil
		d = d.With("step "+step.Name, asJSON(step)+" "+r.shown[i].digest.String())
	}
	return d, nil
}

func (r *reporter) run(ctx context.Context, work *Work) (results.Result, error) {
	result := &results.Report{}
	return result, work.onOneCore(ctx, func() (err error) {
		result.Contents, err = report.Build(r.study())
		return err
	})
}

func (r *reporter) study() report.Study {
	study := report.Study{Title: r.title, Seed: r.node.seed, Version: r.node.build.Version}
	for _, n := range r.shown {
		if n.Parents == nil && !slices.ContainsFunc(study.Data, func(d report.Data) bool { return d.Name == n.Data.Name }) {
			study.Data = append(study.Data, describeData(n.Data.Name, n.source.data))
		}
		step := report.Step{Name: n.Name, Type: n.Type, Input: n.Inputs[0], Data: n.Data.Name, Result: n.Result}
		for _, recipe := range n.source.recipes {
			step.Recipes = append(step.Recipes, mapped(recipe, prep.Operation.Name))
		}
		if model, ok := n.kind.(interface{ base() *learner }); ok {
			step.Citation = model.base().estimator.Citation
		}
		study.Steps = append(study.Steps, step)
	}
	return study
}

func describeData(name string, data *Data) report.Data {
	shown := report.Data{Name: name, Samples: data.Train.Len(), Dropped: data.Dropped, Blocks: data.Blocks}
	if data.Holdout != nil {
		shown.HeldOut = data.Holdout.Len()
	}
	for i, view := range data.Views {
		shown.Views = append(shown.Views, report.View{
			Name: view.Name, Features: len(view.Features), Missing: data.Missing(i), Hash: data.TrainHashes[i].String(),
		})
	}
	return shown
}
