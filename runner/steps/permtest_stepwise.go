package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/principal"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk"
)

// signFlips is how later dimensions are shuffled. A real factor may widen both views in
// the same rows. Reordering would part those rows, and make the null correlations too small.
type signFlips struct {
	exchange resample.Exchange
	ready    func(*mat.Dense) *mat.Dense
	designs  []*mat.Dense
}

func (s *shuffling) signFlips() signFlips {
	exchange, ready := s.Flipping()
	return signFlips{exchange, ready, lists.Map(s.designs, ready)}
}

// confounds spans the designs and some scores, which may be nil.
func (f signFlips) confounds(scores *mat.Dense) (resample.Confounds, error) {
	return resample.NewConfounds(append(slices.Clone(f.designs), f.ready(scores))...)
}

// stepwise tests each later dimension as the first of what the earlier scores
// leave, after Winkler et al. (2020).
func (t *testRun) stepwise(ctx context.Context) error {
	k, r, flips := t.params.Dimensions(), &t.result, t.training.signFlips()
	observed, null := slices.Clone(t.observed.Correlations), correlationsOf(t.refits[:t.permutations], k)
	earlier, err := t.leadingScores(ctx, flips, k-1)
	if err != nil {
		return err
	}
	draws := make([][]draw, k) // Each starts with the observed data.
	var all []series[draw]
	for d := 1; d < k; d++ {
		draws[d] = make([]draw, 1+t.permutations)
		if draws[d][0].Failure = earlier[d-1].Failure; earlier[d-1].Failure != "" {
			continue
		}
		refitter, err := t.residualRefitter(flips, earlier[d-1].Scores)
		if errors.Is(err, resample.ErrTooFewRows) {
			draws[d][0].Failure = err.Error()
			continue
		} else if err != nil {
			return fmt.Errorf("dimension %d: %w", d+1, err)
		}
		if distinct := refitter.permuter.Distinct(); distinct < fewestPermutations {
			r.Warnings = append(r.Warnings, fmt.Sprintf("dimension %d has only %.0f different changes of sign, too few to find it significant; "+
				"that needs more blocks or rows", d+1, distinct))
		}
		all = append(all, refitter.series(t.work, resample.Observed, t.permutations, func(b int, outcome *draw) { draws[d][1+b] = *outcome }))
	}
	if err := runSeries(ctx, t.work, all...); err != nil {
		return err
	}
	for d := 1; d < k; d++ {
		values := mat.Col(nil, 0, correlationsOf(draws[d], 1))
		observed[d] = values[0] // A NaN gets a p-value of 1.
		null.SetCol(d, values[1:])
		if failure := draws[d][0].Failure; failure != "" {
			r.Warnings = append(r.Warnings, fmt.Sprintf("dimension %d could not be tested: %s", d+1, failure))
		} else {
			t.noteFailures(fmt.Sprintf("dimension %d, permutation", d+1), draws[d][1:])
		}
	}
	t.compare(observed, null)
	return nil
}

// leading has each view's scores on some first dimensions, or says why not.
type leading struct {
	Scores  []*mat.Dense
	Failure string
}

// leadingScores returns those on 1, 2, ... most dimensions. They are the model's own, unless the test is of
// differences inside blocks. Those are fitted anew, since the model's dimensions may follow the blocks' means.
func (t *testRun) leadingScores(ctx context.Context, flips signFlips, most int) ([]leading, error) {
	all := make([]leading, most)
	if !t.training.FlipsGroups() {
		for d := range all {
			all[d].Scores = lists.Map(t.observedScores(), func(z *mat.Dense) *mat.Dense { return mat.DenseCopyOf(z.Slice(0, t.training.Rows, 0, d+1)) })
		}
		return all, nil
	}
	key := t.drawsOf("fit inside blocks").Key()
	return all, runSeries(ctx, t.work, series[leading]{
		units: most, fits: 1, batch: mostPerBatch,
		key: func(d int) cache.Key { return keyWithin(key, d) },
		compute: func(ctx context.Context, which []int, emit func(int, *leading) error) error {
			views, err := t.insideGroups(flips)
			if err != nil {
				return err
			}
			tasks := lists.Map(which, func(d int) host.Task { return t.task(t.withDimensions(d+1), views) })
			return t.fitAll(ctx, t.work, host.Want{TrainScores: true}, tasks, func(i int, outcome host.Result) error {
				return emit(which[i], &leading{trainScores(outcome), outcome.Failure})
			})
		},
		take: func(d int, fit *leading) { all[d] = *fit },
	})
}

// insideGroups returns the views without their groups' means and the confounds.
func (t *testRun) insideGroups(flips signFlips) ([]host.View, error) {
	confounds, err := flips.confounds(nil)
	if err != nil {
		return nil, err
	}
	views, _, err := t.whole.views()
	return lists.Map(views, func(x *mat.Dense) host.View {
		return host.View{Train: host.Transient(confounds.Remove(flips.ready(x)))}
	}), err
}

func (t *testRun) withDimensions(k int) sdk.Params {
	params := maps.Clone(t.params)
	params[sdk.LatentDimensions] = k
	return params
}

// residualRefitter fits one dimension to views that have lost their first scores.
// Plain regression on those removes a factor whole only for CCA, and
// under other estimators the leftover would pass for a further dimension.
func (t *testRun) residualRefitter(flips signFlips, scores []*mat.Dense) (r *refitter, err error) {
	// Scores keep their sizes, so that a view with no share in a dimension has no say.
	others := make([]resample.Confounds, len(scores))
	for i := range scores {
		if others[i], err = flips.confounds(sumWithout(scores, i)); err != nil {
			return nil, err
		}
	}
	_, count := scores[0].Dims()
	r = &refitter{learner: t.learner, params: t.withDimensions(1), key: t.drawsOf("permuted residuals").With("earlier", count).Key()}
	r.views = func() ([]*mat.Dense, []*principal.View, error) {
		views, _, err := t.whole.views()
		residuals := make([]*mat.Dense, len(views))
		for i := 0; i < len(views) && err == nil; i++ {
			var own resample.Confounds
			if own, err = flips.confounds(scores[i]); err == nil {
				residuals[i], err = others[i].Deflate(flips.ready(views[i]), own)
			}
		}
		if err != nil {
			return nil, nil, err
		}
		return residuals, principalViews(residuals), nil
	}
	r.permuter, err = flips.exchange.Permuter(others)
	return r, err
}

func sumWithout(terms []*mat.Dense, left int) *mat.Dense {
	rows, cols := terms[left].Dims()
	sum := mat.NewDense(rows, cols, nil)
	for i, term := range terms {
		if i != left {
			sum.Add(sum, term)
		}
	}
	return sum
}
