package steps

import (
	"context"
	"crypto/sha256"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// foldScore is how one candidate fared on one fold.
type foldScore struct {
	// Test and Train are correlations per dimension.
	Test, Train []float64
	// Failure is the estimator's error, if it gave one.
	Failure  string
	Warnings []string
}

// foldView is one view's rows of a fold, after a recipe learnt on the training rows alone.
type foldView struct {
	train, test *mat.Dense
	surprises   []string
	// unseen marks the test rows' confound levels that the training rows lack.
	unseen []*mat.Dense
}

func (s *source) foldView(view int, rows *dataset.Rows, fold resample.Fold) (foldView, error) {
	learnt, err := s.learn(view, rows, fold.Train)
	if err != nil {
		return foldView{}, err
	}
	test, err := s.apply(view, learnt.recipe, rows, fold.Test)
	samples := s.samples(view, rows, fold.Test)
	return foldView{learnt.x, test, learnt.recipe.Surprises(samples), learnt.recipe.Unseen(samples)}, err
}

// sharedFold hands a fold to the plugin when a batch first needs it.
type sharedFold struct {
	views     []host.View
	surprises []string
	unseen    resample.Confounds
	open      func() error
}

func (s *source) newSharedFold(work *Work, fold resample.Fold) *sharedFold {
	f := &sharedFold{views: make([]host.View, len(s.recipes))}
	f.open = sync.OnceValue(func() (err error) {
		var unseen []*mat.Dense
		for i := range f.views {
			view, err := s.foldView(i, s.data.Train, fold)
			if err != nil {
				return err
			}
			f.surprises, unseen = appendNew(f.surprises, view.surprises...), append(unseen, view.unseen...)
			if f.views[i].Train, err = work.Host.Share(view.train); err != nil {
				return err
			}
			if f.views[i].Test, err = work.Host.Share(view.test); err != nil {
				return err
			}
		}
		f.unseen, err = resample.NewConfounds(unseen...)
		return err
	})
	return f
}

func releaseViews(views []host.View) {
	for i := range views {
		views[i].Train.Release()
		views[i].Test.Release()
		views[i] = host.View{}
	}
}

// crossValidate scores each candidate on each fold, as scores[candidate][fold].
func (l *learner) crossValidate(ctx context.Context, work *Work, folds []resample.Fold, candidates []sdk.Params, withTrain bool) ([][]foldScore, error) {
	scores := mapped(candidates, func(sdk.Params) []foldScore { return make([]foldScore, len(folds)) })
	settings := mapped(candidates, func(params sdk.Params) string { return asJSON(params) })
	all := make([]series[foldScore], len(folds))
	for f, fold := range folds {
		base := l.unit("fold score").With("rows", hashFolds(fold)).With("train scores", withTrain).Key()
		shared := l.newSharedFold(work, fold)
		all[f] = series[foldScore]{
			units: len(candidates), fits: 1, batch: 256,
			key: func(c int) cache.Key { return keyWithin(base, settings[c]) },
			compute: func(ctx context.Context, which []int, emit func(int, *foldScore) error) error {
				if err := shared.open(); err != nil {
					return err
				}
				tasks := mapped(which, func(c int) host.Task { return l.task(candidates[c], shared.views) })
				return l.fitAll(ctx, work, host.Want{TrainScores: withTrain}, tasks, func(i int, outcome host.Result) error {
					score := scoreFold(outcome, shared.unseen)
					score.Warnings = appendNew(score.Warnings, shared.surprises...)
					return emit(which[i], &score)
				})
			},
			take:    func(c int, score *foldScore) { scores[c][f] = *score },
			release: func() { releaseViews(shared.views) },
		}
	}
	return scores, runSeries(ctx, work, all...)
}

func scoreFold(outcome host.Result, unseen resample.Confounds) foldScore {
	if outcome.Failure != "" {
		return foldScore{Failure: outcome.Failure}
	}
	score := foldScore{Test: unseen.Correlations(testScores(outcome)), Warnings: outcome.Diagnostics.Warnings}
	if outcome.Views[0].Train != nil {
		score.Train = numeric.Correlations(trainScores(outcome))
	}
	return score
}

func hashFolds(folds ...resample.Fold) cache.Digest {
	return sha256.Sum256([]byte(asJSON(folds)))
}
