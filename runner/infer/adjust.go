package infer

import (
	"cmp"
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
	// started counts the operations of each view that have been applied for good, and demeaned has what replaces each regress_out, by its text.
	started  []int
	demeaned map[string]prep.Operation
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
func adjust(s fit.Session, scheme *Scheme, p fit.Pipeline) (*adjusted, error) {
	starts := scheme.starts(p)
	a := &adjusted{scheme: scheme, session: s, started: lists.Map(starts, func(start prep.Recipe) int { return len(start) })}
	if scheme.ops == nil && !scheme.within() {
		return a, nil
	}
	rows := &dataset.Rows{IDs: s.Data.Train.IDs, Samples: s.Data.Train.Samples}
	var views []*fit.View
	for i, start := range starts {
		view, err := s.Data.Learn(i, start, nil)
		if err != nil {
			return nil, err
		}
		views = append(views, view)
		rows.X = append(rows.X, scheme.demean(view.Train))
	}
	if scheme.within() {
		rows.Samples, a.demeaned = demeanConfounds(scheme)
	}
	a.session = s.On(rows, views, "adjusted", lists.Map(starts, prep.Recipe.String), scheme.Blocks, scheme.within())
	if scheme.inside.Count() > 0 {
		a.residuals = lists.Map(rows.X, scheme.inside.Remove)
		a.scoresKeepConfounds = !p.Estimator.Linear || len(scheme.ops) > 1 ||
			slices.ContainsFunc(a.rest(p).Recipes, func(r prep.Recipe) bool { return r.Confounds() == nil || !r.Linear() })
	}
	return a, nil
}

// starts are the parts of a pipeline's recipes that are applied for good.
func (s *Scheme) starts(p fit.Pipeline) []prep.Recipe {
	if s.ops == nil && !s.within() {
		return make([]prep.Recipe, len(p.Recipes))
	}
	return lists.Map(p.Recipes, prep.Recipe.UpToLinear)
}

// rest returns what each fold has still to learn of a pipeline.
func (a *adjusted) rest(p fit.Pipeline) fit.Pipeline {
	p = p.After(a.started)
	for _, recipe := range p.Recipes {
		for at, op := range recipe {
			if a.demeaned != nil {
				recipe[at] = cmp.Or(a.demeaned[prep.Recipe{op}.String()], op)
			}
		}
	}
	return p
}

// demeanConfounds returns a table of the confounds' columns less their blocks' means, and operations that use those.
func demeanConfounds(scheme *Scheme) (*table.Frame, map[string]prep.Operation) {
	samples := &table.Frame{}
	replacements := map[string]prep.Operation{}
	for i, op := range scheme.ops {
		design := scheme.demean(scheme.designs[i])
		demeaned := &prep.RegressOut{}
		for j := range design.RawMatrix().Cols {
			column := table.NumberColumn(fmt.Sprint("confound ", len(samples.Columns)), mat.Col(nil, j, design))
			samples.Columns = append(samples.Columns, column)
			demeaned.Columns = append(demeaned.Columns, column.Name)
		}
		replacements[prep.Recipe{op}.String()] = demeaned
	}
	return samples, replacements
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
