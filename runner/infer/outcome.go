package infer

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// TestOutcome asks whether the model predicts its outcome better than chance. Only the outcome is
// shuffled, so that the views keep their link. The result is nil if the test has no scheme for that.
func (t Test) TestOutcome(ctx context.Context, m Model) (*results.OutcomeTest, error) {
	if t.Outcome == nil {
		return nil, nil //nolint:nilnil // No test is no error.
	}
	t.Permutations = t.Outcome.plain.Limit(t.Permutations)
	test := t.crossValidatedOutcome
	if t.Method.Traits().Holdout {
		test = t.heldOutOutcome
	}
	observed, null, err := test(ctx, m)
	if err != nil {
		return nil, err
	}
	result := &results.OutcomeTest{Name: m.Session.Data.Target.Name, Statistic: observed, PValue: resample.PValueAmong(null, observed), Exchange: t.Outcome.name()}
	strata, _ := m.Session.Data.Target.Strata()
	result.OwnFolds = t.OutcomeSearch != nil && strata != ""
	result.Survival = m.Session.Data.Target.IsSurvival()
	return result, nil
}

// predicted is the predictions for some test rows.
type predicted struct {
	rows   []int
	values *mat.Dense
}

// outcomeStatistic is z = Σe / √(Σe²). A row's term is the inner product of its outcome and its prediction, each
// centred in its fold, and e adds up a unit's terms. The outcome first loses the confounds, since what a fold
// leaves of them in its test scores would otherwise follow an outcome that they drive.
func (s *Scheme) outcomeStatistic(target *readout.Target, folds []predicted) float64 {
	outcome := s.residuals(target.Columns())
	e := make([]float64, s.Rows)
	for _, fold := range folds {
		y := numeric.Rows(outcome, fold.rows)
		y = numeric.Centered(y, numeric.Means(y))
		values := numeric.Centered(fold.values, numeric.Means(fold.values))
		if s.nuisance.groups != nil {
			values = resample.Demean(values, resample.Members(lists.Pick(s.nuisance.groups, fold.rows)))
		}
		for at, row := range fold.rows {
			prediction := values.RawRowView(at)
			e[s.units[row]] += numeric.Dot(prediction, y.RawRowView(at)[:len(prediction)])
		}
	}
	return selfNormalised(e)
}

// heldOutOutcome takes the held-out rows whose outcome is known as the only fold, and fits nothing.
func (t Test) heldOutOutcome(ctx context.Context, m Model) (observed float64, null []float64, err error) {
	held := m.Fit.HoldoutPredictions
	known := held.Truth.Known()
	truth := held.Truth.Take(known)
	fold := []predicted{{lists.Range(len(known)), t.Outcome.residuals(numeric.Rows(held.Values, known))}}
	for b := 0; b < t.Permutations && ctx.Err() == nil; b++ {
		order, _ := t.Outcome.plain.Draw(b)[1].Order()
		null = append(null, t.Outcome.outcomeStatistic(truth.Take(order), fold))
	}
	return t.Outcome.outcomeStatistic(truth, fold), null, ctx.Err()
}

// crossValidatedOutcome compares z at the model's own settings with the largest that each permutation's search finds.
func (t Test) crossValidatedOutcome(ctx context.Context, m Model) (observed float64, null []float64, err error) {
	search := cmp.Or(t.OutcomeSearch, t.Search).EndingOnAllRows()
	own, err := scoreFolds(ctx, m.Session, []fit.Pipeline{m.Pipeline}, search.Splits())
	if err != nil {
		return 0, nil, err
	}
	observed = t.Outcome.readOut(m.Session.Data.Target, own[0], search.Splits()).Largest
	session, release := m.Session.Keeping()
	defer release()
	permuted, err := permuteSearch(ctx, session, search, &outcomeLink{scheme: t.Outcome, session: session}, t.Outcome.plain, t.Permutations)
	if err != nil {
		return 0, nil, err
	}
	return min(observed, permuted.ceiling), permuted.largest, nil
}

// outcomeLink is the [searchStatistic] of how well the test folds' predictions follow the outcome.
type outcomeLink struct {
	scheme *Scheme
	// session enters the key by its rows. unsupervised holds, by candidate, the first round's
	// fits of estimators that never see the outcome, which are the same in every permutation.
	session      fit.Session `digest:"-"`
	unsupervised fit.Memo    `digest:"-"`
}

func (l *outcomeLink) score(ctx context.Context, permutations []fit.Permutation, round tune.Lineup) ([][]nullStatistic, error) {
	variants := lists.Map(permutations, func(p fit.Permutation) fit.Variant {
		order, _ := p.Shuffles[1].Order()
		return fit.Variant{Target: l.session.Data.Target.Take(order)}
	})
	fits, err := l.fitRound(ctx, variants, round)
	if err != nil {
		return nil, err
	}
	return lists.Map(lists.Range(len(variants)), func(b int) []nullStatistic {
		return lists.Map(fits[b], func(folds []fit.FoldScores) nullStatistic {
			return l.scheme.readOut(variants[b].Target, folds, round.Splits)
		})
	}), nil
}

// fitRound returns the scores by variant, candidate and split.
func (l *outcomeLink) fitRound(ctx context.Context, variants []fit.Variant, round tune.Lineup) ([][][]fit.FoldScores, error) {
	if round.Round > 0 || slices.ContainsFunc(round.Pipelines, func(p fit.Pipeline) bool { return p.Estimator.TakesOutcome }) {
		return fit.TabulateVariants(ctx, l.session, variants, round.Pipelines, round.Splits, fit.FoldScores{})
	}
	var fits [][]fit.FoldScores
	for i, candidate := range round.Candidates {
		own, err := fit.MemoizeErr(&l.unsupervised, candidate, func() ([][]fit.FoldScores, error) {
			return scoreFolds(ctx, l.session.Inline(), round.Pipelines[i:i+1], round.Splits)
		})
		if err != nil {
			return nil, err
		}
		fits = append(fits, own[0])
	}
	return slices.Repeat([][][]fit.FoldScores{fits}, len(variants)), nil
}

// scoreFolds fits each pipeline to each split.
func scoreFolds(ctx context.Context, s fit.Session, pipelines []fit.Pipeline, splits []*fit.Split) ([][]fit.FoldScores, error) {
	return fit.Tabulate(ctx, s, pipelines, splits, fit.FoldScores{})
}

// readOut learns each fold's readout, and returns z for their predictions.
func (s *Scheme) readOut(target *readout.Target, folds []fit.FoldScores, splits []*fit.Split) nullStatistic {
	var all []predicted
	for f, fold := range folds {
		if !fold.Failed() {
			all = append(all, predicted{splits[f].Test, readout.Learn(fold.Train, target.Take(splits[f].Train)).Predict(fold.Test)})
		}
	}
	if all == nil {
		return nullStatistic{Failure: "every fit failed"}
	}
	return nullStatistic{Largest: s.outcomeStatistic(target, all)}
}
