package infer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/work"
)

// crossValidated computes each z_d from d-dimensional fits to the folds, at the model's own settings. Each
// permutation repeats the search with one dimension, and gives the largest z_1 that it could have found.
// It returns each row's test scores.
func (t Test) crossValidated(ctx context.Context, m Model, r *results.Permtest, failures *fit.Tally) (scores []*mat.Dense, err error) {
	search := t.Search.WithOneDimension()
	candidates, err := firstRound(search)
	if err != nil {
		return nil, err
	}
	var all *adjustments
	err = m.Session.Runner.Do(ctx, func() error {
		all = adjustAll(m.Session, t.Training, append(candidates.Pipelines, m.Pipeline))
		return all.failure(m.Pipeline)
	})
	if err != nil {
		return nil, err
	}
	study := all.studies[all.index(m.Pipeline)]
	byDimensions := lists.Map(lists.Range(m.dimensions()), func(d int) fit.Pipeline { return study.rest(m.Pipeline).WithDimensions(d + 1) })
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

	repeated := repeatedSearch{name: work.Digest("z_1", t.Training.Blocks, t.Training.within(), t.Training.units), plan: search, studies: all.shuffleable(), score: all.score}
	ceiling, null, err := repeated.null(ctx, m.Session, t.Training.plain, t.Permutations)
	if err != nil {
		return nil, err
	}
	observed[0].All = min(observed[0].All, ceiling)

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

// score gives each candidate's z_1.
func (a *adjustments) score(ctx context.Context, shuffled func(study int) fit.Session, round tune.Contest) ([]nullStatistic, error) {
	statistics := make([]nullStatistic, len(round.Pipelines))
	for i, p := range round.Pipelines {
		if err := a.failure(p); err != nil {
			statistics[i].Failure = err.Error()
		}
	}
	for i, members := range a.group(round.Pipelines) {
		if members == nil {
			continue
		}
		study, s := a.studies[i], shuffled(i)
		fits, err := study.crossValidate(ctx, s, lists.Map(lists.Pick(round.Pipelines, members), study.rest), round.Splits, false)
		if err != nil {
			return nil, err
		}
		for at, folds := range fits {
			correlations, _ := folds.correlations(s.Data.ViewNames(), 1)
			statistics[members[at]] = largestOf(studentised(folds.scores(), 1, study.scheme.units), correlations)
			statistics[members[at]].Failure = folds.failure()
		}
	}
	return statistics, nil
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
