package steps

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/matrix"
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

// checkRange reports a value whose logarithm a recipe would take and cannot. A plugin's operation may be slow, and waits for its step.
func checkRange(source step.Source, view int) error {
	_, err := source.Data.Check(view, source.Recipes[view].BeforePlugins().UpToLastLog())
	return err
}

// checkDenseSize refuses a sparse view that would not fit in memory where its recipe or, if the recipe is final, the estimator makes it dense.
// That cannot wait for the step's own estimate, since other checks learn the recipe.
func checkDenseSize(source step.Source, view int, final bool) error {
	data, recipe := source.Data, source.Recipes[view]
	sparse := len(recipe.WhileSparse())
	if !matrix.IsSparse(data.Train.X[view]) || sparse == len(recipe) && !final {
		return nil
	}
	width := data.SparseWidth(view, recipe)
	need := 8 * uint64(width) * uint64(data.Train.Len())
	if need <= uint64(data.MemoryLimit) {
		return nil
	}
	needer := "the estimator"
	if sparse < len(recipe) {
		needer = recipe[sparse].Name()
	}
	return fmt.Errorf("view %s is sparse, but %s needs its %d features dense, which takes %s of memory, and there is %s; keep fewer with top_variance before that",
		data.Views[view].Name, needer, width, humanize.IBytes(need), humanize.IBytes(uint64(data.MemoryLimit)))
}
