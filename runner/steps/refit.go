package steps

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/principal"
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
	// It gives the views both as rows and as solvers take them.
	views func() ([]*mat.Dense, []*principal.View, error)
	// features is nil if they are not tested.
	features *featureTest
	key      cache.Key
}

// refits is what the permutations of one series share.
type refits struct {
	*refitter
	rows []*mat.Dense
	// A solver's tasks come from shuffler. Others use shared where an order is all that changes.
	shuffler *principal.Shuffler
	shared   []host.View
}

// series covers the permutations from first up to end.
func (r *refitter) series(work *Work, first, end int, take func(permutation int, outcome *draw)) series[draw] {
	common := &refits{refitter: r, shared: make([]host.View, len(r.recipes))}
	open := sync.OnceValue(func() error { return common.open(work) })
	return series[draw]{
		units: end - first, fits: 1, batch: r.batch(),
		key: func(unit int) cache.Key { return keyWithin(r.key, first+unit) },
		compute: func(ctx context.Context, which []int, emit func(int, *draw) error) error {
			if err := open(); err != nil {
				return err
			}
			shuffles := lists.Map(which, func(unit int) []resample.Shuffle { return r.permuter.Draw(first + unit) })
			want := host.Want{TrainScores: !r.estimator.Solves}
			return r.fitAll(ctx, work, want, lists.Map(shuffles, common.shuffledTask), func(i int, outcome host.Result) error {
				judged, err := common.judge(outcome, shuffles[i])
				if err != nil {
					return err
				}
				return emit(which[i], judged)
			})
		},
		take:    func(unit int, outcome *draw) { take(first+unit, outcome) },
		release: func() { releaseViews(common.shared); *common = refits{} },
	}
}

// batch is the most permutations to send at once.
func (r *refitter) batch() int {
	if r.estimator.Solves {
		var earlier, crossed int
		for _, view := range r.data.Views {
			rank := min(len(view.Features), r.data.Train.Len())
			earlier, crossed = earlier+rank, crossed+earlier*rank
		}
		return perBatch(crossed)
	}
	if _, plain := r.permuter.Draw(0)[1].Order(); plain {
		return mostPerBatch
	}
	return perBatch(r.data.values())
}

func (r *refits) open(work *Work) error {
	rows, principals, err := r.views()
	if err != nil {
		return err
	}
	if r.rows = rows; r.estimator.Solves {
		var features []*mat.Dense
		if r.features != nil {
			features = r.features.columns
		}
		r.shuffler = principal.NewShuffler(r.data.ViewNames(), principals, features, r.permuter.Draw(0))
		return nil
	}
	for i, shuffle := range r.permuter.Draw(0) {
		if _, plain := shuffle.Order(); plain && err == nil {
			r.shared[i].Train, err = work.Host.Share(rows[i])
		}
	}
	return err
}

func (r *refits) shuffledTask(shuffles []resample.Shuffle) host.Task {
	task := r.task(r.params, nil)
	if r.shuffler != nil {
		task.Problem = r.shuffler.Problem(shuffles)
		return task
	}
	for i, shuffle := range shuffles {
		view := r.shared[i]
		if order, plain := shuffle.Order(); plain && view.Train != nil {
			view.Order = order
		} else {
			view.Train = host.Transient(shuffle.Apply(r.rows[i]))
		}
		task.Views = append(task.Views, view)
	}
	return task
}

func (r *refits) judge(outcome host.Result, shuffles []resample.Shuffle) (judged *draw, err error) {
	if outcome.Failure != "" {
		return &draw{Failure: outcome.Failure, Features: featureNull{LargestCross: math.Inf(1)}}, nil
	}
	measures := r.measure(outcome, shuffles)
	judged = &draw{Correlations: measures.Correlations}
	if r.features != nil {
		judged.Features, err = r.features.null(stack(measures.Loadings), stack(measures.Cross))
	}
	return judged, err
}

func (r *refits) measure(outcome host.Result, shuffles []resample.Shuffle) *principal.Measures {
	paired := trainScores(outcome)
	if r.shuffler != nil {
		if measures := r.shuffler.Measure(outcome.Solved); measures != nil {
			return measures
		}
		paired = outcome.Solved.Scores()
	}
	// Scores follow the rows as they are stored, which only a shuffled copy has changed.
	for i, shuffle := range shuffles {
		if _, plain := shuffle.Order(); plain || r.shuffler != nil {
			paired[i] = shuffle.Apply(paired[i])
		}
	}
	measures := &principal.Measures{Correlations: numeric.Correlations(paired)}
	if r.features != nil {
		measures.Loadings, measures.Cross = r.features.correlate(paired, shuffles)
	}
	return measures
}

const mostPerBatch = 50

// perBatch bounds the memory of a batch whose tasks each bring so many numbers of their own.
func perBatch(values int) int { return max(1, min(mostPerBatch, 2<<20/values)) }

// values counts the training rows' numbers.
func (d *Data) values() (count int) {
	for _, view := range d.Views {
		count += len(view.Features) * d.Train.Len()
	}
	return count
}
