package infer

import (
	"context"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/results"
)

// The methods of a permutation test.
const (
	Auto           = "auto"
	Simple         = "simple"
	Stepwise       = "stepwise"
	CrossValidated = "cv"
	HeldOut        = "holdout"
)

// Situation is what [Auto] chooses by.
type Situation struct {
	Dimensions                       int
	Holdout, Tuned, Linear, OwnTable bool
}

// Choose returns the method for a situation, and why. It is [Auto] if only [Test.Pilot] can tell.
func Choose(asked string, s Situation) (method, reason string) {
	switch {
	case asked != Auto:
		return asked, "the workflow asks for it"
	case s.Holdout && !s.OwnTable:
		return HeldOut, "the data set has held-out rows, which no fit has seen"
	case s.Tuned:
		return CrossValidated, "the settings were tuned on these rows, so each permutation repeats the search"
	case s.Dimensions > 1 && !s.Linear:
		return CrossValidated, "the model has several dimensions and no weights, so earlier ones cannot be regressed out"
	case s.Dimensions > 1 && s.OwnTable:
		return CrossValidated, "the model has several dimensions, and the stepwise test of later ones needs sign flips in place of your permutations"
	}
	return Auto, ""
}

// Pilot chooses the method by whether the model fits shuffled rows almost perfectly, so that its training correlations say little.
func (t *Test) Pilot(ctx context.Context, m Model) (warnings []string, err error) {
	const saturated = 0.9
	pilot := *t
	pilot.Permutations = FewestPermutations
	refits, _, err := pilot.refit(ctx, m)
	if err != nil {
		return nil, err
	}
	first := correlationsOf(refits, 1).RawMatrix().Data
	slices.Sort(first) // Failures come first.
	median := (first[len(first)/2-1] + first[len(first)/2]) / 2
	switch {
	case !(median > saturated):
		t.Method, t.Reason = Stepwise, "the settings were fixed in advance, and the model does not saturate"
	case t.Search != nil:
		t.Method, t.Reason = CrossValidated, fmt.Sprintf("the model saturates: even shuffled rows give a training correlation of %.3f", median)
	default:
		t.Method, t.Reason = Stepwise, "the rows are too few to cross-validate"
		warnings = []string{"the model fits even shuffled rows almost perfectly, so the test has little power; regularise it more"}
	}
	return warnings, nil
}

// refit fits the model's own settings to the shuffled views, and tests the features if that is wanted.
func (t Test) refit(ctx context.Context, m Model) ([]permuted, []results.PermtestView, error) {
	refits := make([]permuted, t.Permutations)
	design := fit.Permutations(m.Pipeline, t.Training.Permuter, 0, t.Permutations)
	if !t.Features {
		return refits, nil, m.Session.Run(ctx, fit.Measure(design, trainingCorrelations, func(b int, p permuted) { refits[b] = p }))
	}
	var features *featureTest
	err := m.Session.Runner.Do(ctx, func() (err error) {
		features, err = newFeatureTest(m, t.KeepNullLoadings)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	err = m.Session.Run(ctx, fit.Measure(design, features.statistic(), func(b int, p permuted) {
		features.count(p.Loadings)
		p.Loadings.Reached = nil
		refits[b] = p
	}))
	if err != nil {
		return nil, nil, err
	}
	return refits, features.summarise(m.Fit, refits), nil
}
