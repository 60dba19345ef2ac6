package infer

import (
	"context"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/runner/work"
)

// repeatedSearch is a search whose score is a test's statistic.
type repeatedSearch struct {
	// name tells the statistic from every other, and says what it allows for.
	name    string
	plan    *tune.Plan
	studies []fit.Study
	// score gives each candidate's statistic under one permutation.
	score func(ctx context.Context, shuffled func(study int) fit.Session, round tune.Contest) ([]nullStatistic, error)
}

// firstRound has all of a search's candidates.
func firstRound(plan *tune.Plan) (first tune.Contest, err error) {
	err = plan.Maximise(func(round tune.Contest) ([]float64, error) {
		first = round
		return nil, nil
	})
	return first, err
}

// null returns the largest statistic that the search finds in each permutation. A search that eliminates may miss the model's
// own settings, and the observed value must have no better chance than the others. So ceiling is what it finds in the unshuffled rows.
func (r repeatedSearch) null(ctx context.Context, s fit.Session, permuter *resample.Permuter, permutations int) (ceiling float64, null []nullStatistic, err error) {
	analysis, err := r.candidateByCandidate()
	if err != nil {
		return 0, nil, err
	}
	first := 0
	if r.plan.Eliminates() {
		analysis, first = r.asAWhole(), resample.Observed
	}
	null = make([]nullStatistic, permutations-first)
	err = s.Run(ctx, fit.Repeat(analysis, permuter, first, permutations, func(i int, parts []nullStatistic) { null[i] = largest(parts) }))
	if r.plan.Eliminates() {
		return null[0].Largest, null[1:], err
	}
	return math.Inf(1), null, err
}

// candidateByCandidate keeps each one's statistic, so that a longer grid fits only its new candidates.
func (r repeatedSearch) candidateByCandidate() (fit.Analysis[nullStatistic], error) {
	all, err := firstRound(r.plan)
	folds := work.Digest(r.plan.Folds)
	return fit.Analysis[nullStatistic]{
		Studies: r.studies, Fits: len(all.Splits),
		Parts: lists.Map(all.Pipelines, func(p fit.Pipeline) string { return work.Digest(r.name, p, folds) }),
		Run: func(ctx context.Context, shuffled func(int) fit.Session, parts []int) ([]nullStatistic, error) {
			return r.score(ctx, shuffled, tune.Contest{Candidates: parts, Pipelines: lists.Pick(all.Pipelines, parts), Splits: all.Splits})
		},
	}, err
}

func (r repeatedSearch) asAWhole() fit.Analysis[nullStatistic] {
	return fit.Analysis[nullStatistic]{
		Studies: r.studies, Fits: r.plan.Fits(), Parts: []string{work.Digest(r.name, r.plan.Identity())},
		Run: func(ctx context.Context, shuffled func(int) fit.Session, _ []int) ([]nullStatistic, error) {
			var last []nullStatistic
			err := r.plan.Maximise(func(round tune.Contest) (_ []float64, err error) {
				last, err = r.score(ctx, shuffled, round)
				return lists.Map(last, func(n nullStatistic) float64 { return n.Largest }), err
			})
			if err != nil {
				return nil, err
			}
			return []nullStatistic{largest(last)}, nil
		},
	}
}

// largest takes each maximum over candidates; of equals, the first. It has a failure only if they all have.
func largest(candidates []nullStatistic) nullStatistic {
	best := candidates[0]
	for _, own := range candidates[1:] {
		if own.Largest > best.Largest {
			best.Largest = own.Largest
			best.Correlations = own.Correlations
		}
		best.LargestOfViews = max(best.LargestOfViews, own.LargestOfViews)
	}
	if slices.ContainsFunc(candidates, func(own nullStatistic) bool { return own.Failure == "" }) {
		best.Failure = ""
	}
	return best
}
