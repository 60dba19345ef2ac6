package steps

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/workflow"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// fewestPermutations is the least number with which a p-value can reach 0.05.
const fewestPermutations = 20

// permtest asks whether a model finds more than it would in shuffled rows.
type permtest struct {
	*learner
	settings *workflow.Permtest
	input    *Node
	// search is the one that chose the settings, or nil.
	search   *search
	permuter *resample.Permuter
}

func newPermtest(n *Node, settings *workflow.Permtest, problems *problems) *permtest {
	p := &permtest{settings: settings, input: n.Parents[0]}
	switch input := p.input.kind.(type) {
	case *fit:
		p.learner, p.search = input.learner, input.search
	case *search:
		p.learner, p.search = input.learner, input
	}
	p.permuter = resample.NewPermuter(p.data.Train.Len(), p.data.blocks(p.data.Train), settings.RandomState)
	if distinct := p.permuter.Distinct(len(p.data.Views)); distinct < fewestPermutations {
		problems.add("input", fmt.Errorf("the rows and blocks allow only %.0f different permutations, and a test needs %d", distinct, fewestPermutations))
	}
	return p
}

func (p *permtest) blank() results.Result { return &results.Permtest{} }

func (p *permtest) describe(d cache.Description) (cache.Description, error) {
	params, err := p.input.kind.(modelStep).chosen()
	return p.describeDraws(p.learner.describe(d), params).
		With("method", p.settings.Method).
		With("tuning", p.search != nil).
		With("n_permutations", p.settings.Permutations), err
}

// describeDraws leaves out the number of permutations, so that a longer test reuses a shorter one.
func (p *permtest) describeDraws(d cache.Description, params sdk.Params) cache.Description {
	return describeColumn(describeValues(d, "params.", params), "blocks", p.data.Train.Samples, p.data.Blocks).
		With("random_state", p.settings.RandomState).
		With("save_null_loadings", p.settings.SaveNullLoadings)
}

// observed returns the model under test, fitting it only if the input has not.
func (p *permtest) observed(ctx context.Context, work *Work, params sdk.Params) (*results.Fit, error) {
	switch input := p.input.Result.(type) {
	case *results.Fit:
		return input, nil
	case *results.Search:
		if input.Fit != nil {
			return input.Fit, nil
		}
	}
	return p.fitWhole(ctx, work, params)
}

// refit is the outcome of one permutation.
type refit struct {
	Correlations []float64
	Features     featureNull
	Failure      string
}

func (p *permtest) run(ctx context.Context, work *Work) (results.Result, error) {
	params, err := p.input.kind.(modelStep).chosen()
	if err != nil {
		return nil, err
	}
	observed, err := p.observed(ctx, work, params)
	if err != nil {
		return nil, err
	}
	var (
		views    []*mat.Dense
		features *featureTest
	)
	err = work.onOneCore(ctx, func() error {
		learnt, err := p.whole()
		if err != nil {
			return err
		}
		views = mapped(learnt, func(v learntView) *mat.Dense { return v.x })
		features = newFeatureTest(views, mapped(observed.Views, func(v results.FitView) *mat.Dense { return v.Scores }))
		return nil
	})
	if err != nil {
		return nil, err
	}
	refits, err := p.refits(ctx, work, params, views, features)
	if err != nil {
		return nil, err
	}
	return p.summarise(observed, features, refits), nil
}

