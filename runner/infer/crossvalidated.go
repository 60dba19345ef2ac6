package infer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// crossValidated computes each z_d from d-dimensional fits to the folds, at the model's own settings. Each
// permutation repeats the search with one dimension, and gives the largest z_1 that it could have found.
// It returns each row's test scores.
func (t Test) crossValidated(ctx context.Context, m Model, r *results.Permtest, failures *fit.Tally) (scores []*mat.Dense, err error) {
	var study *adjusted
	err = m.Session.Runner.Do(ctx, func() (err error) {
		study, err = adjust(m, t.Training)
		return err
	})
	if err != nil {
		return nil, err
	}
	search := t.Search.WithOneDimension()
	search.Base.Recipes = study.model.Recipes

	byDimensions := lists.Map(lists.Range(m.dimensions()), func(d int) fit.Pipeline { return study.model.WithDimensions(d + 1) })
	fits, err := study.crossValidate(ctx, study.session, byDimensions, search.Splits(), t.Features)
	if err != nil {
		return nil, err
	}
	if failure := fits[0].failure(); failure != "" {
		if t.Training.within() {
			return nil, fmt.Errorf("cross-validating the differences within blocks: %s; if a view varies only between blocks, use exchange: whole", failure)
		}
		return nil, fmt.Errorf("cross-validating the model: %s", failure)
	}
	observed := lists.Map(lists.Range(len(fits)), func(d int) statistic { return studentised(fits[d].scores(), d+1, t.Training.units) })

	analysis := fit.Analysis[nullStatistic]{
		Settings: search.Identity(), Fits: search.Fits(), Shuffled: study.shuffled,
		Run: func(ctx context.Context, s fit.Session) (nullStatistic, error) { return study.largest(ctx, s, search) },
	}
	first := 0
	if search.Eliminates() {
		first = resample.Observed
	}
	null := make([]nullStatistic, t.Permutations-first)
	err = study.session.Run(ctx, fit.Repeat(analysis, t.Training.plain, first, t.Permutations, func(i int, n nullStatistic) { null[i] = n }))
	if err != nil {
		return nil, err
	}
	if search.Eliminates() {
		// Halving by z_1 may miss the model's settings, and the observed value must have no better chance than the others.
		observed[0].All = min(observed[0].All, null[0].Largest)
		null = null[1:]
	}

	// Folds have fewer rows than the model, and may not allow all of its dimensions.
	fitted := len(fits)
	for fits[fitted-1].failure() != "" {
		fitted--
	}
	whole := fits[fitted-1]
	r.Correlations, r.Pairs = whole.correlations(m.Session.Data.ViewNames(), fitted)
	r.Correlations = append(r.Correlations, slices.Repeat([]float64{math.NaN()}, len(fits)-fitted)...)
	r.Null = rowsOrNaN(lists.Map(null, func(n nullStatistic) []float64 { return n.Correlations }), 0, 1)
	r.Warnings = append(r.Warnings, failedFolds(fits)...)
	judge(r, m.Session.Data.ViewNames(), observed, null, meanSize(whole.scores()), normalFloor)
	for b, n := range null {
		failures.Add(func() string { return fmt.Sprint("permutation ", b+1) }, n.Failure, nil)
	}
	if !t.Features {
		return nil, nil
	}
	return whole.outOfFoldScores(m, fitted), nil
}

// largest runs the search with z_1 as its score.
func (a *adjusted) largest(ctx context.Context, s fit.Session, search *tune.Plan) (best nullStatistic, err error) {
	err = search.Maximise(func(round tune.Contest) ([]float64, error) {
		fits, err := a.crossValidate(ctx, s, round.Pipelines, round.Splits, false)
		if err != nil {
			return nil, err
		}
		best = nullStatistic{Largest: math.Inf(-1), LargestOfViews: math.Inf(-1), Failure: fits[0].failure()}
		return lists.Map(fits, func(folds foldFits) float64 {
			own := largestOf(studentised(folds.scores(), 1, a.scheme.units), nil)
			if own.Largest > best.Largest {
				best.Largest = own.Largest
				best.Correlations, _ = folds.correlations(s.Data.ViewNames(), 1)
			}
			best.LargestOfViews = max(best.LargestOfViews, own.LargestOfViews)
			if folds.failure() == "" {
				best.Failure = ""
			}
			return own.Largest
		}), nil
	})
	return best, err
}

func failedFolds(fits []foldFits) []string {
	var tally fit.Tally
	for d, folds := range fits {
		for f, fold := range folds {
			tally.Add(func() string { return fmt.Sprintf("fold %d, with latent_dimensions %d", f, d+1) }, fold.Failure, nil)
		}
	}
	return tally.Warnings("fits in folds", "and give no evidence")
}
