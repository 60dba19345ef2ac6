package steps

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// bootstrap repeats the recipe and the fit on resampled rows, to see how far the loadings move.
type bootstrap struct {
	examined
	settings *workflow.Bootstrap
	sampler  resample.Sampler
}

// tail is the share of resamples beyond each end of an interval.
const tail = 0.025

func newBootstrap(n *Node, settings *workflow.Bootstrap, problems *problems) *bootstrap {
	const fewestUnits = 6
	b := &bootstrap{examined: examine(n), settings: settings}
	b.sampler = resample.NewSampler(b.data.Train.Len(), b.blocks, settings.RandomState)
	if units := b.sampler.Units(); units < fewestUnits {
		problems.add("input", fmt.Errorf("a bootstrap needs %d rows or blocks to draw from, and there are %d", fewestUnits, units))
	}
	return b
}

func (b *bootstrap) blank() results.Result { return &results.Bootstrap{} }

func (b *bootstrap) describe(d cache.Description) (cache.Description, error) {
	params, err := b.model.chosen()
	return b.describeDraws(b.learner.describe(d), params).With("tuning", b.tuned).With("n_resamples", b.settings.Resamples), err
}

func (b *bootstrap) describeDraws(d cache.Description, params sdk.Params) cache.Description {
	return describeValues(d, "params.", params).With("blocks", hashOf(b.blocks)).With("random_state", b.settings.RandomState)
}

// resampled is one refit, with its dimensions matched to the observed ones.
// It stacks all views' features.
type resampled struct {
	Loadings []float64
	// Selected lists the non-zero weights, as indices into a table like the loadings.
	Selected []int
	Failure  string
}

func (b *bootstrap) run(ctx context.Context, work *Work) (results.Result, error) {
	params, observed, err := b.observe(ctx, work)
	if err != nil {
		return nil, err
	}
	reference := stack(lists.Map(observed.Views, func(v results.FitView) *mat.Dense { return v.Loadings }))
	p, k := reference.Dims()
	count := b.settings.Resamples
	tails := make([]resample.Tails, p*k)
	for i := range tails {
		tails[i] = resample.NewTails(tail, count)
	}
	failures, selected := make([]string, count), make([]float64, p*k)
	all := []series[resampled]{b.series(work, params, reference, false, func(unit int, outcome *resampled) {
		failures[unit] = outcome.Failure
		for i, loading := range outcome.Loadings {
			tails[i].Add(loading)
		}
	})}
	if observed.Sparse {
		failures = make([]string, 2*count)
		all = append(all, b.series(work, params, reference, true, func(unit int, outcome *resampled) {
			failures[count+unit] = outcome.Failure
			for _, i := range outcome.Selected {
				selected[i]++
			}
		}))
	}
	if err := runSeries(ctx, work, all...); err != nil {
		return nil, err
	}

	var troubles tally
	for i, failure := range failures {
		troubles.add(func() string { return fmt.Sprint("resample ", i+1) }, failure, nil)
	}
	if succeeded(failures[:count]) == 0 {
		return nil, fmt.Errorf("no resample could be fitted: %s", failures[0])
	}
	lower, upper, frequency := mat.NewDense(p, k, nil), mat.NewDense(p, k, nil), mat.NewDense(p, k, selected)
	for i := range tails {
		lower.RawMatrix().Data[i], upper.RawMatrix().Data[i] = tails[i].Interval()
	}
	halves := float64(succeeded(failures[count:]))
	frequency.Apply(func(_, _ int, times float64) float64 { return times / halves }, frequency)

	result := &results.Bootstrap{Resamples: count, Level: 1 - 2*tail, Conditional: b.tuned, Warnings: troubles.warnings("resamples", "and are left out")}
	for i, view := range observed.Views {
		part := results.BootstrapView{
			Name: view.Name, Features: view.Features, Loadings: view.Loadings,
			Lower: unstack(lower, observed, i), Upper: unstack(upper, observed, i),
		}
		// Weights on principal components select no features.
		if halves > 0 && !b.recipes[i].Projects() {
			part.Frequency = unstack(frequency, observed, i)
		}
		result.Views = append(result.Views, part)
	}
	return result, nil
}

func succeeded(failures []string) int {
	return len(slices.DeleteFunc(slices.Clone(failures), func(failure string) bool { return failure != "" }))
}

// series refits to bootstrap samples for their loadings, or to half-samples for their selections.
func (b *bootstrap) series(work *Work, params sdk.Params, reference *mat.Dense, halves bool, take func(int, *resampled)) series[resampled] {
	key, drawRows := b.describeDraws(b.unit("resampled fit"), params).With("halves", halves).Key(), b.sampler.Bootstrap
	if halves {
		drawRows = b.sampler.Half
	}
	return series[resampled]{
		units: b.settings.Resamples, fits: 1, batch: perBatch(b.data.values()), take: take,
		key: func(unit int) cache.Key { return keyWithin(key, unit) },
		compute: func(ctx context.Context, which []int, emit func(int, *resampled) error) error {
			var (
				units  []int
				learnt [][]learntView
				tasks  []host.Task
			)
			for _, unit := range which {
				views, err := b.learnAll(drawRows(unit))
				if err != nil {
					// These rows, with their repeats, are too few for the recipe.
					if err := emit(unit, &resampled{Failure: err.Error()}); err != nil {
						return err
					}
					continue
				}
				units, learnt = append(units, unit), append(learnt, views)
				tasks = append(tasks, b.task(params, lists.Map(views, func(v learntView) host.View { return host.View{Train: host.Transient(v.x)} })))
			}
			return b.fitAll(ctx, work, host.Want{TrainScores: true, Weights: halves}, tasks, func(i int, outcome host.Result) error {
				matched, err := match(reference, learnt[i], outcome)
				if err != nil {
					return err
				}
				return emit(units[i], matched)
			})
		},
	}
}

func match(reference *mat.Dense, learnt []learntView, outcome host.Result) (matched *resampled, err error) {
	if outcome.Failure != "" {
		return &resampled{Failure: outcome.Failure}, nil
	}
	parts := make([]*mat.Dense, len(learnt))
	for i, view := range learnt {
		if parts[i], err = view.loadings(outcome, i); err != nil {
			return nil, err
		}
	}
	loadings := stack(parts)
	matching := resample.Match(reference, loadings)
	if outcome.Views[0].Weights == nil {
		return &resampled{Loadings: numeric.Mul(loadings, matching).RawMatrix().Data}, nil
	}
	matched = &resampled{}
	first := 0
	for i, view := range learnt {
		p, k := parts[i].Dims()
		weights := numeric.Mul(outcome.Views[i].Weights, matching)
		for input, feature := range view.recipe.Origins(p) {
			for d, weight := range weights.RawRowView(input) {
				if weight != 0 {
					matched.Selected = append(matched.Selected, (first+feature)*k+d)
				}
			}
		}
		first += p
	}
	return matched, nil
}
