package steps

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// detail is what a fold's score holds besides the test correlations.
type detail struct{ Train, Loss, Scores bool }

// measures are those of one set of rows.
type measures struct {
	// Correlations has a value per dimension.
	Correlations []float64
	// Loss is the Eckart-Young loss.
	Loss float64
}

// foldScore is how one candidate fared on one fold.
type foldScore struct {
	Test, Train measures
	// Scores are the test rows', by view.
	Scores []*mat.Dense
	// Failure is the estimator's error, if it gave one.
	Failure  string
	Warnings []string
}

// evaluator scores each candidate on each fold, as scores[candidate][fold].
type evaluator func(ctx context.Context, folds []resample.Fold, candidates []sdk.Params, want detail) ([][]foldScore, error)

func newScores(candidates, folds int) [][]foldScore {
	return slices.Collect(slices.Chunk(make([]foldScore, candidates*folds), folds))
}

// crossValidator evaluates on the real rows, in parallel and through the cache.
func (l *learner) crossValidator(work *Work) evaluator {
	return func(ctx context.Context, folds []resample.Fold, candidates []sdk.Params, want detail) ([][]foldScore, error) {
		scores := newScores(len(candidates), len(folds))
		settings := lists.Map(candidates, func(params sdk.Params) cache.Digest { return hashOf(params) })
		all, pooled := make([]series[foldScore], len(folds)), l.poolFolds(folds)
		for f, fold := range folds {
			base := l.unit("fold score").With("rows", hashOf(fold)).With("pooled from", pooled[f].parts).With("detail", asJSON(want)).Key()
			shared := l.shareFold(work, fold, pooled[f], len(l.recipes))
			all[f] = series[foldScore]{
				units: len(candidates), fits: 1, batch: 256,
				key: func(c int) cache.Key { return keyWithin(base, settings[c]) },
				compute: func(ctx context.Context, which []int, emit func(int, *foldScore) error) error {
					if err := shared.open(); err != nil {
						return err
					}
					chosen := lists.Map(which, func(c int) sdk.Params { return candidates[c] })
					return l.scoreFolds(ctx, work, []sentFold{shared.sentFold}, chosen, want, func(c, _ int, score *foldScore) error {
						return emit(which[c], score)
					})
				},
				take:    func(c int, score *foldScore) { scores[c][f] = *score },
				release: shared.release,
			}
		}
		return scores, runSeries(ctx, work, all...)
	}
}

// scoreFolds fits each candidate to each fold, in one batch on the caller's core.
func (l *learner) scoreFolds(ctx context.Context, work *Work, folds []sentFold, candidates []sdk.Params, want detail,
	each func(candidate, fold int, score *foldScore) error,
) (err error) {
	unseen, tasks := make([]resample.Confounds, len(folds)), make([]host.Task, 0, len(folds)*len(candidates))
	for f, fold := range folds {
		if unseen[f], err = resample.NewConfounds(fold.unseen...); err != nil {
			return err
		}
		for _, params := range candidates {
			task := l.task(params, fold.views)
			task.Problem = fold.problem
			tasks = append(tasks, task)
		}
	}
	return l.fitAll(ctx, work, host.Want{TrainScores: want.Train}, tasks, func(i int, outcome host.Result) error {
		f, score := i/len(candidates), foldScore{Failure: outcome.Failure}
		if score.Failure == "" {
			test := lists.Map(testScores(outcome), unseen[f].Remove)
			score.Test, score.Warnings = measure(test, want), lists.AppendNew(outcome.Diagnostics.Warnings, folds[f].surprises...)
			if want.Train {
				score.Train = measure(trainScores(outcome), want)
			}
			if want.Scores {
				score.Scores = test
			}
		}
		return each(i%len(candidates), f, &score)
	})
}

func measure(scores []*mat.Dense, want detail) measures {
	m := measures{Correlations: numeric.Correlations(scores)}
	if want.Loss {
		var loss numeric.EY
		loss.Set(lists.Map(scores, func(z *mat.Dense) *mat.Dense { return numeric.Centered(z, numeric.Means(z)) }))
		if m.Loss = loss.Loss(); !(m.Loss < math.MaxFloat32) {
			m.Loss = math.MaxFloat32 // Huge scores overflow, and are the worst there is.
		}
	}
	return m
}

// meanCorrelations averages k test correlations over folds. One failed fit makes them NaN.
func meanCorrelations(scores []foldScore, k int) []float64 {
	means := make([]float64, k)
	for _, score := range scores {
		if score.Failure != "" {
			return slices.Repeat([]float64{math.NaN()}, k)
		}
		floats.Add(means, score.Test.Correlations)
	}
	floats.Scale(1/float64(len(scores)), means)
	return means
}
