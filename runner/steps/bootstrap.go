package steps

import (
	"context"
	"fmt"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/infer"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/work/local"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

var bootstrapType = &workflow.StepType{
	Name: "bootstrap", Ports: workflow.Input(workflow.FittedModel), Gives: workflow.Results, Distributed: true,
	Settings: func(seed uint64) any { return &Bootstrap{RandomState: seed} },
	Result:   results.BootstrapJSON{},
}

// Bootstrap repeats the pipeline on resampled rows, to see how far the loadings move.
type Bootstrap struct {
	Resamples   int    `key:"n_resamples" default:"1000" min:"2" max:"1000000" help:"the number of resamples"`
	RandomState uint64 `key:"random_state" help:"seed of the resamples; by default the workflow's"`

	node    *step.Node
	sampler resample.Sampler
}

// Bind implements [step.Step].
func (b *Bootstrap) Bind(n *step.Node, problems *step.Problems) {
	const fewestUnits = 6
	b.node = n
	data := n.Source.Data
	b.sampler = resample.NewSampler(data.Train.Len(), data.ResamplingUnits(data.Train), b.RandomState)
	if units := b.sampler.Units(); units < fewestUnits {
		err := fmt.Errorf("a bootstrap needs %d rows, blocks or runs in time to draw from, and there are %d", fewestUnits, units)
		if data.Blocks != "" {
			err = fmt.Errorf("%w of %s; if the samples inside those are unrelated, give the data set narrower `blocks`", err, data.Describe(data.Blocks))
		}
		problems.Add("input", err)
	}
}

// Names lists the intervals, ratios and frequencies.
func (*Bootstrap) Names(views []string) []string {
	return perView(views, "loadings", "loadings_lower", "loadings_upper", "weights_lower", "weights_upper", "bootstrap_ratios", "selection_frequency")
}

// Memory implements [step.Large]. Each loading and weight keeps a twentieth of its resamples: the two tails.
func (b *Bootstrap) Memory() local.Need {
	f := modelFootprint(b.node)
	tails := 2 * f.loadings * (float64(b.Resamples)/20 + 15)
	return withRepeats(f.model(), f.resample(), tails, "lower n_resamples")
}

// Blank implements [step.Step].
func (b *Bootstrap) Blank() results.Result { return &results.Bootstrap{} }

// Describe implements [step.Step].
func (b *Bootstrap) Describe(d cache.Description) (cache.Description, error) {
	return describeModel(d, b.node)
}

// Run implements [step.Step].
func (b *Bootstrap) Run(ctx context.Context, env step.Env) (results.Result, error) {
	model, err := fittedModel(ctx, b.node.Parents[0], env)
	if err != nil {
		return nil, err
	}
	result, err := infer.Bootstrap(ctx, model, b.sampler, b.Resamples)
	if err != nil {
		return nil, err
	}
	result.Conditional = b.node.Model.Search != nil
	return result, nil
}
