package infer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/ridge"
	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// linearBatch is some parts of a [linearTest] under some permutations. Unless those keep the folds, there is only one.
type linearBatch struct {
	*linearTest
	permutations []fit.Permutation
	solver       *ridge.Solver
	// scores are by part, permutation and split, and so are the overall test's terms, but for the part.
	scores [][][]fit.FoldScores
	terms  [][][]float64
}

// measure returns the parts' values under each permutation.
func (t *linearTest) measure(ctx context.Context, permutations []fit.Permutation, parts []int) ([][]linearValue, error) {
	splits := t.search.Splits()
	b := &linearBatch{linearTest: t, permutations: permutations, solver: ridge.Unshuffled(len(t.in.Pipeline.Recipes))}
	if permuter := t.link.permuter; permuter.KeepsFolds() {
		b.solver = ridge.NewSolver(lists.Map(permutations, func(p fit.Permutation) []resample.Shuffle { return p.Shuffles }), permuter.Strata())
	}
	b.scores = lists.Map(parts, func(int) [][]fit.FoldScores { return table2[fit.FoldScores](len(permutations), len(splits)) })
	b.terms = table2[[]float64](len(permutations), len(splits))
	values := table2[linearValue](len(permutations), len(parts))

	groups, refits := t.groups(parts)
	var refitErr error
	if refits >= 0 {
		all, err := t.refitted()
		if err != nil {
			return nil, err
		}
		b.solver.Add(ctx, all.fold(t.in, func(run int, refit permuted, err error) {
			values[run][refits].Refit = refit
			refitErr = cmp.Or(refitErr, err)
		}))
	}
	if err := b.solve(ctx, groups); err != nil || refitErr != nil {
		return nil, cmp.Or(err, refitErr)
	}
	for _, group := range groups {
		for run := range permutations {
			for _, place := range group.candidates {
				values[run][place].Link = group.loader.study.firstStatistic(foldFits{splits, b.scores[place][run]})
			}
			if group.overall >= 0 {
				values[run][group.overall].Overall = b.overallUnder(run, group.overall)
			}
		}
	}
	return values, nil
}

func table2[T any](rows, columns int) [][]T {
	return slices.Collect(slices.Chunk(make([]T, rows*columns), columns))
}

// solve takes one split at a time, with all its recipes, so that those can share their start.
func (b *linearBatch) solve(ctx context.Context, groups []*formGroup) error {
	sessions := map[*adjusted]fit.Session{}
	for _, group := range groups {
		study := group.loader.study
		sessions[study] = study.session
		if !b.link.permuter.KeepsFolds() && study.failure == nil {
			sessions[study] = b.permutations[0].ShuffleViews(study.session, study.shuffled)
		}
	}
	for f, split := range b.search.Splits() {
		loading := fit.NewLoading(split, lists.Map(groups, func(g *formGroup) fit.Pipeline { return fit.Pipeline{Recipes: g.recipes} }))
		for _, group := range groups {
			if err := cmp.Or(b.addFold(ctx, loading, sessions[group.loader.study], group, f), ctx.Err()); err != nil {
				loading.End()
				return err
			}
		}
		loading.End()
	}
	b.solver.Flush(ctx)
	return ctx.Err()
}

