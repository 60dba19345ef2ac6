package steps

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/principal"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk"
)

// testRun is a permutation test under way.
type testRun struct {
	*permtest
	work     *Work
	params   sdk.Params
	observed *results.Fit

	// whole refits the model itself; its draws arrive in refits.
	whole    *refitter
	refits   []draw
	result   results.Permtest
	troubles tally
}

const (
	pilotPermutations = 20
	// saturated is the median permuted correlation above which training correlations say little.
	saturated = 0.9
)

func (t *testRun) run(ctx context.Context) (*results.Permtest, error) {
	if err := t.work.OnOneCore(ctx, t.setUp); err != nil {
		return nil, err
	}
	k, r := t.params.Dimensions(), &t.result
	r.Permutations, r.Conditional = t.permutations, t.tuned && t.settings.Features
	if r.Method, r.Reason = t.method(k); r.Method == auto {
		if err := t.pilot(ctx); err != nil {
			return nil, err
		}
	}
	shuffled := cmp.Or(t.holdout, t.training)
	if r.Confounded = shuffled.confounds.Count() > 0; shuffled.Table != nil {
		r.Exchange = "table"
	} else if shuffled.Blocks != nil {
		r.Exchange = t.settings.Exchange
	}
	t.work.Log.Info().Msgf("method %s, because %s", r.Method, r.Reason)

	refits, fits := len(t.refits), 0
	if t.settings.Features || r.Method == simple || r.Method == stepwise {
		refits = max(refits, t.permutations)
	}
	switch r.Method {
	case stepwise:
		if fits = (k - 1) * (1 + t.permutations); t.training.FlipsGroups() {
			fits += k - 1
		}
	case crossValidated:
		fits = t.tuning.fits() * (1 + t.permutations)
	}
	t.work.Progress = newForecast(t.work, fits+refits-len(t.refits), r.Method)

	err := t.refitUpTo(ctx, refits)
	if err == nil {
		err = map[string]func(context.Context) error{
			simple: t.simple, stepwise: t.stepwise, crossValidated: t.crossValidated, heldOut: t.heldOut,
		}[r.Method](ctx)
	}
	if err != nil {
		return nil, err
	}
	if r.Method != simple {
		resample.RunningMax(r.PValues)
	}
	t.refits = t.refits[:min(len(t.refits), t.permutations)]
	t.noteFailures("permutation", t.refits)
	if t.settings.Features {
		r.Views = t.whole.features.summarise(t.observed, t.refits)
	}
	r.Warnings = slices.Concat(t.doubts(r.Method, k), r.Warnings, t.troubles.warnings("permutations", "and count against the observed values"))
	return r, nil
}

func (t *testRun) setUp() error {
	if t.training == nil {
		return nil
	}
	learnt, err := t.learner.whole()
	if err != nil {
		return err
	}
	views := lists.Map(learnt, func(v learntView) *mat.Dense { return v.x })
	t.whole = &refitter{
		learner: t.learner, params: t.params, permuter: t.training.Permuter,
		views: func() ([]*mat.Dense, []*principal.View, error) { return views, t.solvable().views, nil },
		key:   t.drawsOf("permuted refit").With("features", t.settings.Features).With("save_null_loadings", t.settings.SaveNullLoadings).Key(),
	}
	if !t.settings.Features {
		return nil
	}
	features := make([]*mat.Dense, len(learnt))
	for i, view := range learnt {
		if features[i], err = view.features(); err != nil {
			return err
		}
	}
	t.whole.features = newFeatureTest(features, t.observedScores(), t.settings.SaveNullLoadings)
	return nil
}

func (t *testRun) drawsOf(what string) cache.Description {
	return t.training.describe(describeValues(t.unit(what), "params.", t.params), "")
}

func (t *testRun) observedScores() []*mat.Dense {
	return lists.Map(t.observed.Views, func(v results.FitView) *mat.Dense { return v.Scores })
}

// refitUpTo extends the refits, and counts their loadings as they arrive.
func (t *testRun) refitUpTo(ctx context.Context, end int) error {
	first := len(t.refits)
	if first == end {
		return nil
	}
	t.refits = append(t.refits, make([]draw, end-first)...)
	return runSeries(ctx, t.work, t.whole.series(t.work, first, end, func(b int, outcome *draw) {
		if t.settings.Features && b < t.permutations {
			t.whole.features.count(outcome.Features)
		}
		t.refits[b] = *outcome
		t.refits[b].Features.Reached = nil
	}))
}

// pilot chooses the method by whether the model fits shuffled rows almost perfectly.
func (t *testRun) pilot(ctx context.Context) error {
	if err := t.refitUpTo(ctx, pilotPermutations); err != nil {
		return err
	}
	first := mat.Col(nil, 0, correlationsOf(t.refits, 1))
	slices.Sort(first) // Failures come first.
	r, median := &t.result, (first[len(first)/2-1]+first[len(first)/2])/2
	r.Method, r.Reason = stepwise, "the settings were fixed in advance, and the model does not saturate"
	if median > saturated {
		r.Reason = fmt.Sprintf("the model saturates: even shuffled rows give a training correlation of %.3f", median)
		if r.Method = crossValidated; t.tuning == nil {
			r.Method, r.Reason = stepwise, "the rows are too few to cross-validate"
			r.Warnings = append(r.Warnings, "the model fits even shuffled rows almost perfectly, so the test has little power; regularise it more")
		}
	}
	return nil
}

func (t *testRun) noteFailures(what string, draws []draw) {
	for b, outcome := range draws {
		t.troubles.add(func() string { return fmt.Sprint(what, " ", b+1) }, outcome.Failure, nil)
	}
}

// compare judges each observed value against its own column of null values.
func (t *testRun) compare(observed []float64, null *mat.Dense) {
	r := &t.result
	r.Correlations, r.Null = observed, null
	for d, value := range observed {
		r.PValues = append(r.PValues, resample.PValueAmong(mat.Col(nil, d, null), value))
	}
}

// correlationsOf has a row per draw and k columns, with NaN where a draw has no value.
func correlationsOf(draws []draw, k int) *mat.Dense {
	return rowsOrNaN(lists.Map(draws, func(d draw) []float64 { return d.Correlations }), 0, k)
}

// rowsOrNaN stacks columns from..to of the rows, with NaN where a row is too short.
func rowsOrNaN(rows [][]float64, from, to int) *mat.Dense {
	stacked := mat.NewDense(len(rows), to-from, slices.Repeat([]float64{math.NaN()}, len(rows)*(to-from)))
	for i, row := range rows {
		copy(stacked.RawRowView(i), row[min(from, len(row)):])
	}
	return stacked
}
