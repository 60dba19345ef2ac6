package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/infer"
	"github.com/ccaflow/ccaflow/runner/report"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

var permtestType = &workflow.StepType{
	Name: "permtest", Ports: workflow.Input(workflow.FittedModel), Gives: workflow.Results, Distributed: true,
	Settings: func(seed uint64) any { return &Permtest{RandomState: seed} },
	Result:   results.PermtestJSON{},
}

// Permtest asks whether a model finds more than it would in shuffled rows.
type Permtest struct {
	Method       infer.MethodName `key:"method" default:"auto" help:"the kind of test"`
	Permutations int              `key:"n_permutations" default:"1000" min:"1" max:"10000000" help:"the number of permutations"`
	// Table is nil for drawn permutations. With a table, Permutations is 0 unless it was written.
	// Its content enters the key by the test's scheme.
	Table            *workflow.Permutations `key:"permutations" digest:"-" custom:"true" help:"your own permutations: a table with a row per sample and a column for each"`
	Exchange         string                 `key:"exchange" choices:"within,whole,both" help:"shuffle inside blocks, exchange whole blocks, or do both; by default as the data set says"`
	CV               *workflow.CV           `key:"cv" help:"the folds of method cv; by default the model's"`
	Features         bool                   `key:"features" default:"true" help:"test the features too"`
	Overall          bool                   `key:"overall" default:"true" help:"also test whether the views share anything linear, whatever the estimator"`
	SaveNullLoadings bool                   `key:"save_null_loadings" help:"write every permutation's loadings"`
	RandomState      uint64                 `key:"random_state" help:"seed of the permutations; by default the workflow's"`

	node *step.Node
	shuffler
	// folds are those of the test's search, and foldSeed draws them. Both enter the key by its plan.
	folds    workflow.CV `digest:"-"`
	foldSeed uint64      `digest:"-"`
}

// Check refuses keys that contradict each other.
func (p *Permtest) Check() error {
	if p.SaveNullLoadings && !p.Features {
		return errors.New("save_null_loadings needs the test of features; remove one of the two keys")
	}
	if p.CV != nil && p.Method != infer.Auto && !p.Method.Method().Traits().Folds {
		return fmt.Errorf("method %s has no folds; remove cv, or use method cv", p.Method)
	}
	return nil
}

// Read reads the custom keys.
func (p *Permtest) Read(r workflow.Reader) {
	r.CheckExchange()
	r.Folds("cv", p.CV)
	if p.Exchange == "" && r.Data != nil {
		p.Exchange = r.Data.Exchange
	}
	p.Table = r.Permutations("permutations")
	if p.Table != nil && !r.Has("n_permutations") {
		p.Permutations = 0
	}
}

// Bind implements [step.Step].
func (p *Permtest) Bind(n *step.Node, problems *step.Problems) {
	p.node = n
	p.source, p.exchange, p.seed = n.Source, p.Exchange, p.RandomState
	p.test = infer.Test{Permutations: p.Permutations, Tuned: n.Model.Search != nil, Features: p.Features, KeepNullLoadings: p.SaveNullLoadings, Overall: p.Overall}
	if !problems.Any() {
		problems.Add("input", checkRelated(n.Data, n.Source, n.Source.Data.Target))
	}
	if !problems.Any() && p.Table == nil {
		problems.Add("input", checkStationary(n.Source, p.exchangeOf(n.Source.Data.Train)))
	}
	if problems.Any() {
		return
	}
	dimensions := slices.Max(dimensionsOf(n))
	p.test.Method, p.test.Reason = p.method()
	traits := p.test.Method.Traits()
	if len(n.Source.Data.Views) == 1 {
		p.bindOneView(problems, dimensions)
		return
	}
	for _, estimator := range n.Model.Estimators() {
		if traits.NeedsWeights && !estimator.Linear && !estimator.MayBeLinear && dimensions > 1 {
			problems.Add("method", infer.NeedsWeights(estimator.Name))
		}
	}
	switch {
	case traits.Holdout:
		problems.Add("method", p.bindHoldout())
	case traits.Folds || n.Source.Data.Target != nil: // An outcome is always tested in folds.
		problems.Add("cv", p.bindFolds(dimensions))
	}
	if traits.Holdout && !p.Features {
		return
	}
	if p.Table != nil {
		problems.Add("permutations", p.bindTraining())
	} else {
		problems.Add("input", p.bindTraining())
	}
}

