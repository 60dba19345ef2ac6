package steps

import (
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/step"
)

// checkConfounds reports confounds that the samples table cannot supply for the rows that have a view.
func checkConfounds(data *step.Data, view int, recipe prep.Recipe) error {
	for _, covariates := range recipe.Covariates() {
		for _, rows := range []*dataset.Rows{data.Train, data.Holdout} {
			if !rows.Has(view) {
				continue
			}
			own := rows.Own(view)
			err := covariates.CheckSamples(own.Samples, own.IDs)
			if err != nil && own != rows {
				return fmt.Errorf("among the samples that have view %s: %w", data.Views[view].Name, err)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOperation is [checkConfounds] for one operation, in the views whose recipes have it.
func checkOperation(source step.Source, op prep.Operation) error {
	for view, recipe := range source.Recipes {
		if !slices.Contains(recipe, op) {
			continue
		}
		if err := checkConfounds(source.Data, view, prep.Recipe{op}); err != nil {
			return err
		}
	}
	return nil
}

// checkComplete reports missing values that would reach an operation that cannot
// take them or, if the recipe is final, such an estimator.
func checkComplete(source step.Source, view int, final bool) error {
	filled, blocker := source.Recipes[view].Imputes()
	if filled || blocker == "" && !final {
		return nil
	}
	err := source.Data.CheckComplete(view)
	if err != nil && blocker != "" {
		return fmt.Errorf("%w, before %s", err, blocker)
	}
	return err
}

// checkRange reports a value whose logarithm a recipe would take and cannot.
func checkRange(source step.Source, view int) error {
	data := source.Data
	learnt, err := data.Learn(view, source.Recipes[view].UpToLastLog())
	if err == nil && data.Holdout.Has(view) {
		_, err = fit.Apply(learnt.Recipe, data.Dataset, data.Holdout, view)
	}
	return err
}
