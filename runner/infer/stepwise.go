package infer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

// stepwise tests dimension 1 by the refits' correlations in null, and each later dimension as the first of what the earlier
// scores leave, after Winkler et al. (2020).
func (t Test) stepwise(ctx context.Context, m Model, null *mat.Dense, r *results.Permtest, failures *fit.Tally) error {
	k := m.dimensions()
	if t.FirstOnly {
		compare(r, m.Fit.Correlations, null)
		copy(r.PValues[1:], slices.Repeat([]float64{1}, k))
		return nil
	}
	if k > 1 && !m.Fit.Linear() {
		return NeedsWeights(m.Pipeline.Estimator.Name)
	}
	flips := t.Training.signFlips()
	earlier, err := leadingScores(ctx, m, flips)
	if err != nil {
		return err
	}
	later := make([]*refits, k) // Each starts with the observed data.
	var experiments []fit.Experiment
	for d := 1; d < k; d++ {
		later[d] = newRefits(1+t.Permutations, 1)
		if earlier[d-1].Failure != "" {
			later[d].failures[0] = earlier[d-1].Failure
			continue
		}
		residuals, permuter, err := flips.residuals(earlier[d-1].Scores)
		if errors.Is(err, resample.ErrTooFewRows) {
			later[d].failures[0] = err.Error()
			continue
		} else if err != nil {
			return fmt.Errorf("dimension %d: %w", d+1, err)
		}
		if distinct := permuter.Distinct(); distinct < FewestPermutations {
			r.Warnings = append(r.Warnings, fmt.Sprintf("dimension %d has only %.0f different changes of sign, too few to find it significant; "+
				"that needs more blocks or rows", d+1, distinct))
		}
		design := fit.Permutations(m.Pipeline.OfDimension(d), permuter, resample.Observed, t.Permutations).On(m.Pipeline.Recipes, residuals, "residuals", m.Pipeline, d)
		experiments = append(experiments, fit.Measure(design, trainingCorrelations, later[d].take))
	}
	if err := m.Session.Run(ctx, experiments...); err != nil {
		return err
	}

	observed := slices.Clone(m.Fit.Correlations)
	for d := 1; d < k; d++ {
		values := later[d].correlations.RawMatrix().Data
		observed[d] = values[0] // A NaN gets a p-value of 1.
		null.SetCol(d, values[1:])
		if failure := later[d].failures[0]; failure != "" {
			r.Warnings = append(r.Warnings, fmt.Sprintf("dimension %d could not be tested: %s", d+1, failure))
		} else {
			later[d].noteFailures(failures, fmt.Sprintf("dimension %d, permutation", d+1), 1)
		}
	}
	compare(r, observed, null)
	resample.RunningMax(r.PValues)
	return nil
}

// NeedsWeights refuses a stepwise test of a nonlinear model's later dimensions.
func NeedsWeights(estimator string) error {
	return fmt.Errorf("stepwise needs weights beyond dimension 1, and %s has none: regression cannot remove a nonlinear score; use method cv", estimator)
}

// signFlips is how later dimensions are shuffled. A real factor may widen both views in
// the same rows. Reordering would part those rows, and make the null correlations too small.
type signFlips struct {
	exchange resample.Exchange
	// demean takes off the means of the groups that change sign, if there are any.
	demean  func(*mat.Dense) *mat.Dense
	designs []*mat.Dense
}

func (s *Scheme) signFlips() signFlips {
	exchange, demean := s.Flipping()
	return signFlips{exchange, demean, lists.Map(s.designs, demean)}
}

// span is that of the confounds and some scores, which may be nil.
func (f signFlips) span(scores *mat.Dense) (resample.Confounds, error) {
	return resample.NewConfounds(append(slices.Clone(f.designs), f.demean(scores))...)
}

// leading has each view's scores on some first dimensions, or says why not.
type leading struct {
	Scores  []*mat.Dense
	Failure string
}

// leadingScores returns those on 1, 2, ... k-1 dimensions. They are the model's own, unless the test is of
// differences inside blocks. Those are fitted anew, since the model's dimensions may follow the blocks' means.
func leadingScores(ctx context.Context, m Model, flips signFlips) ([]leading, error) {
	all := make([]leading, m.dimensions()-1)
	if !flips.exchange.FlipsGroups() || len(all) == 0 {
		for d := range all {
			all[d].Scores = lists.Map(m.scores(), func(z *mat.Dense) *mat.Dense { return firstColumns(z, d+1) })
		}
		return all, nil
	}
	insideGroups := func(views []*fit.View) ([]*mat.Dense, error) {
		confounds, err := flips.span(nil)
		return lists.Map(views, func(v *fit.View) *mat.Dense { return confounds.Remove(flips.demean(v.Train)) }), err
	}
	pipelines := lists.Map(lists.Range(len(all)), func(d int) fit.Pipeline { return m.Pipeline.WithDimensions(d + 1) })
	design := fit.Grid(pipelines, []*fit.Split{nil}).On(m.Pipeline.Recipes, insideGroups, "inside groups", flips.exchange)
	scores := fit.Statistic[leading]{Name: "training scores", Want: fit.Want{Scores: true}, Of: func(outcome *fit.Outcome) (leading, error) {
		return leading{outcome.Train, outcome.Failure}, nil
	}}
	return all, m.Session.Run(ctx, fit.Measure(design, scores, func(d int, l leading) { all[d] = l }))
}

// residuals gives the views without their earlier scores, and the way to shuffle them. Each view loses the multiples
// of its own scores that leave it uncorrelated with the sum of the other views'. Plain regression would remove
// a factor whole only for CCA, and under other estimators the leftover would pass for a further dimension.
func (f signFlips) residuals(scores []*mat.Dense) (views fit.Derive, permuter *resample.Permuter, err error) {
	others := make([]resample.Confounds, len(scores))
	for i := range scores {
		// Scores keep their sizes, so that a view with no share in a dimension has no say.
		if others[i], err = f.span(fit.SumOfOthers(scores, i)); err != nil {
			return nil, nil, err
		}
	}
	permuter, err = f.exchange.Permuter(others)
	return func(preprocessed []*fit.View) ([]*mat.Dense, error) {
		residuals := make([]*mat.Dense, len(scores))
		for i, view := range preprocessed {
			own, err := f.span(scores[i])
			if err != nil {
				return nil, err
			}
			if residuals[i], err = others[i].Deflate(f.demean(view.Train), own); err != nil {
				return nil, err
			}
		}
		return residuals, nil
	}, permuter, err
}
