package infer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// searchStatistic is a test's statistic, by which a search can choose. Its type and its fields are part of each permutation's cache key.
type searchStatistic interface {
	// score gives the statistic of each of a round's candidates, under each permutation.
	score(ctx context.Context, permutations []fit.Permutation, round tune.Lineup) ([][]nullStatistic, error)
}

// searchNull is the largest statistic that a search finds in each permutation.
type searchNull struct {
	nullDistribution
	// failures has the reason for each permutation in which every fit failed.
	failures map[int]string
	// ceiling bounds the observed statistic. A search that eliminates may miss the model's own settings, and the
	// observed value must have no better chance than the others. So this is what it finds in the unshuffled rows.
	ceiling float64
}

// permuteSearch repeats a search under each permutation: shuffle, score each candidate, keep the largest.
func permuteSearch(ctx context.Context, s fit.Session, search *tune.Plan, statistic searchStatistic, permuter *resample.Permuter, permutations int) (*searchNull, error) {
	all, err := search.FirstRound()
	if err != nil {
		return nil, err
	}
	analysis, first := inParts(search, all, statistic)
	// Folds that cannot all be kept are prepared again for each call. Otherwise a call stays short, as its results are saved only at its end.
	const toRepayPreparing = 16
	if !search.Eliminates() && !s.HasRoomFor(len(all.Splits)) {
		analysis.Together = atOnce(toRepayPreparing, len(all.Pipelines), all.Splits, len(s.Data.Views))
	}
	analysis.Run = func(ctx context.Context, permutations []fit.Permutation, wanted []int) ([][]nullStatistic, error) {
		if search.Eliminates() {
			return scoreInRounds(ctx, search, statistic, permutations)
		}
		return statistic.score(ctx, permutations, tune.Lineup{Candidates: wanted, Pipelines: lists.Pick(all.Pipelines, wanted), Splits: all.Splits})
	}
	null := newSearchNull(permutations)
	keepLargest := func(run int, candidates []nullStatistic) { null.keep(first+run, largest(candidates)) }
	return null, s.Run(ctx, fit.Repeat(analysis, permuter, first, permutations, keepLargest))
}

func newSearchNull(permutations int) *searchNull {
	return &searchNull{newNullDistribution(permutations, 1), map[int]string{}, math.Inf(1)}
}

// atOnce lowers a number of permutations to those whose scores and orders, in some splits, take a few megabytes.
func atOnce(permutations, candidates int, splits []*fit.Split, views int) int {
	const numbers = 4 << 20
	tested := 0
	for _, split := range splits {
		tested += len(split.Test)
	}
	return max(1, min(permutations, numbers/((candidates+1)*(views+1)*tested)))
}

// inParts says how each permutation is cached: candidate by candidate, so that a longer grid fits only its new ones. Where
// rounds eliminate, a candidate's fate depends on the others, so that is as a whole, and the unshuffled rows come first.
func inParts(search *tune.Plan, all tune.Lineup, statistic searchStatistic) (analysis fit.Analysis[nullStatistic], first int) {
	if search.Eliminates() {
		return fit.Analysis[nullStatistic]{Parts: []fit.Part{{ID: digest.Of(statistic, search), Fits: search.Fits()}}}, resample.Observed
	}
	return fit.Analysis[nullStatistic]{Parts: candidateParts(digest.Of(statistic, search.Folds), all)}, 0
}

func candidateParts(common string, all tune.Lineup) []fit.Part {
	return lists.Map(all.Pipelines, func(p fit.Pipeline) fit.Part { return fit.Part{ID: digest.Of(common, p), Fits: len(all.Splits)} })
}

// scoreInRounds runs a search that eliminates under a single permutation, and returns just the best of its last round.
func scoreInRounds(ctx context.Context, search *tune.Plan, statistic searchStatistic, single []fit.Permutation) ([][]nullStatistic, error) {
	var last []nullStatistic
	err := search.Maximise(func(round tune.Lineup) ([]float64, error) {
		scored, err := statistic.score(ctx, single, round)
		if err != nil {
			return nil, err
		}
		last = scored[0]
		return lists.Map(last, func(n nullStatistic) float64 { return n.Largest }), nil
	})
	if err != nil {
		return nil, err
	}
	return [][]nullStatistic{{largest(last)}}, nil
}

func (n *searchNull) keep(permutation int, best nullStatistic) {
	if permutation == resample.Observed {
		n.ceiling = best.Largest
		return
	}
	n.set(permutation, best)
	if best.Failure != "" {
		n.failures[permutation] = best.Failure
	}
}

func (n *searchNull) noteFailures(tally *fit.Tally) {
	for b := range n.largest {
		tally.Add(func() string { return fmt.Sprint("permutation ", b+1) }, n.failures[b], nil)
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