// refits fits the model to each permutation, and counts the loadings as they arrive.
func (p *permtest) refits(ctx context.Context, work *Work, params sdk.Params, views []*mat.Dense, features *featureTest) ([]refit, error) {
	shared := make([]host.View, len(views))
	share := sync.OnceValue(func() (err error) {
		for i := 0; i < len(views) && err == nil; i++ {
			shared[i].Train, err = work.Host.Share(views[i])
		}
		return err
	})
	base := p.describeDraws(p.unit("permuted refit"), params).Key()
	refits := make([]refit, p.settings.Permutations)
	return refits, runSeries(ctx, work, series[refit]{
		units: len(refits), fits: 1, batch: 50,
		key: func(b int) cache.Key { return keyWithin(base, b) },
		compute: func(ctx context.Context, which []int, emit func(int, *refit) error) error {
			if err := share(); err != nil {
				return err
			}
			orders := mapped(which, func(b int) [][]int { return p.permuter.Orders(b, len(views)) })
			tasks := mapped(orders, func(orders [][]int) host.Task {
				task := p.task(params, slices.Clone(shared))
				for i, order := range orders {
					task.Views[i].Order = order
				}
				return task
			})
			return p.fitAll(ctx, work, host.Want{TrainScores: true}, tasks, func(i int, outcome host.Result) error {
				if outcome.Failure != "" {
					return emit(which[i], &refit{Failure: outcome.Failure, Features: featureNull{LargestCross: math.Inf(1)}})
				}
				scores := trainScores(outcome)
				null, err := features.null(scores, orders[i], p.settings.SaveNullLoadings)
				if err != nil {
					return err
				}
				for view, order := range orders[i] {
					scores[view] = numeric.Rows(scores[view], order)
				}
				return emit(which[i], &refit{Correlations: numeric.Correlations(scores), Features: null})
			})
		},
		take: func(b int, outcome *refit) {
			features.count(outcome.Features)
			refits[b] = *outcome
			refits[b].Features.Reached = nil
		},
		release: func() { releaseViews(shared) },
	})
}

func (p *permtest) summarise(observed *results.Fit, features *featureTest, refits []refit) *results.Permtest {
	k := len(observed.Correlations)
	result := &results.Permtest{
		Method: p.settings.Method, Permutations: len(refits),
		Correlations: observed.Correlations,
		Null:         rowsOrNaN(mapped(refits, func(r refit) []float64 { return r.Correlations }), 0, k),
	}
	for d, r := range observed.Correlations {
		result.PValues = append(result.PValues, resample.PValueAmong(mat.Col(nil, d, result.Null), r))
	}

	unadjusted, familyWise := features.pValues(mapped(refits, func(r refit) float64 { return r.Features.LargestCross }))
	from := 0
	for _, view := range observed.Views {
		to := from + len(view.Features)
		own := func(stacked *mat.Dense) *mat.Dense { return mat.DenseCopyOf(stacked.Slice(from, to, 0, k)) }
		tested := results.PermtestView{
			Name: view.Name, Features: view.Features, Loadings: view.Loadings,
			LoadingPValues: own(unadjusted), FeaturePValues: own(familyWise),
		}
		if p.settings.SaveNullLoadings {
			tested.NullLoadings = rowsOrNaN(mapped(refits, func(r refit) []float64 { return r.Features.Aligned }), from*k, to*k)
		}
		result.Views, from = append(result.Views, tested), to
	}

	var troubles tally
	for b, outcome := range refits {
		troubles.add(fmt.Sprint("permutation ", b+1), outcome.Failure, nil)
	}
	result.Warnings = append(p.caveats(k), troubles.warnings("permuted fits", "and count against the observed values")...)
	return result
}

// rowsOrNaN stacks columns from..to of the rows, with NaN for a nil row.
func rowsOrNaN(rows [][]float64, from, to int) *mat.Dense {
	stacked := mat.NewDense(len(rows), to-from, slices.Repeat([]float64{math.NaN()}, len(rows)*(to-from)))
	for i, row := range rows {
		if row != nil {
			stacked.SetRow(i, row[from:to])
		}
	}
	return stacked
}

// caveats says where the test's p-values cannot be trusted.
func (p *permtest) caveats(dimensions int) []string {
	var caveats []string
	if dimensions > 1 {
		caveats = append(caveats, "the simple test is valid for dimension 1 only: its p-values for later dimensions are too small")
	}
	if p.confounds() != nil {
		caveats = append(caveats, "the simple test shuffles residuals, which are not exchangeable: with confounds its p-values are too small")
	}
	if p.search != nil {
		caveats = append(caveats, "the simple test keeps settings that were tuned on these same rows, so its p-values are somewhat too small")
	}
	if distinct := p.permuter.Distinct(len(p.data.Views)); distinct < float64(p.settings.Permutations) {
		caveats = append(caveats, fmt.Sprintf("only %.0f different permutations exist, so many of the %d repeat", distinct, p.settings.Permutations))
	}
	return caveats
}
