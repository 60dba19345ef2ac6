package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// The methods of a permutation test.
const (
	auto           = "auto"
	simple         = "simple"
	stepwise       = "stepwise"
	crossValidated = "cv"
	heldOut        = "holdout"
)

// permtest asks whether a model finds more than it would in shuffled rows.
type permtest struct {
	examined
	settings     *workflow.Permtest
	permutations int
	// training is nil if no training rows are shuffled, and holdout likewise.
	training, holdout *shuffling
	// tuning is what the cv method repeats, or nil if the rows cannot be split.
	tuning *tuning
}

func newPermtest(n *Node, settings *workflow.Permtest, problems *problems) *permtest {
	p := &permtest{examined: examine(n), settings: settings, permutations: settings.Permutations}
	if problems.failed[p.input] {
		return p
	}
	method, _ := p.method(p.mostDimensions())
	var err error
	if method == heldOut {
		if p.data.Holdout == nil {
			err = fmt.Errorf(`method holdout needs held-out rows; add "holdout" to data set %q`, n.Data.Name)
		} else if p.groups != "" {
			err = fmt.Errorf("the folds keep groups of %q together, so the holdout must too; add `blocks: %[1]s` to data set %q", p.groups, n.Data.Name)
		} else if settings.Table != nil {
			err = errors.New("your permutations are of the training rows, so method holdout cannot use them; choose another method")
		} else if p.holdout, err = p.newShuffling(p.data.Holdout, p.data.blocks(p.data.Holdout), settings); err != nil {
			err = fmt.Errorf("in the holdout, %w", err)
		}
		problems.add("method", err)
	}
	if method != heldOut || settings.Features {
		key := "input"
		if settings.Table != nil {
			key = "permutations"
		}
		p.training, err = p.newShuffling(p.data.Train, p.blocks, settings)
		problems.add(key, err)
	}
	if p.training != nil && settings.Table != nil {
		problems.add("permutations", p.countTable())
	}
	if method == stepwise && !p.estimator.Linear && p.mostDimensions() > 1 {
		problems.add("method", fmt.Errorf("stepwise needs weights beyond dimension 1, and %s has none: regression cannot remove a nonlinear score; use method cv", p.estimator.Name))
	}
	if method == crossValidated || method == auto {
		if p.tuning, err = p.model.chooser(); err != nil {
			p.tuning = nil
		}
		if method == crossValidated {
			problems.add("method", err)
		}
	}
	return p
}

// countTable shares a user's permutations among the views that move.
func (p *permtest) countTable() error {
	given, moving := len(p.training.Table), len(p.recipes)-1
	p.permutations = cmp.Or(p.permutations, given/moving)
	if needed := max(p.permutations, fewestPermutations) * moving; needed > given {
		return fmt.Errorf("the table has %d permutations, and the test needs %d, as each view but the first takes its own; add some or lower n_permutations", given, needed)
	}
	return nil
}

// method is the test for a model with k dimensions, and why. It stays auto if
// only pilot permutations can tell.
func (p *permtest) method(k int) (method, reason string) {
	switch {
	case p.settings.Method != auto:
		return p.settings.Method, "the workflow asks for it"
	case p.data.Holdout != nil && p.settings.Table == nil:
		return heldOut, "the data set has held-out rows, which no fit has seen"
	case p.tuned:
		return crossValidated, "the settings were tuned on these rows, so each permutation repeats the search"
	case k > 1 && !p.estimator.Linear:
		return crossValidated, "the model has several dimensions and no weights, so earlier ones cannot be regressed out"
	case k > 1 && p.settings.Table != nil:
		return crossValidated, "the model has several dimensions, and the stepwise test of later ones needs sign flips in place of your permutations"
	}
	return auto, ""
}

func (p *permtest) blank() results.Result { return &results.Permtest{} }

func (p *permtest) describe(d cache.Description) (cache.Description, error) {
	params, err := p.model.chosen()
	if err != nil {
		return nil, err
	}
	method, reason := p.method(params.Dimensions())
	d = describeValues(p.learner.describe(d), "params.", params).
		With("method", method+" "+reason).With("tuning", p.tuned).With("n_permutations", p.permutations).
		With("features", p.settings.Features).With("save_null_loadings", p.settings.SaveNullLoadings)
	if p.training != nil {
		d = p.training.describe(d, "")
	}
	if p.holdout != nil {
		d = p.holdout.describe(p.describeHoldout(d), "held-out ")
	}
	if p.tuning != nil {
		d = p.tuning.describeChoice(d, "the input's ")
	}
	return d, nil
}

func (p *permtest) run(ctx context.Context, work *Work) (results.Result, error) {
	params, observed, err := p.observe(ctx, work)
	if err != nil {
		return nil, err
	}
	t := &testRun{permtest: p, work: work, params: params, observed: observed}
	return t.run(ctx)
}

// doubts say where the test's p-values cannot be trusted.
func (p *permtest) doubts(method string, dimensions int) (doubts []string) {
	if method == simple && dimensions > 1 {
		doubts = append(doubts, "the simple test is valid for dimension 1 only: its p-values for later dimensions are too small")
	}
	if method == simple && p.confounds() != nil {
		doubts = append(doubts, "the simple test shuffles residuals, which are not exchangeable: with confounds its p-values are too small")
	}
	if method == stepwise && dimensions > 1 && p.settings.Table != nil {
		doubts = append(doubts, "with your own permutations the stepwise test cannot flip signs: if groups differ in spread, its p-values for later dimensions are too small")
	}
	if p.tuned && (method == simple || method == stepwise) {
		doubts = append(doubts, "the "+method+" test keeps settings that were tuned on these same rows, so its p-values are somewhat too small")
	}
	for _, s := range []*shuffling{p.training, p.holdout} {
		if s != nil {
			doubts = lists.AppendNew(doubts, s.doubts(p.permutations)...)
		}
	}
	return doubts
}
