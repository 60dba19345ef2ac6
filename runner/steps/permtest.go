package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/infer"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/work"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

var permtestType = &workflow.StepType{
	Name: "permtest", Ports: workflow.Input(workflow.FittedModel), Gives: workflow.Results, Distributed: true,
	Settings: func(seed uint64) any { return &Permtest{RandomState: seed} },
}

// Permtest asks whether a model finds more than it would in shuffled rows.
type Permtest struct {
	Method       string `key:"method" default:"auto" choices:"auto,simple,stepwise,cv,holdout" help:"the kind of test"`
	Permutations int    `key:"n_permutations" default:"1000" min:"1" max:"10000000" help:"the number of permutations"`
	// Table is nil for drawn permutations. With a table, Permutations is 0 unless it was written.
	Table            *table.Source `key:"permutations" custom:"true" help:"your own permutations: a row per sample and a column for each"`
	Exchange         string        `key:"exchange" choices:"within,whole" help:"shuffle inside blocks, or swap whole blocks; by default as the data set says"`
	Features         bool          `key:"features" default:"true" help:"test the features too"`
	SaveNullLoadings bool          `key:"save_null_loadings" help:"write every permutation's loadings"`
	RandomState      uint64        `key:"random_state" help:"seed of the permutations; by default the workflow's"`

	node *step.Node
	test infer.Test
}

// Check refuses keys that contradict each other.
func (p *Permtest) Check() error {
	if p.SaveNullLoadings && !p.Features {
		return errors.New("save_null_loadings needs the test of features; remove one of the two keys")
	}
	return nil
}

// Read reads the custom keys.
func (p *Permtest) Read(r workflow.Reader) {
	r.CheckExchange()
	if p.Exchange == "" && r.Data != nil {
		p.Exchange = r.Data.Exchange
	}
	p.Table = r.Table("permutations")
	if p.Table != nil && !r.Has("n_permutations") {
		p.Permutations = 0
	}
}

// Bind implements [step.Step].
func (p *Permtest) Bind(n *step.Node, problems *step.Problems) {
	p.node = n
	p.test = infer.Test{Permutations: p.Permutations, Tuned: n.Model.Search != nil, Features: p.Features, KeepNullLoadings: p.SaveNullLoadings}
	if problems.Any() {
		return
	}
	plan, planErr := n.Model.Plan()
	var dimensions int
	if p.test.Tuned {
		dimensions = plan.MostDimensions()
	} else {
		pipeline, _ := n.Model.Pipeline() // The workflow has checked it.
		dimensions = pipeline.Params.Dimensions()
	}
	estimator := n.Model.Base.Estimator
	p.test.Method, p.test.Reason = infer.Choose(p.Method, infer.Situation{
		Dimensions: dimensions, Holdout: n.Source.Data.Holdout != nil, Tuned: p.test.Tuned, Linear: estimator.Linear, OwnTable: p.Table != nil,
	})
	switch p.test.Method {
	case infer.HeldOut:
		problems.Add("method", p.bindHoldout())
	case infer.Stepwise:
		if !estimator.Linear && dimensions > 1 {
			problems.Add("method", fmt.Errorf("stepwise needs weights beyond dimension 1, and %s has none: regression cannot remove a nonlinear score; use method cv", estimator.Name))
		}
	case infer.CrossValidated:
		problems.Add("method", planErr)
		p.test.Search = plan
	case infer.Auto:
		p.test.Search = plan
	}
	if p.test.Method == infer.HeldOut && !p.Features {
		return
	}
	if p.Table != nil {
		problems.Add("permutations", p.bindTraining())
	} else {
		problems.Add("input", p.bindTraining())
	}
}

func (p *Permtest) bindHoldout() (err error) {
	n, data := p.node, p.node.Source.Data
	switch {
	case data.Holdout == nil:
		return fmt.Errorf(`method holdout needs held-out rows; add "holdout" to data set %q`, n.Data.Name)
	case data.Blocks == "" && n.Model.Groups != "":
		return fmt.Errorf("the folds keep groups of %q together, so the holdout must too; add `blocks: %[1]s` to data set %q", n.Model.Groups, n.Data.Name)
	case p.Table != nil:
		return errors.New("your permutations are of the training rows, so method holdout cannot use them; choose another method")
	}
	if p.test.Holdout, err = p.scheme(data.Holdout, p.exchange(data.Holdout, blocksOf(data, data.Holdout))); err != nil {
		return fmt.Errorf("in the holdout, %w", err)
	}
	return nil
}

