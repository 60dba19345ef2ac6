package prep

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// This file has what permutation tests need in order to allow for combat, and for plugins' operations that read columns of the samples.

// BatchRegressions has a regress_out of all that each such operation in the recipe reads.
func (r Recipe) BatchRegressions() (regressions Recipe) {
	for _, covariates := range r.Covariates() {
		if covariates.leavesEffects() {
			regressions = append(regressions, (*RegressOut)(covariates))
		}
	}
	return regressions
}

func (c *Covariates) leavesEffects() bool { return c.batches || c.plugin != "" }

// LeavingEffects names the first such operation, or is "".
func (r Recipe) LeavingEffects() string {
	all := r.Covariates()
	if at := slices.IndexFunc(all, (*Covariates).leavesEffects); at >= 0 {
		return all[at].operation()
	}
	return ""
}

// givesSlopes reports a combat that gives each batch its own slopes on the preserved columns y. Rescaling about an
// estimate b adds y'b (1 - factor) to each feature, and so the same pattern of rows to views that are independent.
func givesSlopes(op Operation) bool {
	combat, ok := op.(*Combat)
	return ok && len(combat.Preserve) > 0 && !combat.MeanOnly
}

// WithoutBatchSlopes has each combat that would give the batches their own slopes adjust only means.
func (r Recipe) WithoutBatchSlopes() Recipe {
	return lists.Map(r, func(op Operation) Operation {
		if !givesSlopes(op) {
			return op
		}
		combat := op.(*Combat)
		combat.reads()
		return combat.unscaled
	})
}

// RemovingBatchSlopes ends with a regression on such slopes, for a test of rows that the recipe has already been applied to.
func (r Recipe) RemovingBatchSlopes() Recipe {
	all := slices.Clip(r)
	for _, op := range r {
		if givesSlopes(op) {
			combat := op.(*Combat)
			terms := lists.Map(combat.Preserve, func(term string) string { return combat.Batch + "*" + term })
			all = append(all, &RegressOut{Columns: terms, Categorical: combat.reads().Categorical})
		}
	}
	return all
}
