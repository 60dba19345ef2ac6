package steps

import (
	"errors"
	"slices"

	"github.com/ccaflow/ccaflow/runner/infer"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// bindFolds lays the model's search out on the test's own folds, or else on the model's, or else on the usual ones.
func (p *Permtest) bindFolds(dimensions int) (err error) {
	model, data := p.node.Model, p.node.Source.Data
	cv, seed := p.CV, p.RandomState
	if cv == nil && model.CV != nil {
		cv, seed = model.CV, model.Settings.Seed
		if model.Search == nil {
			cv = withUsualRepeats(*cv, data)
		}
	}
	if cv == nil {
		cv = usualFolds(data, dimensions, seed)
	}
	if cv == nil {
		return p.doWithoutFolds()
	}
	p.folds, p.foldSeed = *cv, seed
	p.test.Folds = foldWords(data, *cv)
	p.test.Search, err = p.planOn(data, *cv)
	return err
}

func (p *Permtest) planOn(data *step.Data, cv workflow.CV) (*tune.Plan, error) {
	folds, err := split(data, cv, p.foldSeed, nil)
	if err != nil {
		return nil, err
	}
	return tune.NewPlan(p.node.Model.Settings, p.node.Model.Base, data.ViewNames(), folds)
}

// bindOutcome sets the outcome's scheme, and the search that its permutations repeat. An outcome of whole blocks gets folds that
// take no notice of it. With few blocks, folds that balance the observed classes would favour those over any permuted ones.
func (p *Permtest) bindOutcome(exchange resample.Exchange) (err error) {
	data := p.source.Data
	p.shuffleOutcome(data.Train, exchange, data.Target)
	if p.test.Outcome == nil || !p.test.Outcome.AnySize {
		return nil
	}
	cv := p.folds
	if slices.Contains(lists.Map(data.Target.ColumnNames(), table.Fold), table.Fold(cv.Stratify)) {
		cv.Stratify = ""
	}
	blind, _ := data.WithTarget(nil) // No outcome, no error.
	p.test.OutcomeSearch, err = p.planOn(blind, cv)
	return err
}

// doWithoutFolds leaves out what needs them, unless the workflow asks for a method that does.
func (p *Permtest) doWithoutFolds() error {
	const reason = "the rows or blocks are too few for two folds"
	switch {
	case p.Method == infer.Auto:
		p.test.Method = infer.Stepwise{FirstOnly: true}
		p.test.Reason = reason
	case p.test.Method.Traits().Folds:
		return errors.New(reason + "; use method stepwise")
	}
	if p.source.Data.Target != nil {
		p.skipOutcome(reason)
	}
	return nil
}

// foldUnits counts the rows, or the groups that folds keep whole.
func foldUnits(data *step.Data) int {
	if groups := data.GroupsOf(data.Train); groups != nil {
		return len(resample.Members(groups))
	}
	return data.Train.Len()
}

// withUsualRepeats repeats a fit's folds as a test would its own, if they are plain shuffled ones.
func withUsualRepeats(cv workflow.CV, data *step.Data) *workflow.CV {
	if cv.Shuffle && cv.Repeats == 1 && cv.Column == "" {
		cv.Repeats = infer.Repeats(data.Train.Len(), foldUnits(data), cv.Folds)
	}
	return &cv
}

// usualFolds returns nil if the rows cannot be split. Unequal blocks may allow fewer folds than their number suggests.
// If only the outcome stands in the way, it returns two folds, for [split] to say why.
func usualFolds(data *step.Data, dimensions int, seed uint64) *workflow.CV {
	cv := workflow.CV{Shuffle: true}
	for cv.Folds, cv.Repeats = infer.Folds(data.Train.Len(), foldUnits(data), dimensions); cv.Folds >= 2; cv.Folds-- {
		_, err := split(data, cv, seed, nil)
		if _, ofOutcome := errors.AsType[outcomeError](err); err == nil || ofOutcome && cv.Folds == 2 {
			return &cv
		}
	}
	return nil
}
