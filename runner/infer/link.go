package infer

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// viewLink is the [searchStatistic] z_1: how well the views' first scores agree in the test folds.
type viewLink struct {
	scheme *Scheme
	// permuter follows from the scheme and the folds, and is part of each permutation's key by itself.
	permuter *resample.Permuter `digest:"-"`
	// studies has the adjusted rows that the candidates need, by [viewLink.formOf]. Mostly there is just one.
	// They follow from the scheme and the candidates.
	studies map[string]*adjusted `digest:"-"`
}

// newViewLink adjusts the rows for the model, and for each of a search's candidates.
func newViewLink(ctx context.Context, m Model, scheme *Scheme, search *tune.Plan) (*viewLink, error) {
	candidates, err := search.FirstRound()
	if err != nil {
		return nil, err
	}
	exchange := scheme.Exchange
	if !search.TakesFewerRows() {
		exchange = exchange.InFolds(search.Folds)
	}
	l := &viewLink{scheme, exchange.Plain(len(m.Pipeline.Recipes)), map[string]*adjusted{}}
	return l, m.Session.Runner.Do(ctx, func() error {
		for _, p := range append(candidates.Pipelines, m.Pipeline) {
			if l.studyOf(p) == nil {
				l.studies[l.formOf(p)] = adjust(m.Session, scheme, p)
			}
			if failure := l.studyOf(p).failure; prep.IsFault(failure) {
				return failure
			}
		}
		return l.studyOf(m.Pipeline).failure
	})
}

// formOf is all that [adjust] takes from a candidate.
func (l *viewLink) formOf(p fit.Pipeline) string {
	return fmt.Sprintf("%q %t", l.scheme.starts(p), p.Estimator.Linear)
}

func (l *viewLink) studyOf(p fit.Pipeline) *adjusted { return l.studies[l.formOf(p)] }

// byStudy lists, for each study, the places of the pipelines that it serves.
func (l *viewLink) byStudy(pipelines []fit.Pipeline) map[*adjusted][]int {
	if len(l.studies) == 1 {
		return map[*adjusted][]int{l.studyOf(pipelines[0]): lists.Range(len(pipelines))}
	}
	places := map[*adjusted][]int{}
	for i, p := range pipelines {
		study := l.studyOf(p)
		places[study] = append(places[study], i)
	}
	return places
}

func (l *viewLink) score(ctx context.Context, permutations []fit.Permutation, round tune.Lineup) ([][]nullStatistic, error) {
	statistics := lists.Map(permutations, func(fit.Permutation) []nullStatistic { return make([]nullStatistic, len(round.Pipelines)) })
	for study, places := range l.byStudy(round.Pipelines) {
		fits, err := l.fitFolds(ctx, study, permutations, lists.Pick(round.Pipelines, places), round.Splits)
		if err != nil {
			return nil, err
		}
		for b, own := range fits {
			for at, place := range places {
				statistics[b][place] = study.firstStatistic(foldFits{round.Splits, own[at]})
			}
		}
	}
	return statistics, nil
}

// fitFolds returns the adjusted test scores of the shuffled rows, by permutation, pipeline and split.
func (l *viewLink) fitFolds(ctx context.Context, study *adjusted, permutations []fit.Permutation, pipelines []fit.Pipeline, splits []*fit.Split) (fits [][][]fit.FoldScores, err error) {
	if study.failure != nil {
		failed := slices.Repeat([]fit.FoldScores{{Failure: study.failure.Error()}}, len(splits))
		return slices.Repeat([][][]fit.FoldScores{slices.Repeat([][]fit.FoldScores{failed}, len(pipelines))}, len(permutations)), nil //nolint:nilerr // It fails only these candidates.
	}
	pipelines = lists.Map(pipelines, study.rest)
	statistic := adjustedScores{study: study}
	if !l.permuter.KeepsFolds() {
		fits = make([][][]fit.FoldScores, len(permutations))
		for b := 0; b < len(fits) && err == nil; b++ {
			fits[b], err = fit.Tabulate(ctx, permutations[b].ShuffleViews(study.session, study.shuffled), pipelines, splits, statistic)
		}
		return fits, err
	}
	variants := lists.Map(permutations, func(p fit.Permutation) fit.Variant { return fit.Variant{InFolds: &p} })
	fits, err = fit.TabulateVariants(ctx, study.session, variants, pipelines, splits, statistic)
	for b, permutation := range permutations {
		for f, split := range splits {
			shuffles := permutation.Among(split.Test)
			for _, folds := range fits[b] {
				folds[f].Test = shuffleEach(folds[f].Test, shuffles)
			}
		}
	}
	return fits, err
}

// firstStatistic gives a pipeline's z_1.
func (a *adjusted) firstStatistic(folds foldFits) nullStatistic {
	correlations, _ := folds.correlations(a.session.Data.ViewNames(), 1)
	z := largestOf(studentised(folds.testScores(), 1, a.scheme.units), correlations)
	z.Failure = folds.failure()
	return z
}

// shuffleEach moves each view's rows, if there are any, by its own shuffle.
func shuffleEach(views []*mat.Dense, shuffles []resample.Shuffle) (shuffled []*mat.Dense) {
	for i, x := range views {
		shuffled = append(shuffled, shuffles[i].Apply(x))
	}
	return shuffled
}
