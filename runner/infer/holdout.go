package infer

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// HeldOut takes the held-out rows as the only fold, and shuffles their scores, so it fits nothing
// (after Monteiro et al., 2016). The scores lose the confounds afresh, and again after each shuffle.
type HeldOut struct{}

// Traits implements [Method].
func (HeldOut) Traits() Traits { return Traits{Name: "holdout", Holdout: true} }

// Fits implements [Method].
func (HeldOut) Fits(Test, int) int { return 0 }

// Measure implements [Method].
func (HeldOut) Measure(ctx context.Context, in Input) (e *Evidence, err error) {
	err = in.Session.Runner.Do(ctx, func() error {
		e = shuffleHeldOutScores(ctx, in)
		wanted, warnings := in.wantsOverall()
		e.Warnings = append(e.Warnings, warnings...)
		if wanted {
			e.Overall, err = overallInHoldout(ctx, in)
		}
		return cmp.Or(err, ctx.Err())
	})
	return e, err
}

func shuffleHeldOutScores(ctx context.Context, in Input) *Evidence {
	scheme := in.Holdout
	rows := lists.Range(scheme.Rows)
	adjust := func(z *mat.Dense) *mat.Dense { return standardise(scheme.residuals(z)) }
	z := func(scores []*mat.Dense, d int) statistic {
		return studentised([]testScores{{rows, scores}}, d, scheme.units)
	}
	scores := lists.Map(in.heldOutScores(), adjust)
	found := testRows{
		views:    lists.Pick(in.Session.Data.ViewNames(), in.Session.Data.Holdout.Present()),
		observed: lists.Map(lists.Range(in.dimensions()), func(d int) statistic { return z(scores, d+1) }),
		null:     newNullDistribution(in.Permutations, in.dimensions()),
		size:     float64(scheme.Rows), remedy: "hold out more rows",
	}
	shuffled := make([]*mat.Dense, len(scores))
	for b := 0; b < in.Permutations && ctx.Err() == nil; b++ {
		for i, shuffle := range scheme.plain.Draw(b) {
			shuffled[i] = adjust(shuffle.Apply(scores[i]))
		}
		found.null.set(b, largestOf(z(shuffled, 1), fit.Correlations(shuffled)))
	}
	e := found.evidence()
	e.Correlations = fit.Correlations(scores)
	e.Pairs = results.NamePairs(found.views, fit.PairwiseCorrelations(scores))
	e.TestScores = scores
	e.Replicated = replicated([]testScores{{rows, scores}}, in.dimensions(), scheme.units)
	e.Caveats = betweenBlocksCaveats(in.Model, scheme, in.heldOutScores())
	return e
}

// Describe implements [Method].
func (HeldOut) Describe(_ Test, r *results.Permtest) results.TestWords {
	return results.TestWords{
		Title: "holdout test", Statistic: "the studentised product of the views' scores in the held-out samples", Citation: results.DiCiccio,
		Details:   append([]results.Sentence{{Text: "Only the held-out scores were permuted", Citation: results.Monteiro}}, testRowWords(r)...),
		Confounds: results.Sentence{Text: "Confounds were regressed out of the held-out scores before and after each permutation"},
	}
}
