package steps

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/ccaflow/ccaflow/runner/infer"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/step"
)

func (p *Permtest) holdoutIsTooSmall() bool {
	return p.exchangeOf(p.source.Data.Holdout).Plain(2).Distinct() < infer.FewestPermutations
}

// bindOneView readies the test of the outcome, since there is no link between views to test.
func (p *Permtest) bindOneView(problems *step.Problems, dimensions int) {
	data, traits := p.source.Data, p.test.Method.Traits()
	p.test.Features, p.test.Overall = false, false
	switch {
	case traits.Holdout && (data.Holdout == nil || p.Table != nil):
		problems.Add("method", errors.New("method holdout needs held-out rows, and takes no permutations of your own; use method cv"))
	case traits.Holdout:
		p.shuffleHeldOutOutcome()
	case !traits.Folds:
		problems.Add("method", fmt.Errorf("method %s tests the link between views, and there is only one; use method cv", traits.Name))
	default:
		problems.Add("cv", p.bindFolds(dimensions))
		if !problems.Any() && p.test.Search != nil {
			problems.Add("input", p.bindTraining())
		}
	}
	if !problems.Any() && p.test.Outcome == nil {
		problems.Add("input", fmt.Errorf("with one view, only the outcome can be tested, but %s", strings.Join(p.warnings, "; ")))
	}
}

func (p *Permtest) bindHoldout() error {
	n, data := p.node, p.node.Source.Data
	switch {
	case data.Holdout == nil:
		return fmt.Errorf(`method holdout needs held-out rows; add "holdout" to data set %q`, n.Data.Name)
	case !data.Holdout.Linked(nil):
		return errors.New("method holdout needs two views of the held-out rows, and they have one; use method cv")
	case p.Table != nil:
		return errors.New("your permutations are of the training rows, so method holdout cannot use them; choose another method")
	}
	for v, view := range data.Views {
		if !data.Holdout.Has(v) {
			p.warnings = append(p.warnings, fmt.Sprintf("the held-out rows lack the view %s, so neither it nor its features are tested; method cv tests all views", view.Name))
		}
	}
	if err := p.shuffleHeldOutViews(); err != nil {
		return fmt.Errorf("in the holdout, %w", err)
	}
	p.shuffleHeldOutOutcome()
	return nil
}

func (p *Permtest) bindTraining() (err error) {
	rows := p.node.Source.Data.Train
	exchange := p.exchangeOf(rows)
	if p.Table != nil {
		exchange.Signs = false
		exchange.Repeats = p.Table.Repeats
		exchange.Whole = exchange.Whole || exchange.Blocks != nil && p.Exchange == ""
		if exchange.Repeats && p.test.Method.Traits().Refits && !p.test.Method.Traits().IgnoresConfounds {
			return fmt.Errorf("method %s needs permutations that take each row once; use method cv", p.test.Method.Traits().Name)
		}
		if exchange.Table, err = readPermutations(p.Table.Source, exchange, rows.IDs); err != nil {
			return err
		}
		if p.Exchange == "" {
			exchange.Whole = exchange.MovesBlocks()
		}
	}
	if err := p.shuffleTrainingViews(exchange); err != nil {
		return err
	}
	if p.source.Data.Target != nil && p.test.Search != nil {
		if err := p.bindOutcome(exchange); err != nil {
			return err
		}
	}
	if p.Table == nil {
		if p.test.Holdout == nil && p.test.Training != nil {
			p.test.Permutations = p.test.Training.Limit(p.test.Method, p.Permutations)
		}
		return nil
	}
	given, moving := len(exchange.Table), max(1, len(rows.X)-1)
	p.test.Permutations = cmp.Or(p.Permutations, given/moving)
	if needed := max(p.test.Permutations, infer.FewestPermutations) * moving; needed > given {
		return fmt.Errorf("the table has %d permutations, and the test needs %d, as each view but the first takes its own; add some or lower n_permutations", given, needed)
	}
	return nil
}

// shuffleTrainingViews sets their scheme, if there are two.
func (p *Permtest) shuffleTrainingViews(exchange resample.Exchange) (err error) {
	rows := p.source.Data.Train
	if len(rows.X) == 1 {
		return nil
	}
	p.test.Training, err = p.scheme(rows, exchange, len(rows.X), p.test.Method)
	if err != nil || !p.test.Method.Traits().Folds {
		return err
	}
	return p.test.Training.CheckBlocks()
}
