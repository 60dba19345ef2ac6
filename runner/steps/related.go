package steps

import (
	"fmt"

	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/related"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/step"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// undeclared returns the evidence that a data set's rows are related, or nil if there is none, or if the workflow says how they are.
func undeclared(declared *workflow.Data, source step.Source, outcome *readout.Target) *related.Evidence {
	data := source.Data
	if declared.OwnDesign || data.Independent || data.Blocks != "" || data.Time != "" {
		return nil
	}
	return source.Related(outcome.ColumnNames())
}

// checkRelated is for a step that gives a p-value or an outcome's accuracy.
func checkRelated(declared *workflow.Data, source step.Source, outcome *readout.Target) error {
	evidence := undeclared(declared, source, outcome)
	if evidence == nil {
		return nil
	}
	return fmt.Errorf("the samples look related, which would make p-values and accuracies far too good: %s. Say how in data set %q, with %s",
		evidence, declared.Name, evidence.WaysOut())
}

// checkRelatedInFolds is for a step that scores a model on unseen rows. It refuses related rows if the model has an outcome, and otherwise warns of them.
func checkRelatedInFolds(model *step.Node, problems *step.Problems) (warnings []string) {
	if problems.Any() {
		return nil
	}
	if outcome := model.Source.Data.Target; outcome != nil {
		problems.Add("input", checkRelated(model.Data, model.Source, outcome))
		return nil
	}
	evidence := undeclared(model.Data, model.Source, nil)
	if evidence == nil {
		return nil
	}
	return []string{fmt.Sprintf("the samples look related, which flatters correlations in test rows: %s. Say how in data set %q, with %s",
		evidence, model.Data.Name, evidence.WaysOut())}
}

// checkStationary refuses to shift a view that wanders like a random walk, since its shifts are not alike.
func checkStationary(source step.Source, exchange resample.Exchange) error {
	if !exchange.Shifts() {
		return nil
	}
	for i, view := range source.Data.Views {
		learnt, err := source.Data.Learn(i, source.Recipes[i])
		if err != nil {
			continue // A recipe that fails is for its step to report.
		}
		if correlation, wanders := related.Wanders(learnt.Train, exchange.Series()); wanders {
			return fmt.Errorf("view %s wanders like a random walk: its correlation from one sample to the next, %.2f, cannot be told from 1 in so short a series. "+
				"Two such series seem linked by chance, so give the differences between successive samples in its place, or regress out its trend", view.Name, correlation)
		}
	}
	return nil
}
