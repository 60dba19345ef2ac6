package infer

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/ccaflow/ccaflow/runner/digest"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// linearTest is all of a cv test that is MCCA: the overall test and, if the estimator is, the candidates and the refits.
// Those need no plugin, and are worked out side by side, since they share their decompositions and products.
type linearTest struct {
	in     Input
	link   *viewLink
	search *tune.Plan
	// Its parts are the candidates, then the overall test if that is wanted, and then the refits if those are.
	candidates      tune.Lineup
	overall, refits bool
	// forms has one for each candidate, and then the model's. Equal recipes have the same.
	forms []*form
	// refitted is the model's own views, along their directions.
	refitted func() (*allRows, error)
}

// linearValue is one part's under one permutation. Only that part's field is set.
type linearValue struct {
	Link    nullStatistic
	Overall overallStatistic
	Refit   permuted
}

func shrinkageOf(p fit.Pipeline) []float64 { return p.Estimator.Shrinkage(p.Params, len(p.Recipes)) }

func newLinearTest(in Input, link *viewLink, search *tune.Plan, overall bool) (*linearTest, error) {
	t := &linearTest{in: in, link: link, search: search, overall: overall}
	all, err := search.FirstRound()
	if err != nil {
		return nil, err
	}
	if !search.Eliminates() && !slices.ContainsFunc(all.Pipelines, func(p fit.Pipeline) bool { return shrinkageOf(p) == nil }) {
		t.candidates = all
	}
	t.findForms()
	t.refits = in.Features && t.candidates.Pipelines != nil && in.refitting.permuter == link.permuter
	t.refitted = sync.OnceValues(func() (*allRows, error) { return newAllRows(in.Model, link.studyOf(in.Pipeline)) })
	return t, nil
}

// form is the way in which some parts see each fold.
type form struct {
	loader  rotator
	recipes []prep.Recipe
}

func (t *linearTest) findForms() {
	known := map[[2]any]*form{}
	for _, p := range append(slices.Clip(t.candidates.Pipelines), t.in.Pipeline) {
		study := t.link.studyOf(p)
		key := [2]any{study, fmt.Sprintf("%q", p.Recipes)}
		if known[key] == nil {
			known[key] = &form{rotator{study: study, own: t.candidates.Pipelines != nil, framed: t.link.permuter.KeepsFolds()}, study.rest(p).Recipes}
		}
		t.forms = append(t.forms, known[key])
	}
	t.forms[len(t.forms)-1].loader.standardised = t.overall
}

// observing is the session of the model's fits to the unshuffled folds. It readies those for the permutations.
func (t *linearTest) observing() fit.Session {
	loader := t.forms[len(t.forms)-1].loader
	if !loader.own && !loader.standardised {
		return loader.study.session
	}
	return loader.study.session.Feeding(loader)
}

// run returns nil for whichever of the two results it has no parts for.
func (t *linearTest) run(ctx context.Context) (null *searchNull, overall *results.OverallTest, err error) {
	in, permuter := t.in, t.link.permuter
	count := len(t.candidates.Pipelines)
	analysis := t.analysis()
	if len(analysis.Parts) == 0 {
		return nil, nil, nil
	}
	if count > 0 {
		null = newSearchNull(in.Permutations)
	}
	draws := make([]overallStatistic, 1)
	var experiments []fit.Experiment
	if t.overall {
		draws = make([]overallStatistic, 1+in.Permutations)
		alone := fit.Analysis[linearValue]{Parts: analysis.Parts[count : count+1], Run: func(ctx context.Context, observed []fit.Permutation, _ []int) ([][]linearValue, error) {
			return t.measure(ctx, observed, []int{count})
		}}
		experiments = append(experiments, fit.Repeat(alone, permuter, resample.Observed, 0, func(_ int, own []linearValue) { draws[0] = own[0].Overall }))
	}
	experiments = append(experiments, fit.Repeat(analysis, permuter, 0, in.Permutations, func(b int, parts []linearValue) {
		if count > 0 {
			null.keep(b, largest(lists.Map(parts[:count], func(v linearValue) nullStatistic { return v.Link })))
		}
		if t.overall {
			draws[1+b] = parts[count].Overall
		}
		if t.refits {
			in.refitting.take(b, parts[len(parts)-1].Refit)
		}
	}))
	if err := in.Session.Run(ctx, experiments...); err != nil {
		return nil, nil, err
	}
	if t.refits {
		in.refitting.done = true
	}
	if t.overall {
		overall = combine(draws)
		overall.Conditional = in.Search.SearchesRecipes()
		overall.PValue = max(overall.PValue, normalFloor(max(overall.First, overall.All)))
	}
	return null, overall, nil
}

func (t *linearTest) analysis() fit.Analysis[linearValue] {
	in, splits := t.in, t.search.Splits()
	analysis := fit.Analysis[linearValue]{Parts: candidateParts(digest.Of("linear", t.link, t.search.Folds), t.candidates), Run: t.measure}
	if t.overall {
		// The estimator decides whether the test rows lose the confounds once more, and so decides their rounding.
		id := digest.Of("overall", t.link, in.Pipeline.Recipes, in.Pipeline.Estimator.Linear, t.search.Folds)
		analysis.Parts = append(analysis.Parts, fit.Part{ID: id, Fits: len(splits)})
	}
	if t.refits {
		analysis.Parts = append(analysis.Parts, fit.Part{ID: digest.Of("refit", t.link, in.Pipeline, in.refitting.loadings.statistic()), Fits: 1})
	}
	// So many vectors make a product run at full speed.
	const forProducts = 96
	if t.link.permuter.KeepsFolds() {
		analysis.Together = atOnce(forProducts, len(analysis.Parts), splits, len(in.Pipeline.Recipes))
	}
	return analysis
}

// formGroup is those of some parts that have one form.
type formGroup struct {
	*form
	// candidates and overall are places among the parts. overall is -1 if that test is not among them.
	candidates []int
	shrinkages [][]float64
	overall    int
}

// groups also returns the place of the refits, or -1.
func (t *linearTest) groups(parts []int) (groups []*formGroup, refits int) {
	known := map[*form]*formGroup{}
	groupOf := func(part int) *formGroup {
		own := t.forms[part]
		if known[own] == nil {
			known[own] = &formGroup{form: own, overall: -1}
			groups = append(groups, known[own])
		}
		return known[own]
	}
	refits = -1
	for place, part := range parts {
		switch count := len(t.candidates.Pipelines); {
		case part < count:
			group := groupOf(part)
			group.candidates = append(group.candidates, place)
			group.shrinkages = append(group.shrinkages, shrinkageOf(t.candidates.Pipelines[part]))
		case part == count && t.overall:
			groupOf(part).overall = place
		default:
			refits = place
		}
	}
	return groups, refits
}
