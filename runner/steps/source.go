package steps

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/cache"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/principal"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// source is a data set with a recipe for each view. The recipe is not applied
// once and for all: every fold learns it again on its own training rows.
type source struct {
	data    *Data
	recipes []prep.Recipe
	// whole is the recipe learnt on all training rows.
	whole func() ([]learntView, error)
	// solvable is whole as solvers take it, so that all steps share its decomposition.
	solvable func() solvable
}

type solvable struct {
	views   []*principal.View
	problem *principal.Problem
}

// learntView is a view after its recipe was learnt on some rows.
type learntView struct {
	recipe prep.Fitted
	x      *mat.Dense
	// features returns the user's own features of the same rows, for their loadings.
	features func() (*mat.Dense, error)
}

func newSource(data *Data, recipes []prep.Recipe) *source {
	s := &source{data: data, recipes: recipes}
	s.whole = sync.OnceValues(func() ([]learntView, error) { return s.learnAll(nil) })
	s.solvable = sync.OnceValue(func() solvable {
		learnt, _ := s.whole() // Callers have met any error.
		views := principalViews(lists.Map(learnt, func(v learntView) *mat.Dense { return v.x }))
		return solvable{views, principal.NewProblem(data.ViewNames(), views, nil)}
	})
	return s
}

func principalViews(views []*mat.Dense) []*principal.View {
	return lists.Map(views, func(x *mat.Dense) *principal.View { return principal.NewView(x, nil, nil) })
}

// then returns the source with more operations after its own.
func (s *source) then(ops []prep.Op) *source {
	recipes := make([]prep.Recipe, len(s.recipes))
	for i, view := range s.data.Views {
		recipes[i] = slices.Concat(s.recipes[i], prep.RecipeFor(view.Name, ops))
	}
	return newSource(s.data, recipes)
}

// learn fits one view's recipe to the chosen rows; nil chooses all.
func (s *source) learn(view int, rows *dataset.Rows, chosen []int) (learntView, error) {
	samples := s.samples(view, rows, chosen)
	recipe, x, err := s.recipes[view].Learn(numeric.Rows(rows.X[view], chosen), samples)
	features := func() (*mat.Dense, error) {
		if !recipe.Reduces() {
			return x, nil
		}
		return s.recipes[view].OwnFeatures(recipe, numeric.Rows(rows.X[view], chosen), samples)
	}
	return learntView{recipe, x, features}, s.inView(view, rows, chosen, err)
}

// loadings are those of the user's own features in a fit, of which this is the given view.
func (v learntView) loadings(outcome host.Result, view int) (*mat.Dense, error) {
	if solved := outcome.Solved; solved != nil && !v.recipe.Reduces() {
		return solved.Axes[view].Loadings(solved.Coordinates[view]), nil
	}
	features, err := v.features()
	if err != nil {
		return nil, err
	}
	return numeric.Loadings(features, outcome.Views[view].Train), nil
}

// learnAll fits every view's recipe to the chosen training rows.
func (s *source) learnAll(chosen []int) (views []learntView, err error) {
	views = make([]learntView, len(s.recipes))
	for i := range views {
		if views[i], err = s.learn(i, s.data.Train, chosen); err != nil {
			return nil, err
		}
	}
	return views, nil
}

// apply preprocesses the chosen rows with what was learnt on others.
func (s *source) apply(view int, recipe prep.Fitted, rows *dataset.Rows, chosen []int) (*mat.Dense, error) {
	x, err := recipe.Apply(numeric.Rows(rows.X[view], chosen), s.samples(view, rows, chosen))
	return x, s.inView(view, rows, chosen, err)
}

// samples spares a view without confounds the copy of a table that may be wide.
func (s *source) samples(view int, rows *dataset.Rows, chosen []int) *table.Frame {
	if s.recipes[view].Confounds() == nil {
		return nil
	}
	return rows.Samples.Take(chosen)
}

func (s *source) inView(view int, rows *dataset.Rows, chosen []int, err error) error {
	if err == nil {
		return nil
	}
	ids := rows.IDs
	if chosen != nil {
		ids = lists.Pick(ids, chosen)
	}
	return InView(s.data.Views[view], ids, err)
}

