package infer

import (
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/ridge"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// adjusted is a study made ready for the cv test's allowance for confounds and blocks.
type adjusted struct {
	scheme  *Scheme
	session fit.Session
	// failure is set if the start of a recipe does not suit the rows.
	failure error
	// started counts the operations of each view that have been applied for good.
	started []int
	// standIns has, for each view, the operations that replace some of the later ones, by their place among those.
	standIns []map[int]prep.Operation
	// parts gives each view's. It is nil without confounds.
	parts []func() viewParts
	// scoresKeepConfounds is set unless the recipes are sure to leave none in the training scores.
	scoresKeepConfounds bool
	// regressions holds that of each split, and frames that of each view.
	regressions, frames fit.Memo
}

// adjust applies the nonlinear start of each recipe for good, so that residuals and block means are taken on the scale
// on which confounds are removed. That start sees one view alone, and so cannot create an association. Gaps are filled
// so as to have no residual. Where only differences inside groups are at issue, views and confounds lose the groups' means.
func adjust(s fit.Session, scheme *Scheme, p fit.Pipeline) *adjusted {
	a := &adjusted{scheme: scheme, session: s, started: make([]int, len(p.Recipes))}
	if scheme.adjusts() {
		a.failure = a.applyStarts(p)
	}
	return a
}

func (a *adjusted) applyStarts(p fit.Pipeline) (err error) {
	s, scheme := a.session, a.scheme
	starts := scheme.starts(p)
	var (
		views  []*fit.PreparedView
		values []*mat.Dense
	)
	for i, start := range starts {
		view, err := s.Data.Learn(i, start)
		if err != nil {
			return err
		}
		views = append(views, view)
		a.started[i] = len(scheme.startOf(i, p.Recipes[i]))
		values = append(values, scheme.adjustStart(view))
	}
	samples, err := a.findStandIns(s.Data.Train, a.afterStarts(p).Recipes)
	if err != nil {
		return err
	}
	rows := s.Data.Train.With(values, samples)
	a.session = s.On(rows, views, starts, scheme)
	if confounds := scheme.nuisance.confounds; confounds.Count() > 0 {
		a.parts = lists.Map(values, func(x *mat.Dense) func() viewParts {
			return sync.OnceValue(func() viewParts { return scheme.partsOf(x) })
		})
		a.scoresKeepConfounds = !p.Estimator.Linear || len(scheme.designs) > 1 || scheme.gaps.Any() ||
			slices.ContainsFunc(a.rest(p).Recipes, func(r prep.Recipe) bool { return r.Covariates() == nil || !r.Linear() })
	}
	return nil
}

// adjustStart fills the gaps of a view that the start of its recipe has left, and takes out the groups' means.
func (s *Scheme) adjustStart(view *fit.PreparedView) *mat.Dense {
	x, _ := view.Unfilled()
	present := view.Present()
	spread := func(own *mat.Dense) *mat.Dense { return absent.Spread(own, present, s.Rows) }
	residuals := func(own *mat.Dense) *mat.Dense { return absent.Own(s.nuisance.remove(spread(own))) }
	x = spread(resample.FillGaps(view.Recipe.Observed(numeric.Rows(x, present), view.OwnRaw()), residuals))
	if s.gaps.Any() {
		x = s.nuisance.remove(x) // No fold would take the gaps' effects out again.
	}
	return s.nuisance.demean(x)
}

// viewParts are what a shuffle leaves of a view, and what it moves.
type viewParts struct{ fitted, residuals *mat.Dense }

func (s *Scheme) partsOf(x *mat.Dense) viewParts {
	parts := viewParts{&mat.Dense{}, s.nuisance.confounds.Remove(x)}
	parts.fitted.Sub(x, parts.residuals)
	if s.Whole && s.Blocks != nil && s.largerUnits != nil {
		parts.residuals = s.nuisance.confounds.Rebalance(parts.residuals, s.largerUnits)
	}
	return parts
}

// adjusts reports whether there is anything to allow for. Signs need the start too, since a count has no negative.
func (s *Scheme) adjusts() bool {
	return s.nuisance.groups != nil || s.designs != nil || s.gaps.Any() || s.Signs
}

// starts are the parts of a pipeline's recipes that are applied for good. Filters on gaps are
// among them wherever they stand, because the folds will see no gap.
func (s *Scheme) starts(p fit.Pipeline) []prep.Recipe {
	if !s.adjusts() {
		return make([]prep.Recipe, len(p.Recipes))
	}
	return lists.Map(lists.Range(len(p.Recipes)), func(view int) prep.Recipe {
		start := s.startOf(view, p.Recipes[view])
		return slices.Concat(start.WithoutBatchSlopes(), p.Recipes[view][len(start):].GapFilters())
	})
}

// startOf goes on through the filters of a large view, since the residuals of all its features would be dense even if it is sparse.
func (s *Scheme) startOf(view int, recipe prep.Recipe) prep.Recipe {
	if slices.Contains(s.large, view) {
		return recipe.UpToFilters()
	}
	return recipe.UpToLinear()
}

// afterStarts begins with a regression on what any combat in the start has read. That leaves a part of each batch's
// effect, which the shuffles keep in place, and only a fold's own regression knows which batches are new to it.
func (a *adjusted) afterStarts(p fit.Pipeline) fit.Pipeline {
	rest := p.After(a.started)
	for view, count := range a.started {
		rest.Recipes[view] = slices.Concat(p.Recipes[view][:count].BatchRegressions(), rest.Recipes[view].WithoutBatchSlopes())
	}
	return rest
}

// rest returns what each fold has still to learn of a pipeline.
func (a *adjusted) rest(p fit.Pipeline) fit.Pipeline {
	p = a.afterStarts(p)
	for view, standIns := range a.standIns {
		for at, standIn := range standIns {
			p.Recipes[view][at] = standIn
		}
	}
	return p
}

// findStandIns replaces the operations that cannot read their confounds from the adjusted rows: a view's totals are gone
// from those, and confounds must lose the groups' means too. It returns the samples with the columns that the stand-ins read.
func (a *adjusted) findStandIns(rows *dataset.Rows, recipes []prep.Recipe) (*table.Frame, error) {
	samples := &table.Frame{}
	if rows.Samples != nil {
		samples = &table.Frame{File: rows.Samples.File, Columns: slices.Clone(rows.Samples.Columns)}
	}
	grouped := a.scheme.nuisance.groups != nil
	for view, recipe := range recipes {
		standIns := map[int]prep.Operation{}
		for at := range recipe {
			read := recipe[at : at+1].Covariates()
			if read == nil || read[0].Grouping() != "" || !read[0].Totals && !grouped {
				continue
			}
			// Labels stay labels where they can, so that a fold still knows its new levels.
			kept, replaced := *read[0], prep.Covariates{Totals: true}
			if grouped {
				kept, replaced = prep.Covariates{}, read[0].Within(rows.Samples, a.scheme.absorbing)
			}
			design, err := designOf(replaced, rows, view, rows.Places(nil, view))
			if err != nil {
				return nil, err
			}
			if design == nil {
				standIns[at] = &prep.Center{}
				continue
			}
			kept.Totals = false
			kept.Columns = slices.Concat(kept.Columns, addColumns(samples, a.scheme.nuisance.demean(design)))
			standIns[at] = (*prep.RegressOut)(&kept)
		}
		a.standIns = append(a.standIns, standIns)
	}
	return samples, nil
}

// addColumns returns their names.
func addColumns(samples *table.Frame, x *mat.Dense) (names []string) {
	for j := range x.RawMatrix().Cols {
		name := fmt.Sprint("adjusted confound ", len(samples.Columns))
		samples.Columns = append(samples.Columns, table.NumberColumn(name, mat.Col(nil, j, x)))
		names = append(names, name)
	}
	return names
}

// shuffled moves a view's residuals and leaves the confounds' part where it is (Freedman and Lane, 1983).
func (a *adjusted) shuffled(view int, shuffle resample.Shuffle) matrix.Matrix {
	if x := a.session.Data.Train.X[view]; a.parts == nil {
		if order, plain := shuffle.Order(); plain {
			return matrix.Rows(x, order)
		}
		return shuffle.Apply(matrix.Dense(x))
	}
	parts := a.parts[view]()
	moved := mat.DenseCopyOf(parts.fitted)
	moved.Add(moved, shuffle.Apply(parts.residuals))
	return moved
}

// frameOf sets one of the study's views beside the confounds. It is nil for a sparse one.
func (a *adjusted) frameOf(view fit.Values) *ridge.Frame {
	return fit.Memoize(&a.frames, view, func() *ridge.Frame {
		x, dense := view.Take(nil).(*mat.Dense)
		if !dense {
			return nil
		}
		return ridge.NewFrame(x, a.scheme.nuisance.confounds.WithIntercept(a.scheme.Rows))
	})
}

// testScores frees a fold's test scores of the confounds, by a regression that is learnt on its training scores, and standardises them.
func (a *adjusted) testScores(fitted *fit.Result) ([]*mat.Dense, error) {
	split := fitted.Views[0].Split
	scores := slices.Clone(fitted.Test)
	if a.scoresKeepConfounds {
		for i := range scores {
			regression, err := a.regression(fitted.Views[i])
			if err != nil {
				return nil, err
			}
			scores[i] = regression.Residuals(fitted.Train[i], scores[i])
		}
	}
	scores, err := a.withoutLeftover(scores, split, fitted.Leftover)
	return lists.Map(scores, standardise), err
}

// regression is learnt on those of a fold's training rows that have the view.
func (a *adjusted) regression(view *fit.PreparedView) (*resample.Regression, error) {
	key := [2]any{view.Split}
	if view.Filled() {
		key[1] = view.Index
	}
	return fit.MemoizeErr(&a.regressions, key, func() (*resample.Regression, error) {
		return a.scheme.nuisance.confounds.Regression(view.Split.Fold, view.Present())
	})
}

// withoutLeftover takes out of each view's test rows what no training rows could tell, and centres them in any groups. A row that lacks a confound gets 0.
func (a *adjusted) withoutLeftover(views []*mat.Dense, split *fit.Split, leftover fit.Leftover) ([]*mat.Dense, error) {
	imputed, known := a.scheme.byConfounds(split.Test)
	inFold, err := newNuisance(lists.Pick(a.scheme.nuisance.groups, known), nil)
	return lists.Map(views, func(x *mat.Dense) *mat.Dense { return resample.Among(leftover.Remove(x), imputed, inFold.demean) }), err
}

// byConfounds returns the positions among some rows of those that lack a confound, and the other rows themselves.
func (s *Scheme) byConfounds(rows []int) (imputed, known []int) {
	if s.imputed == nil {
		return nil, rows
	}
	for at, row := range rows {
		_, lacks := slices.BinarySearch(s.imputed, row)
		if lacks {
			imputed = append(imputed, at)
		} else {
			known = append(known, row)
		}
	}
	return imputed, known
}
