// Package infer holds the permutation tests and the bootstrap. Each procedure says which trials
// to fit and what to measure on them, and a [fit.Session] sees to the rest.
package infer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// Model is a pipeline with its fit to all training rows.
type Model struct {
	Session  fit.Session
	Pipeline fit.Pipeline
	Fit      *results.Fit
}

func (m Model) dimensions() int { return m.Pipeline.Params.Dimensions() }

func (m Model) scores() []*mat.Dense {
	return lists.Map(m.Fit.Views, func(v results.FitView) *mat.Dense { return v.Scores })
}

// heldOutScores are those of the views that the held-out rows have.
func (m Model) heldOutScores() []*mat.Dense {
	return lists.Map(m.Session.Data.Holdout.Present(), func(i int) *mat.Dense { return m.Fit.Views[i].HoldoutScores })
}

// couldHaveMore is false if a linear model has used up the columns of a view.
func (m Model) couldHaveMore() bool {
	return !m.Fit.Linear() || !slices.ContainsFunc(m.Fit.Views, func(v results.FitView) bool { return len(v.Inputs) <= m.dimensions() })
}

// Test asks whether a model finds more than it would in shuffled rows. All its fields are part of the step's cache key.
type Test struct {
	Method Method `digest:"method"`
	// Reason completes "this method, because".
	Reason       string `digest:"method"`
	Permutations int    `digest:"n_permutations"`
	// Training is nil if no views of training rows are shuffled, and Holdout likewise.
	Training *Scheme `digest:"*"`
	Holdout  *Scheme `digest:"held-out *"`
	// Outcome shuffles the outcome of the rows that the method tests. It is nil if that is not tested.
	Outcome *Scheme `digest:"the outcome's *"`
	// Search is what a method with folds repeats, and Folds has its folds in words.
	Search *tune.Plan `digest:"the input's *"`
	Folds  string     `digest:"cv"`
	// OutcomeSearch, if set, takes its place in the test of the training rows' outcome.
	OutcomeSearch *tune.Plan `digest:"the outcome's *"`
	// Tuned is set if the search had anything to choose.
	Tuned bool `digest:"tuning"`
	// Features tests them too, and KeepNullLoadings keeps every permutation's loadings.
	Features, KeepNullLoadings bool
	// Overall adds the overall test to a method that measures test rows.
	Overall bool `digest:"overall"`
}

// Run carries the test out: of the dimensions and views, then of the features and of any outcome.
func (t Test) Run(ctx context.Context, m Model) (r *results.Permtest, err error) {
	traits := t.Method.Traits()
	scheme := cmp.Or(t.Holdout, t.Training)
	if scheme == nil {
		return t.runOnOutcome(ctx, m)
	}
	r = &results.Permtest{
		Method: traits.Name, Reason: t.Reason, Permutations: t.Permutations, Exchange: scheme.name(),
		BlockSigns: scheme.Signs, Shifted: scheme.Shifts(),
		Confounded: scheme.Confounds() > 0, Conditional: t.Tuned && t.Features,
		WithinBlocks: traits.onTestRows() && scheme.Within(), FirstOnly: traits.FirstOnly,
	}
	in := Input{Test: t, Model: m, Failures: &fit.Tally{}}
	evidence, err := in.measure(ctx)
	if err != nil {
		return nil, err
	}
	if t.Features {
		r.Views = in.refitting.loadings.summarise(m.Fit, t.Permutations)
	}
	addPValues(r, evidence, traits)
	if t.Features && traits.onTestRows() {
		err := m.Session.Runner.Do(ctx, func() error { return t.testFeatures(ctx, m, scheme, evidence.TestScores, r) })
		if err != nil {
			return nil, err
		}
	}
	if r.Outcome, err = t.TestOutcome(ctx, m); err != nil {
		return nil, err
	}
	r.MayHaveMore = !traits.FirstOnly && r.SignificantDimensions() == m.dimensions() && m.couldHaveMore()
	if d := m.Fit.FirstUnshared(); d >= 0 {
		r.Unshared = fmt.Sprintf("factor %d %s", d+1, m.Fit.Belonging(d))
	}
	r.Words = t.Method.Describe(t, r)
	if t.refitsModel() {
		in.refitting.noteFailures(in.Failures, "refit of permutation", 0)
	}
	r.Warnings = slices.Concat(evidence.Caveats, scheme.warnings(traits, t.Permutations), evidence.Warnings,
		in.Failures.Warnings("permutations", "and count against the observed values"))
	return r, nil
}

// runOnOutcome is the test of rows that have only one view.
func (t Test) runOnOutcome(ctx context.Context, m Model) (r *results.Permtest, err error) {
	r = &results.Permtest{Method: t.Method.Traits().Name, Reason: t.Reason, Permutations: t.Permutations}
	r.Outcome, err = t.TestOutcome(ctx, m)
	if t.Outcome != nil {
		r.Exchange = t.Outcome.name()
		r.Permutations = t.Outcome.plain.Limit(t.Permutations)
		r.Words.Design = t.outcomeWords()
	}
	return r, err
}

func (t Test) outcomeWords() []results.Sentence {
	switch {
	case t.Method.Traits().Holdout:
		return []results.Sentence{{Text: "The predictions were those of the held-out samples"}}
	case t.Tuned:
		return []results.Sentence{{Text: "The predictions came from " + t.Folds + ", and each permutation repeated the search"}}
	}
	return []results.Sentence{{Text: "The predictions came from " + t.Folds + ", which each permutation repeated"}}
}

// measure gives the method's evidence, and finishes any refits.
func (in *Input) measure(ctx context.Context) (_ *Evidence, err error) {
	if !in.refitsModel() {
		return in.Method.Measure(ctx, *in)
	}
	if in.refitting, err = in.newRefitting(ctx, in.Model); err != nil {
		return nil, err
	}
	if in.Method.Traits().Refits {
		if err := in.refitting.finish(ctx, in.Test, in.Model); err != nil {
			return nil, err
		}
		in.Refits = in.refitting.correlations
	}
	evidence, err := in.Method.Measure(ctx, *in)
	if err != nil {
		return nil, err
	}
	return evidence, in.refitting.finish(ctx, in.Test, in.Model)
}

func (t Test) refitsModel() bool { return t.Features || t.Method.Traits().Refits }

// Fits counts those that the test needs for a model with k dimensions.
func (t Test) Fits(k int) int {
	if t.Training == nil && t.Holdout == nil {
		return t.outcomeFits()
	}
	count := t.Method.Fits(t, k) + t.outcomeFits()
	if t.refitsModel() {
		count += t.Permutations
	}
	if t.Overall && t.Method.Traits().Folds {
		count += (1 + t.Permutations) * len(t.Search.Folds)
	}
	return count
}

func (t Test) outcomeFits() int {
	if t.Outcome == nil || t.Method.Traits().Holdout {
		return 0
	}
	return t.Permutations * t.Search.Fits()
}