// InView says where an error in preprocessing the samples with these ids lies.
func InView(view dataset.View, ids []string, err error) error {
	if bad, ok := errors.AsType[*prep.BadValue](err); ok && bad.Feature >= 0 {
		return fmt.Errorf("%s: sample %q, column %q: %w", view.File, ids[bad.Row], view.Features[bad.Feature], bad)
	}
	return fmt.Errorf("view %s: %w", view.Name, err)
}

// linearised returns the source with the start of each later view's recipe
// applied for good, so that Theil's residuals are taken on the scale on which
// confounds are removed. That start sees one view alone, and so cannot create
// an association.
func (s *source) linearised() (*source, error) {
	train, set, recipes := *s.data.Train, *s.data.Dataset, slices.Clone(s.recipes)
	train.X, set.Train = slices.Clone(train.X), &train
	for view := 1; view < len(recipes); view++ {
		start := recipes[view].UpToLinear()
		var err error
		if _, train.X[view], err = start.Learn(train.X[view], nil); err != nil {
			return nil, s.inView(view, &train, nil, err)
		}
		recipes[view] = recipes[view][len(start):]
	}
	return newSource(&Data{Dataset: &set}, recipes), nil
}

// confounds returns the regress_out operations of all views, each once.
func (s *source) confounds() []*prep.RegressOut {
	var all []*prep.RegressOut
	for _, recipe := range s.recipes {
		for _, op := range recipe.Confounds() {
			if !slices.Contains(all, op) {
				all = append(all, op)
			}
		}
	}
	return all
}

// doubts are warnings about how the confounds are read.
func (s *source) doubts() []string {
	var doubts []string
	for _, op := range s.confounds() {
		doubts = lists.AppendNew(doubts, op.Warnings(s.data.Train.Samples)...)
	}
	return doubts
}

// describe adds the training rows and the recipe.
func (s *source) describe(d cache.Description) cache.Description {
	d = d.With("views", fmt.Sprintf("%q", s.data.ViewNames()))
	for i, view := range s.data.Views {
		d = d.With(viewLabel+view.Name, s.data.TrainHashes[i]).With("recipe of "+view.Name, s.recipes[i])
	}
	return s.describeConfounds(d, "confound ", s.data.Train)
}

// describeHoldout adds the held-out rows, for the few results that see them.
func (s *source) describeHoldout(d cache.Description) cache.Description {
	if s.data.Holdout == nil {
		return d
	}
	return s.describeConfounds(d.With("holdout", s.data.HoldoutHashes), "held-out confound ", s.data.Holdout)
}

// describeConfounds adds only the columns in use, so that relabelling another refits nothing.
func (s *source) describeConfounds(d cache.Description, prefix string, rows *dataset.Rows) cache.Description {
	for _, op := range s.confounds() {
		for _, name := range op.Columns {
			if column, err := rows.Samples.Column(name); err == nil {
				d = d.With(prefix+name, cache.Digest(column.Hash()))
			}
		}
	}
	return d
}

// checkConfounds reports confounds that the samples table cannot supply.
func (s *source) checkConfounds(recipe prep.Recipe) error {
	for _, op := range recipe.Confounds() {
		for _, rows := range []*dataset.Rows{s.data.Train, s.data.Holdout} {
			if rows == nil {
				continue
			}
			if err := op.CheckSamples(rows.Samples, rows.IDs); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkComplete reports missing values that would reach an operation that cannot
// take them or, if the recipes are final, an estimator.
func (s *source) checkComplete(key string, final bool, problems *problems) {
	for view, recipe := range s.recipes {
		filled, blocker := recipe.Imputes()
		if filled || blocker == "" && !final {
			continue
		}
		err := s.data.CheckComplete(view)
		if err != nil && blocker != "" {
			err = fmt.Errorf("%w, before %s", err, blocker)
		}
		problems.add(key, err)
	}
}

// checkRange reports a value whose logarithm a recipe would take and cannot.
func (s *source) checkRange(view int) error {
	start := &source{data: s.data, recipes: lists.Map(s.recipes, prep.Recipe.UpToLastLog)}
	learnt, err := start.learn(view, s.data.Train, nil)
	if err == nil && s.data.Holdout != nil {
		_, err = start.apply(view, learnt.recipe, s.data.Holdout, nil)
	}
	return err
}
