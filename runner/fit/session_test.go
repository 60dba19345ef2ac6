package fit_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/fit/fittest"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestCandidatesThatShareTheStartOfARecipeScoreAsEachAloneWould(t *testing.T) {
	e, views := estimator("rCCA"), linked(1, 6, 5)
	data := fittest.Data(views...)
	data.Train.Samples = sites()
	regress, scale := &prep.RegressOut{Columns: []string{"site"}}, &prep.Standardize{}
	var pipelines []fit.Pipeline
	for _, filter := range []prep.Operation{&prep.TopVariance{Count: 4}, &prep.TopVariance{Count: 5}} {
		for _, pca := range []prep.Operation{&prep.PCA{Components: 2}, &prep.PCA{Components: 3}} {
			p := fittest.Pipeline(e, 2, map[string]any{"c": 0.1}, regress, filter, scale, pca)
			pipelines = append(pipelines, p, p.WithDimensions(1))
		}
	}
	folds := splits(t, resample.Splitter{Folds: 3})
	s, engine := countingSession(e, data)
	got, err := fit.Tabulate(t.Context(), s, pipelines, folds, fit.FoldScores{})
	require.NoError(t, err)
	for i, p := range pipelines {
		for f, split := range folds {
			requireClose(t, naiveScores(t, e, p, views, sites(), split.Fold), got[i][f].Test)
		}
	}
	assert.Equal(t, 4*len(folds)*len(views), engine.loads, "each recipe is loaded once for a fold and view")
	assert.Zero(t, engine.loaded)
}

func TestPermutationsPrepareTheViewThatStaysOnce(t *testing.T) {
	const permutations = 4
	e, views := estimator("PLS"), linked(2, 3, 7)
	s, engine := countingSession(e, fittest.Data(views...))
	p, folds := fittest.Pipeline(e, 2, nil, &prep.Standardize{}), splits(t, resample.Splitter{Folds: 3})
	permuter, err := resample.Exchange{Rows: rows}.Permuter(make([]resample.Confounds, 2))
	require.NoError(t, err)
	s, release := s.Keeping()
	analysis := fit.Analysis[[]fit.FoldScores]{
		Parts: []fit.Part{{}},
		Run: func(ctx context.Context, single []fit.Permutation, _ []int) ([][][]fit.FoldScores, error) {
			shuffled := single[0].ShuffleViews(s, func(view int, shuffle resample.Shuffle) matrix.Matrix { return shuffle.Apply(views[view]) })
			scores, err := fit.Tabulate(ctx, shuffled, []fit.Pipeline{p}, folds, fit.FoldScores{})
			return [][][]fit.FoldScores{scores}, err
		},
	}
	require.NoError(t, s.Run(t.Context(), fit.Repeat(analysis, permuter, 0, permutations, func(b int, parts [][]fit.FoldScores) {
		// The wider view stays, so the first takes the shuffle.
		shuffled := []*mat.Dense{permuter.Draw(b)[1].Apply(views[0]), views[1]}
		requireClose(t, naiveScores(t, e, p, shuffled, nil, folds[1].Fold), parts[0][1].Test)
	})))
	assert.Equal(t, len(folds)*(1+permutations), engine.loads)
	release()
	assert.Zero(t, engine.loaded)
}

func TestVariantsShareFoldsThatAreNotKept(t *testing.T) {
	e, views := estimator("DIABLO"), linked(3, 4, 4)
	s, engine := countingSession(e, fittest.Data(views...))
	s.Data.Target = &readout.Target{Values: mat.Col(nil, 0, views[0])}
	folds, pipelines := splits(t, resample.Splitter{Folds: 2}), []fit.Pipeline{fittest.Pipeline(e, 2, nil)}
	other := &readout.Target{Values: mat.Col(nil, 3, views[1])}
	// Two rows of one fold trade places.
	order := lists.Range(rows)
	a, b := folds[0].Train[0], folds[0].Train[1]
	order[a], order[b] = b, a
	swap := &fit.Permutation{Shuffles: []resample.Shuffle{{}, resample.Reorder(order)}}
	got, err := fit.TabulateVariants(t.Context(), s, []fit.Variant{{Target: other}, {InFolds: swap}}, pipelines, folds, fit.FoldScores{})
	require.NoError(t, err)
	assert.Equal(t, []int{len(folds) * len(views), 0}, []int{engine.loads, engine.loaded})

	for at, data := range []*fit.Data{fittest.Data(views...), fittest.Data(views[0], numeric.Rows(views[1], order))} {
		data.Target = []*readout.Target{other, s.Data.Target}[at]
		want, err := fit.Tabulate(t.Context(), fittest.Session(e, data), pipelines, folds, fit.FoldScores{})
		require.NoError(t, err)
		requireClose(t, want[0][0].Test, got[at][0][0].Test)
	}
}

func TestASessionKeepsItsFoldsUntilItIsReleased(t *testing.T) {
	e := estimator("PLS")
	s, engine := countingSession(e, fittest.Data(linked(4, 3, 3)...))
	folds := splits(t, resample.Splitter{Folds: 4})
	s, release := s.Keeping()
	for range 2 {
		_, err := fit.Tabulate(t.Context(), s, []fit.Pipeline{fittest.Pipeline(e, 2, nil)}, folds, fit.FoldScores{})
		require.NoError(t, err)
	}
	assert.Equal(t, []int{8, 8}, []int{engine.loads, engine.loaded})
	release()
	assert.Zero(t, engine.loaded)
}

