package steps

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk"
)

// simple compares each training correlation with that of the refits.
func (t *testRun) simple(context.Context) error {
	t.compare(t.observed.Correlations, correlationsOf(t.refits[:t.permutations], t.params.Dimensions()))
	return nil
}

// firstFolds are the first view's part in the folds of one round.
type firstFolds struct {
	// shared has the leading folds, as many as are kept.
	shared []*sharedFold
	pooled []pooledFold
}

// keptFolds bounds the memory of many repeats, whose later folds each permutation sets up anew.
func (d *Data) keptFolds() int {
	const usual, values = 10, 32 << 20
	return max(usual, values/(d.Train.Len()*len(d.Views[0].Features)))
}

// firstView returns a fold with its first view alone.
func (t *testRun) firstView(first *firstFolds, f int, fold resample.Fold) (sentFold, error) {
	if f >= len(first.shared) {
		return t.extend(sentFold{}, 1, foldRows{t.source, t.data.Train, fold, first.pooled[f]}, transient)
	}
	err := first.shared[f].open()
	return first.shared[f].sentFold, err
}

// crossValidated repeats the whole search in each permutation, and compares the
// observed test correlations with each permutation's largest.
func (t *testRun) crossValidated(ctx context.Context) error {
	// The first view never moves, so all permutations share its folds.
	first := map[*resample.Fold]*firstFolds{}
	for _, r := range t.tuning.rounds {
		folds := &firstFolds{pooled: t.poolFolds(r.folds)}
		for f, fold := range r.folds[:min(len(r.folds), t.data.keptFolds())] {
			folds.shared = append(folds.shared, t.shareFold(t.work, fold, folds.pooled[f], 1))
		}
		first[&r.folds[0]] = folds
	}
	moving := sync.OnceValues(func() (*source, error) {
		if t.training.confounds.Count() == 0 {
			return t.source, nil
		}
		return t.linearised()
	})
	key := t.training.describe(t.tuning.describeChoice(t.unit("permuted search"), "search "), "").Key()
	draws := make([]draw, 1+t.permutations) // The observed data come first.
	err := runSeries(ctx, t.work, series[draw]{
		units: len(draws), fits: t.tuning.fits(), batch: 1,
		key: func(unit int) cache.Key { return keyWithin(key, unit) },
		compute: func(ctx context.Context, which []int, emit func(int, *draw) error) error {
			source, err := moving()
			if err != nil {
				return err
			}
			for _, unit := range which {
				outcome, err := t.tuning.run(ctx, t.shuffledEvaluator(first, source, t.training.Draw(unit-1)), false)
				if err != nil {
					return err
				}
				if err := emit(unit, outcome.draw()); err != nil {
					return err
				}
			}
			return nil
		},
		take: func(unit int, outcome *draw) { draws[unit] = *outcome },
		release: func() {
			for _, folds := range first {
				for _, fold := range folds.shared {
					fold.release()
				}
			}
		},
	})
	if err != nil {
		return err
	}
	if failure := draws[0].Failure; failure != "" {
		return fmt.Errorf("cross-validating the model: %s", failure)
	}
	r := &t.result
	r.Correlations, draws = draws[0].Correlations, draws[1:]
	r.Null = correlationsOf(draws, len(r.Correlations))
	r.NullLargest = lists.Map(draws, func(d draw) float64 {
		if d.Failure != "" {
			return math.NaN()
		}
		return slices.Max(d.Correlations)
	})
	r.PValues = lists.Map(r.Correlations, func(observed float64) float64 { return resample.PValueAmong(r.NullLargest, observed) })
	t.noteFailures("search of permutation", draws)
	return nil
}

func (t *trial) draw() *draw {
	correlations := t.rows[t.best].Correlations
	switch {
	case t.failure != "":
		return &draw{Failure: t.failure}
	case math.IsNaN(correlations[0]):
		return &draw{Failure: "the winner failed in a fold: " + t.troubles.failures.examples[0]}
	}
	return &draw{Correlations: correlations}
}

// shuffledEvaluator works on the caller's core, and caches nothing.
func (t *testRun) shuffledEvaluator(first map[*resample.Fold]*firstFolds, source *source, shuffles []resample.Shuffle) evaluator {
	rows := &dataset.Rows{IDs: t.data.Train.IDs, Samples: t.data.Train.Samples}
	for i, shuffle := range shuffles {
		rows.X = append(rows.X, shuffle.Apply(source.data.Train.X[i]))
	}
	return func(ctx context.Context, folds []resample.Fold, candidates []sdk.Params, want detail) ([][]foldScore, error) {
		scores, done := newScores(len(candidates), len(folds)), 0
		unmoved := first[&folds[0]]
		pooled := repool(unmoved.pooled, rows.X)
		for some := range slices.Chunk(folds, perBatch(t.data.values())) {
			sent := make([]sentFold, len(some))
			for f, fold := range some {
				start, err := t.firstView(unmoved, done+f, fold)
				if err == nil {
					sent[f], err = t.extend(start, len(rows.X), foldRows{source, rows, fold, pooled[done+f]}, transient)
				}
				if err != nil {
					return nil, err
				}
			}
			err := t.scoreFolds(ctx, t.work, sent, candidates, want, func(c, f int, score *foldScore) error {
				scores[c][done+f] = *score
				return nil
			})
			clear(pooled[done:][:len(some)]) // A repeat's sums go with its last fold.
			if done += len(some); err != nil {
				return nil, err
			}
		}
		return scores, nil
	}
}

// heldOut shuffles the held-out rows' scores, after Monteiro et al. (2016), and so fits nothing.
func (t *testRun) heldOut(ctx context.Context) error {
	return t.work.OnOneCore(ctx, func() error {
		confounds := t.holdout.confounds
		scores := lists.Map(t.observed.Views, func(v results.FitView) *mat.Dense { return confounds.Remove(v.HoldoutScores) })
		null, shuffled := mat.NewDense(t.permutations, t.params.Dimensions(), nil), make([]*mat.Dense, len(scores))
		for b := 0; b < t.permutations && ctx.Err() == nil; b++ {
			for i, shuffle := range t.holdout.Draw(b) {
				shuffled[i] = shuffle.Apply(scores[i])
			}
			null.SetRow(b, confounds.Correlations(shuffled))
		}
		t.compare(confounds.Correlations(scores), null)
		return ctx.Err()
	})
}