// method returns the test, and why.
func (p *Permtest) method() (method infer.Method, reason string) {
	switch {
	case p.Method != infer.Auto:
		return p.Method.Method(), "the workflow asks for it"
	case p.CV != nil:
		return infer.CrossValidated{}, "the workflow gives it folds"
	case p.node.Source.Data.Holdout == nil:
		return infer.CrossValidated{}, "the data set has no held-out rows"
	case len(p.node.Source.Data.Views) > 1 && !p.node.Source.Data.Holdout.Linked(nil):
		return infer.CrossValidated{}, "the held-out rows have only one view"
	case p.Table != nil:
		return infer.CrossValidated{}, "your permutations are of the training rows"
	case len(p.node.Source.Data.Views) == 1 && len(p.node.Source.Data.HoldoutTarget.Known()) == 0:
		return infer.CrossValidated{}, "the held-out rows' outcome is not known"
	case p.holdoutIsTooSmall():
		return infer.CrossValidated{}, "the held-out rows or blocks are too few to permute"
	}
	return infer.HeldOut{}, "the data set has held-out rows, which no fit has seen"
}

// Names lists the files of any method.
func (*Permtest) Names(views []string) []string {
	names := perView(views, "loadings", "loading_p_values", "loading_q_values", "cross_loadings", "feature_p_values")
	for _, view := range views {
		names = append(names, "null_loadings_"+view+".npy")
	}
	return append(names, "null_correlations.csv", "null_largest.csv")
}

// Blank implements [step.Step].
func (p *Permtest) Blank() results.Result { return &results.Permtest{} }

// Describe implements [step.Step].
func (p *Permtest) Describe(d cache.Description) (cache.Description, error) {
	d, err := describeModel(d, p.node)
	if p.test.Holdout != nil || p.test.Outcome != nil && p.test.Method.Traits().Holdout {
		d = p.node.Source.DescribeHoldout(d)
	}
	return d, err
}

// Run implements [step.Step].
func (p *Permtest) Run(ctx context.Context, env step.Env) (results.Result, error) {
	model, err := fittedModel(ctx, p.node.Parents[0], env)
	if err != nil {
		return nil, err
	}
	test := p.test
	fits := test.Fits(model.Pipeline.Params.Dimensions())
	env.Runner.Log.Info().Msgf("method %s, because %s", test.Method.Traits().Name, test.Reason)
	env.Runner.Log.Info().Msgf("the test needs %d fits", fits)
	if test.Method.Traits().Holdout {
		env.Runner.Forecast(fits, "features: false would need none")
	} else {
		env.Runner.Forecast(fits, "a holdout in the data set would be cheaper")
	}
	result, err := test.Run(ctx, model)
	if err != nil {
		return nil, err
	}
	result.Warnings = append(result.Warnings, p.warnings...)
	return result, nil
}

// Show implements [step.Shown].
func (*Permtest) Show(shown *report.Step) { shown.Section = report.PermtestSection }

// foldsOf implements [foldUser].
func (p *Permtest) foldsOf(model *step.Node) usedFolds {
	if p.node.Parents[0] != model || !p.test.Method.Traits().Folds {
		return usedFolds{}
	}
	return usedFolds{folds: p.test.Search.Folds, words: p.test.Folds, ofTest: true}
}

// userPermutations implements [permutationUser].
func (p *Permtest) userPermutations() [][]int {
	if p.Table == nil || p.test.Training == nil {
		return nil
	}
	return p.test.Training.Table
}