func TestHeldViewsOutlastOtherSteps(t *testing.T) {
	data := fittest.Data(linked(5, 3, 3)...)
	held, other := []prep.Recipe{{&prep.Center{}}, nil}, []prep.Recipe{{&prep.Standardize{}}, nil}
	first := func(recipes []prep.Recipe) *fit.PreparedView {
		views, err := data.Preprocess(recipes)
		require.NoError(t, err)
		return views[0]
	}
	release := data.Hold(held)
	heldView, otherView := first(held), first(other)
	assert.Same(t, otherView, first(other))
	data.Hold(other)()
	assert.Same(t, heldView, first(held))
	assert.NotSame(t, otherView, first(other))
	release()
	assert.NotSame(t, heldView, first(held))
}

func TestResamplesAreFittedToTheRowsThatWereDrawn(t *testing.T) {
	e, views := estimator("PLS"), linked(6, 3, 4)
	s, engine := countingSession(e, fittest.Data(views...))
	p, sampler := fittest.Pipeline(e, 2, nil, &prep.Standardize{}), resample.NewSampler(rows, nil, 0)
	expect := func(draw func(int) []int) func(int, fit.FoldScores) {
		return func(i int, got fit.FoldScores) {
			requireClose(t, naiveScores(t, e, p, views, nil, resample.Fold{Train: draw(i), Test: draw(i)}), got.Train)
		}
	}
	require.NoError(t, s.Run(t.Context(),
		fit.Measure(fit.Bootstraps(p, sampler, 3), fit.FoldScores{}, expect(sampler.Bootstrap)),
		fit.Measure(fit.HalfSamples(p, sampler, 3), fit.FoldScores{}, expect(sampler.Half)),
		fit.Measure(fit.SplitHalves(p, sampler, 2), fit.FoldScores{}, expect(func(i int) []int { return sampler.Halves(i / 2)[i%2] })),
	))
	assert.Equal(t, []int{20, 0}, []int{engine.loads, engine.loaded})
}

// reversed derives views whose columns come in the opposite order.
type reversed struct{}

func (reversed) Derive(views []*fit.PreparedView) ([]*mat.Dense, error) {
	return lists.Map(views, func(v *fit.PreparedView) *mat.Dense { return reverseColumns(v.Train) }), nil
}

func reverseColumns(x *mat.Dense) *mat.Dense {
	order := lists.Range(x.RawMatrix().Cols)
	slices.Reverse(order)
	return numeric.Columns(x, order)
}

type loadings struct{}

func (loadings) Want() fit.Want {
	return fit.Want{Correlations: true, Loadings: true, CrossLoadings: true}
}

func (loadings) Of(result *fit.Result) ([]*mat.Dense, error) {
	return []*mat.Dense{result.Loadings[1], result.Train[1]}, nil
}

func TestADesignOnDerivedViewsShufflesThose(t *testing.T) {
	e, views := estimator("PLS"), linked(7, 3, 4)
	s, p := fittest.Session(e, fittest.Data(views...)), fittest.Pipeline(e, 2, nil, &prep.Standardize{})
	permuter, err := resample.Exchange{Rows: rows}.Permuter(make([]resample.Confounds, 2))
	require.NoError(t, err)
	design := fit.Permutations(p, permuter, 0, 2).On(p.Recipes, reversed{})
	require.NoError(t, s.Run(t.Context(), fit.Measure(design, loadings{}, func(b int, got []*mat.Dense) {
		want := numeric.Loadings(permuter.Draw(b)[1].Apply(reverseColumns(views[1])), got[1])
		requireClose(t, []*mat.Dense{want}, got[:1])
	})))
}

func TestAFoldThatARecipeDoesNotSuitFailsAlone(t *testing.T) {
	e, views := estimator("PLS"), linked(8, 3, 3)
	views[1].Set(5, 2, -7)
	pipelines := []fit.Pipeline{fittest.Pipeline(e, 2, nil, &prep.Log1p{}), fittest.Pipeline(e, 2, nil)}
	got, err := fit.Tabulate(t.Context(), fittest.Session(e, fittest.Data(views...)), pipelines, splits(t, resample.Splitter{Folds: 2}), fit.FoldScores{})
	require.NoError(t, err)
	var tally fit.Tally
	for _, scores := range slices.Concat(got...) {
		tally.Add(func() string { return "somewhere" }, scores.Failure, nil)
	}
	warnings := tally.Warnings("fits", "and are left out")
	require.Len(t, warnings, 1)
	assert.Regexp(t, `^2 of 4 fits failed and are left out: .*sample "5", column "2"`, warnings[0])
}

func TestPairsAreAveragedOverTheFoldsThatHaveADimension(t *testing.T) {
	pairs := fit.MeanPairs([][][]float64{{{0.2, 0.5}, {0.4, 0.1}}, {{0.4}, {0.8}}})
	assert.InDeltaSlice(t, []float64{0.45, 0.3}, fit.MeanOverPairs(pairs, 2), 1e-12)
}