func (p *Permtest) bindTraining() (err error) {
	rows := p.node.Source.Data.Train
	exchange := p.exchange(rows, relatedRows(p.node))
	if p.Table != nil {
		if exchange.Table, err = readPermutations(*p.Table, exchange, rows.IDs); err != nil {
			return err
		}
	}
	if p.test.Training, err = p.scheme(rows, exchange); err != nil || p.Table == nil {
		return err
	}
	given, moving := len(exchange.Table), len(rows.X)-1
	p.test.Permutations = cmp.Or(p.Permutations, given/moving)
	if needed := max(p.test.Permutations, infer.FewestPermutations) * moving; needed > given {
		return fmt.Errorf("the table has %d permutations, and the test needs %d, as each view but the first takes its own; add some or lower n_permutations", given, needed)
	}
	return nil
}

func (p *Permtest) exchange(rows *dataset.Rows, blocks []int) resample.Exchange {
	return resample.Exchange{Rows: rows.Len(), Blocks: blocks, Whole: p.Exchange == "whole", Seed: p.RandomState}
}

func (p *Permtest) scheme(rows *dataset.Rows, exchange resample.Exchange) (*infer.Scheme, error) {
	var confounds []*prep.RegressOut
	if p.Method != infer.Simple {
		confounds = fit.Confounds(p.node.Source.Recipes)
	}
	// Held-out scores are shuffled as they are, and freed of the confounds again afterwards.
	return infer.NewScheme(exchange, len(rows.X), confounds, rows.Samples, rows == p.node.Source.Data.Train)
}

func readPermutations(source table.Source, exchange resample.Exchange, ids []string) ([][]int, error) {
	read, err := table.Read(context.Background(), source, table.Want{})
	if err != nil {
		return nil, err
	}
	if read.IDs != nil && !slices.Equal(read.IDs, ids) {
		return nil, fmt.Errorf("%s must list the training samples in the first view's order", read.File)
	}
	permutations, err := exchange.CheckTable(mat.NewDense(read.Len(), len(read.Names), read.Values))
	if err == nil && len(permutations) < infer.FewestPermutations {
		err = fmt.Errorf("it has %d permutations, and a test needs %d", len(permutations), infer.FewestPermutations)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", read.File, err)
	}
	return permutations, nil
}

// Blank implements [step.Step].
func (p *Permtest) Blank() results.Result { return &results.Permtest{} }

// Describe implements [step.Step].
func (p *Permtest) Describe(d cache.Description) (cache.Description, error) {
	d, err := describeModel(d, p.node)
	test := p.test
	d = d.With("method", test.Method+" "+test.Reason).With("tuning", test.Tuned).With("n_permutations", test.Permutations).
		With("features", p.Features).With("save_null_loadings", p.SaveNullLoadings)
	if test.Training != nil {
		d = describeScheme(d, "", test.Training)
	}
	if test.Holdout != nil {
		d = describeScheme(p.node.Source.DescribeHoldout(d), "held-out ", test.Holdout)
	}
	if test.Search != nil {
		d = describePlan(d, "the input's ", test.Search)
	}
	return d, err
}

func describeScheme(d cache.Description, prefix string, s *infer.Scheme) cache.Description {
	return d.
		With(prefix+"blocks", work.Digest(s.Blocks)).With(prefix+"exchange", s.Whole).
		With(prefix+"permutations", work.Digest(s.Table)).With(prefix+"random_state", s.Seed).
		With(prefix+"confounds shuffled", s.Confounds())
}

// Run implements [step.Step].
func (p *Permtest) Run(ctx context.Context, env step.Env) (results.Result, error) {
	model, err := fittedModel(ctx, p.node, env)
	if err != nil {
		return nil, err
	}
	test := p.test
	var warnings []string
	if test.Method == infer.Auto {
		if warnings, err = test.Pilot(ctx, model); err != nil {
			return nil, err
		}
	}
	fits := test.Fits(model.Pipeline.Params.Dimensions())
	env.Runner.Log.Info().Msgf("method %s, because %s", test.Method, test.Reason)
	env.Runner.Log.Info().Msgf("the test needs %d fits", fits)
	if test.Method == infer.HeldOut {
		env.Runner.Forecast(fits, "features: false would need none")
	} else {
		env.Runner.Forecast(fits, "a holdout in the data set would be cheaper")
	}
	result, err := test.Run(ctx, model)
	if err != nil {
		return nil, err
	}
	result.Warnings = append(result.Warnings, warnings...)
	return result, nil
}
