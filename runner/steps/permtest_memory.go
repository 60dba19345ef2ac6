package steps

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/work/local"
)

// Memory implements [step.Large].
func (p *Permtest) Memory() local.Need {
	f := modelFootprint(p.node)
	shared, batch, each := f.model(), churn+f.working, nullNumbers(p.node)
	if p.Features {
		shared += f.raw - min(f.raw, f.preprocessed)
	}
	if training := p.test.Training; training != nil {
		shared += schemeNumbers(training.Rows, training.Confounds())
	}
	switch {
	case p.test.Search != nil:
		const statistic = 10
		largest := largestFootprint(p.node)
		shared += p.keptFolds(largest)
		batch = largest.resample()
		each += statistic + float64(len(p.test.Search.Candidates))
	case p.test.Method.Traits().NeedsWeights:
		shared += f.preprocessed
	case p.test.Method.Traits().Holdout && !p.Features:
		batch = 0
	}
	remedy := "lower n_permutations"
	if p.SaveNullLoadings {
		each += resultCopies * f.loadings
		remedy += ", leave out save_null_loadings"
	}
	return withRepeats(shared, batch, each*float64(p.test.Permutations), remedy)
}

// keptFolds is what all permutations share of the folds.
func (p *Permtest) keptFolds(f footprint) (numbers float64) {
	folds := p.test.Search.Folds
	count, rows := float64(len(folds)), float64(p.node.Source.Data.Train.Len())
	budget := float64(fit.Budget(int64(8*f.raw))) / 8
	// A tall view keeps only its test rows. Each fold also keeps its rows' numbers and scores, and a basis of the confounds.
	rotated := count*(f.rotated-f.tall) + count*f.tall*float64(len(folds[0].Test))/rows
	numbers = count * (4*rows + resultCopies*f.scores)
	if p.test.Training != nil {
		numbers += count * rows * float64(p.test.Training.Confounds())
	}
	switch estimators := p.node.Model.Estimators(); {
	case slices.ContainsFunc(estimators, func(e *catalog.Estimator) bool { return !e.Solves }):
		// A plugin has the rows, and its own form of them.
		return numbers + rotated + 2*min(count*f.fitted, budget)
	case p.test.Search.Eliminates() || slices.ContainsFunc(estimators, func(e *catalog.Estimator) bool { return e.Ridge == nil }):
		return numbers + rotated + min(3*count*f.rotated, budget)
	case p.Features:
		numbers += f.directions
	}
	return numbers + min(rotated, budget)
}
