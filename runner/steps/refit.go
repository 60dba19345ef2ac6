package steps

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// draw is the outcome of one permutation.
type draw struct {
	Correlations []float64
	Features     featureNull
	Failure      string
}

// refitter fits fixed settings to shuffled views.
type refitter struct {
	*learner
	params   sdk.Params
	permuter *resample.Permuter
	// views is called at most once for each series, and only if it has work to do.
	views func() ([]*mat.Dense, error)
	// features is nil if they are not tested.
	features *featureTest
	key      cache.Key
}

// series covers the permutations from first up to end.
func (r *refitter) series(work *Work, first, end int, take func(permutation int, outcome *draw)) series[draw] {
	var views []*mat.Dense
	shared := make([]host.View, len(r.recipes))
	share := sync.OnceValue(func() (err error) {
		if views, err = r.views(); err != nil {
			return err
		}
		for i, shuffle := range r.permuter.Draw(0) {
			if _, plain := shuffle.Order(); plain && err == nil {
				shared[i].Train, err = work.Host.Share(views[i])
			}
		}
		return err
	})
	batch := 50
	if _, plain := r.permuter.Draw(0)[1].Order(); !plain {
		batch = r.data.copiesPerBatch()
	}
	return series[draw]{
		units: end - first, fits: 1, batch: batch,
		key: func(unit int) cache.Key { return keyWithin(r.key, first+unit) },
		compute: func(ctx context.Context, which []int, emit func(int, *draw) error) error {
			if err := share(); err != nil {
				return err
			}
			shuffles := mapped(which, func(unit int) []resample.Shuffle { return r.permuter.Draw(first + unit) })
			tasks := mapped(shuffles, func(shuffles []resample.Shuffle) host.Task {
				task := r.task(r.params, make([]host.View, len(views)))
				for i, shuffle := range shuffles {
					if order, plain := shuffle.Order(); plain && shared[i].Train != nil {
						task.Views[i] = host.View{Train: shared[i].Train, Order: order}
					} else {
						task.Views[i].Train = host.Transient(shuffle.Apply(views[i]))
					}
				}
				return task
			})
			return r.fitAll(ctx, work, host.Want{TrainScores: true}, tasks, func(i int, outcome host.Result) error {
				judged, err := r.judge(outcome, shuffles[i])
				if err != nil {
					return err
				}
				return emit(which[i], judged)
			})
		},
		take:    func(unit int, outcome *draw) { take(first+unit, outcome) },
		release: func() { releaseViews(shared); views = nil },
	}
}

func (r *refitter) judge(outcome host.Result, shuffles []resample.Shuffle) (judged *draw, err error) {
	if outcome.Failure != "" {
		return &draw{Failure: outcome.Failure, Features: featureNull{LargestCross: math.Inf(1)}}, nil
	}
	// A plugin that is told an order answers in the rows as they are stored.
	paired := trainScores(outcome)
	for i, shuffle := range shuffles {
		if order, plain := shuffle.Order(); plain {
			paired[i] = numeric.Rows(paired[i], order)
		}
	}
	judged = &draw{Correlations: numeric.Correlations(paired)}
	if r.features != nil {
		judged.Features, err = r.features.null(paired, shuffles)
	}
	return judged, err
}

// copiesPerBatch bounds the memory of a batch whose tasks each have their own copy of the data.
func (d *Data) copiesPerBatch() int {
	const values, most = 2 << 20, 50
	return max(1, min(most, values/d.values()))
}

// values counts the training rows' numbers.
func (d *Data) values() (count int) {
	for _, view := range d.Views {
		count += len(view.Features) * d.Train.Len()
	}
	return count
}
