package steps

import (
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/principal"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/workflow"
)

// splitter looks up the columns that a cv key names.
func (d *Data) splitter(cv workflow.CV, seed uint64) (s resample.Splitter, err error) {
	s = resample.Splitter{Folds: cv.Folds, Shuffle: cv.Shuffle, Repeats: cv.Repeats, Groups: d.blocks(d.Train), Seed: seed}
	for _, key := range []struct {
		column string
		codes  *[]int
	}{{cv.Groups, &s.Groups}, {cv.Stratify, &s.Labels}, {cv.Column, &s.Given}} {
		if key.column != "" && err == nil {
			*key.codes, err = d.Train.Codes(key.column)
		}
	}
	return s, err
}

func (d *Data) split(cv workflow.CV, seed uint64) ([]resample.Fold, error) {
	splitter, err := d.splitter(cv, seed)
	if err != nil {
		return nil, err
	}
	return splitter.Split(d.Train.Len())
}

// foldDoubts warns of folds that put one block on both sides.
func (d *Data) foldDoubts(folds []resample.Fold) []string {
	if d.Blocks == "" {
		return nil
	}
	for _, foldOf := range resample.Assignments(folds, d.Train.Len()) {
		for _, rows := range resample.Members(d.blocks(d.Train)) {
			if slices.ContainsFunc(rows, func(row int) bool { return foldOf[row] != foldOf[rows[0]] }) {
				return []string{fmt.Sprintf("the folds split blocks of %q, so test rows have relatives in training and score too well", d.Blocks)}
			}
		}
	}
	return nil
}

// sentFold is a fold as a plugin gets it, after recipes learnt on its training rows alone.
type sentFold struct {
	views     []host.View
	surprises []string
	// unseen marks the test rows' confound levels that the training rows lack.
	unseen []*mat.Dense

	// A solver gets problem in place of views.
	problem    *principal.Problem
	principals []*principal.View
	scalings   []*prep.Scaling
}

// foldRows are the rows that a fold is cut from, and how to cut them.
type foldRows struct {
	*source
	rows   *dataset.Rows
	fold   resample.Fold
	pooled pooledFold
}

// sender hands a matrix to the plugins.
type sender func(*mat.Dense) (*host.Matrix, error)

func transient(x *mat.Dense) (*host.Matrix, error) { return host.Transient(x), nil }

// extend returns the fold with further views, up to the given number. Even
// after an error it holds all that was sent.
func (l *learner) extend(f sentFold, views int, from foldRows, send sender) (sentFold, error) {
	f.views, f.surprises, f.unseen = slices.Clone(f.views), slices.Clone(f.surprises), slices.Clone(f.unseen)
	f.principals, f.scalings = slices.Clone(f.principals), slices.Clone(f.scalings)
	for view := len(f.views) + len(f.principals); view < views; view++ {
		learnt, err := from.learn(view, from.rows, from.fold.Train)
		if err != nil {
			return f, err
		}
		test, err := from.apply(view, learnt.recipe, from.rows, from.fold.Test)
		if err != nil {
			return f, err
		}
		samples := from.samples(view, from.rows, from.fold.Test)
		f.surprises = lists.AppendNew(f.surprises, learnt.recipe.Warnings(samples)...)
		f.unseen = append(f.unseen, learnt.recipe.Unseen(samples)...)
		if l.estimator.Solves {
			scaling := learnt.recipe.Scaling(len(l.data.Views[view].Features))
			f.scalings = append(f.scalings, scaling)
			f.principals = append(f.principals, principal.NewView(learnt.x, test, func() *mat.Dense { return from.pooled.scatter(view, view, scaling, scaling) }))
			continue
		}
		var sent host.View
		if sent.Train, err = send(learnt.x); err == nil {
			sent.Test, err = send(test)
		}
		if f.views = append(f.views, sent); err != nil {
			return f, err
		}
	}
	if len(f.principals) == len(l.recipes) {
		f.problem = principal.NewProblem(l.data.ViewNames(), f.principals, func(i, j int) *mat.Dense {
			return from.pooled.scatter(i, j, f.scalings[i], f.scalings[j])
		})
	}
	return f, nil
}

// sharedFold sends the first views of a fold once, when a batch first needs them.
type sharedFold struct {
	sentFold
	open func() error
}

func (l *learner) shareFold(work *Work, fold resample.Fold, pooled pooledFold, views int) *sharedFold {
	f := &sharedFold{}
	f.open = sync.OnceValue(func() (err error) {
		f.sentFold, err = l.extend(sentFold{}, views, foldRows{l.source, l.data.Train, fold, pooled}, work.Host.Share)
		return err
	})
	return f
}

func (f *sharedFold) release() {
	releaseViews(f.views)
	f.sentFold = sentFold{}
}

func releaseViews(views []host.View) {
	for i := range views {
		views[i].Train.Release()
		views[i].Test.Release()
		views[i] = host.View{}
	}
}