// addFold hands the solver a group's problems in one split.
func (b *linearBatch) addFold(ctx context.Context, loading *fit.Loading, s fit.Session, group *formGroup, f int) error {
	study, split := group.loader.study, b.search.Splits()[f]
	if study.failure != nil {
		b.fail(group.candidates, f, study.failure)
		return nil //nolint:nilerr // It fails only these candidates.
	}
	loaded, leftover, err := loading.Load(s, group.loader, group.recipes)
	if fit.IsUnsuited(err) {
		b.fail(group.candidates, f, err)
		return nil
	} else if err != nil {
		return err
	}
	names := s.Data.ViewNames()
	var own, standardised []*rotated
	for i, view := range loaded {
		view := view.(*rotatedView)
		if view.failure != nil {
			b.fail(group.candidates, f, fmt.Errorf("view %s: %w", names[i], view.failure))
		}
		own, standardised = append(own, view.own), append(standardised, view.standardised)
	}
	// The overall test shares a fold with the candidates if its views are theirs.
	sets := [][]*rotated{own, standardised}
	if slices.Equal(own, standardised) {
		sets = sets[:1]
	}
	for at, views := range sets {
		if slices.Contains(views, nil) {
			continue
		}
		places, shrinkages := group.problems(at == 0, at == len(sets)-1, views)
		if places == nil {
			continue
		}
		if err := sdk.CheckRanks(names, lists.Map(views, (*rotated).Rank), 1); err != nil {
			b.fail(places, f, err)
			continue
		}
		fold := foldOf(split.Fold, views)
		tested, err := study.withoutLeftover(fold.Tested, split, leftover)
		if err != nil {
			return err
		}
		fold.Tested = lists.Map(tested, absent.Zeroed)
		for i, place := range places {
			fold.Problems = append(fold.Problems, ridge.Problem{Shrinkage: shrinkages[i], Dimensions: 1, Terms: place == group.overall, Take: b.taker(place, f, tested)})
		}
		b.solver.Add(ctx, fold)
	}
	return nil
}

// problems lists the places and shrinkages of the group's candidates, of its overall test on some views, or of both.
func (g *formGroup) problems(candidates, overall bool, views []*rotated) (places []int, all [][]float64) {
	if candidates {
		places, all = slices.Clone(g.candidates), slices.Clone(g.shrinkages)
	}
	if overall && g.overall >= 0 {
		places, all = append(places, g.overall), append(all, overallShrinkage(views))
	}
	return places, all
}

func overallShrinkage(views []*rotated) []float64 {
	return lists.Map(views, func(view *rotated) float64 { return view.shrinkage })
}

func foldOf(rows resample.Fold, views []*rotated) ridge.Fold {
	fold := ridge.Fold{Fold: rows}
	for _, view := range views {
		fold.Views = append(fold.Views, view.Directions)
		fold.Tested = append(fold.Tested, view.test)
	}
	return fold
}

func (b *linearBatch) fail(places []int, f int, reason error) {
	for _, place := range places {
		for run := range b.permutations {
			b.scores[place][run][f].Failure = reason.Error()
		}
	}
}

// taker keeps a part's standardised test scores in one split, in their shuffled order.
func (b *linearBatch) taker(place, f int, tested []*mat.Dense) func(int, ridge.Solutions) {
	return func(first int, solved ridge.Solutions) {
		for at, scores := range scoreRuns(tested, solved) {
			run := first + at
			if solved.Errs[at] != nil {
				b.scores[place][run][f].Failure = solved.Errs[at].Error()
				continue
			}
			if b.link.permuter.KeepsFolds() {
				scores = shuffleEach(scores, b.permutations[run].Among(b.search.Folds[f].Test))
			}
			b.scores[place][run][f].Test = lists.Map(scores, standardise)
			if solved.Terms != nil {
				b.terms[run][f] = solved.Terms.RawRowView(at)
			}
		}
	}
}

// scoreRuns has each view's test scores for each of some one-dimensional solutions.
func scoreRuns(tested []*mat.Dense, solved ridge.Solutions) [][]*mat.Dense {
	runs := table2[*mat.Dense](len(solved.Errs), len(tested))
	for i, rows := range tested {
		scores := numeric.Mul(solved.Coordinates[i], rows.T())
		for run := range runs {
			runs[run][i] = mat.NewDense(rows.RawMatrix().Rows, 1, scores.RawRowView(run))
		}
	}
	return runs
}

func (b *linearBatch) overallUnder(run, place int) overallStatistic {
	parts := lists.Map(lists.Range(len(b.search.Folds)), func(f int) sharedPart {
		return sharedPart{testScores{b.search.Folds[f].Test, b.scores[place][run][f].Test}, b.terms[run][f]}
	})
	return overallOf(parts, b.link.scheme.units)
}
