package infer

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/table"
)

// adjusted is a study made ready for the cv test's allowance for confounds and blocks.
type adjusted struct {
	scheme  *Scheme
	session fit.Session
	model   fit.Pipeline
	// residuals are what each view's shuffles move. They are nil without confounds.
	residuals []*mat.Dense
	// scoresKeepConfounds is set unless the recipes are sure to leave none in the training scores.
	scoresKeepConfounds bool
	// regressions holds that of each split.
	regressions fit.Memo
}

// adjust applies the nonlinear start of each recipe for good, so that residuals and block means are taken on the scale
// on which confounds are removed. That start sees one view alone, and so cannot create an association. Where rows are
// exchanged within blocks, only differences inside blocks are at issue, so views and confounds then lose their blocks' means.
func adjust(m Model, scheme *Scheme) (*adjusted, error) {
	a := &adjusted{scheme: scheme, session: m.Session, model: m.Pipeline}
	if scheme.ops == nil && !scheme.within() {
		return a, nil
	}
	starts := lists.Map(m.Pipeline.Recipes, prep.Recipe.UpToLinear)
	started, err := m.Session.Data.Preprocess(starts)
	if err != nil {
		return nil, err
	}
	rows := &dataset.Rows{IDs: m.Fit.IDs, Samples: m.Session.Data.Train.Samples}
	a.model.Recipes = make([]prep.Recipe, len(starts))
	for i, view := range started {
		rows.X = append(rows.X, scheme.demean(view.Train))
		a.model.Recipes[i] = slices.Clone(m.Pipeline.Recipes[i][len(starts[i]):])
	}
	if scheme.within() {
		rows.Samples = demeanConfounds(scheme, a.model.Recipes)
	}
	a.session = m.Session.On(rows, "adjusted", lists.Map(m.Pipeline.Recipes, prep.Recipe.String), scheme.Blocks, scheme.within())
	if scheme.inside.Count() > 0 {
		a.residuals = lists.Map(rows.X, scheme.inside.Remove)
		a.scoresKeepConfounds = !m.Pipeline.Estimator.Linear || len(scheme.ops) > 1 ||
			slices.ContainsFunc(a.model.Recipes, func(r prep.Recipe) bool { return r.Confounds() == nil || !r.Linear() })
	}
	return a, nil
}

// demeanConfounds returns a table of the confounds' columns less their blocks' means, and makes the recipes use those.
func demeanConfounds(scheme *Scheme, recipes []prep.Recipe) *table.Frame {
	samples := &table.Frame{}
	for i, op := range fit.Confounds(recipes) {
		design := scheme.demean(scheme.designs[i])
		demeaned := &prep.RegressOut{}
		for j := range design.RawMatrix().Cols {
			column := table.NumberColumn(fmt.Sprint("confound ", len(samples.Columns)), mat.Col(nil, j, design))
			samples.Columns = append(samples.Columns, column)
			demeaned.Columns = append(demeaned.Columns, column.Name)
		}
		for _, recipe := range recipes {
			if at := slices.Index(recipe, prep.Operation(op)); at >= 0 {
				recipe[at] = demeaned
			}
		}
	}
	return samples
}

// shuffled moves a view's residuals and leaves the confounds' part where it is (Freedman and Lane, 1983).
func (a *adjusted) shuffled(view int, shuffle resample.Shuffle) *mat.Dense {
	x := a.session.Data.Train.X[view]
	if a.residuals == nil {
		return shuffle.Apply(x)
	}
	moved := shuffle.Apply(a.residuals[view])
	moved.Sub(moved, a.residuals[view])
	moved.Add(moved, x)
	return moved
}

// testScores frees a fold's test scores of the confounds, by a regression that is learnt on its training scores.
// It centres them in their blocks if rows are exchanged within those, and standardises them.
func (a *adjusted) testScores(outcome *fit.Outcome) ([]*mat.Dense, error) {
	split := outcome.Views[0].Split
	scores := slices.Clone(outcome.Test)
	if a.scoresKeepConfounds {
		regression, err := fit.MemoizeErr(&a.regressions, split, func() (*resample.Regression, error) { return a.scheme.inside.Regression(split.Fold) })
		if err != nil {
			return nil, err
		}
		for i := range scores {
			scores[i] = outcome.Unseen.Remove(regression.Residuals(outcome.Train[i], scores[i]))
		}
	}
	if a.scheme.within() {
		blocks := resample.Members(lists.Pick(a.scheme.Blocks, split.Test))
		scores = lists.Map(scores, func(z *mat.Dense) *mat.Dense { return resample.Demean(z, blocks) })
	}
	return lists.Map(scores, standardise), nil
}
