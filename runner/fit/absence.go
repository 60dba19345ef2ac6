package fit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// form is the way in which an estimator gets the rows that lack something. In each, the scores then get NaN where a view is absent.
type form int

const (
	// filledRows are all rows, after an [absent.Stretch]. That suits a linear estimator.
	filledRows form = iota
	// completeRows are for a nonlinear one, which would learn the pattern of the filled rows. It scores the others as test rows.
	completeRows
	// unfilledRows keep their NaN, for an estimator that takes gaps.
	unfilledRows
)

func formFor(e *catalog.Estimator, incomplete bool) form {
	switch {
	case e.TakesGaps:
		return unfilledRows
	case incomplete && !e.Linear:
		return completeRows
	}
	return filledRows
}

// in returns the view in a form.
func (v *PreparedView) in(f form) (*PreparedView, error) {
	switch f {
	case completeRows:
		return v.forNonlinear()
	case unfilledRows:
		own := *v
		own.Train, own.Test = v.Unfilled()
		own.absence.stretch.Factor = 1
		return &own, nil
	default:
		return v, nil
	}
}

// absence says which of a split's rows have a view. Its lists are places among the training or the test rows, and nil for all.
type absence struct {
	train, test []int
	// complete are the training rows that have all views.
	complete []int
	// rows counts all training rows, and tested all test rows.
	rows, tested int
	// stretch was learnt on the training rows. Its factor is 0 if the view is as its recipe left it.
	stretch absent.Stretch
	// ownTrain and ownTest are as the recipe left them, with NaN for absent rows. They are nil if nothing had to be filled.
	ownTrain, ownTest *mat.Dense
	// gappyTrain and gappyTest also have NaN in any gaps that the recipe left, which the two above have filled. They are nil without such gaps.
	gappyTrain, gappyTest *mat.Dense
	// onlyComplete is set if Train has just the complete rows, and the others follow the test rows.
	onlyComplete bool
}

// ownRows narrows some rows, or all for nil, to those at some places, or to all for nil.
func ownRows(rows, places []int) []int {
	switch {
	case places == nil:
		return rows
	case rows == nil:
		return places
	}
	return lists.Pick(rows, places)
}

// ownRows are the split's rows that have the view. As for the split, nil stands for all training rows, and for no test rows.
func (v *PreparedView) ownRows() (train, test []int) {
	train, test = v.Split.rows()
	if test != nil {
		test = ownRows(test, v.absence.test)
	}
	if len(test) == 0 {
		test = nil
	}
	return ownRows(train, v.absence.train), test
}

// findAbsence looks up which of the split's rows have a view.
func (d *Data) findAbsence(view int, split *Split) (a absence, err error) {
	train, test := split.rows()
	a = absence{train: d.Train.Places(train, view), complete: d.Train.Places(train, lists.Range(len(d.Views))...), rows: len(train)}
	if train == nil {
		a.rows = d.Train.Len()
	}
	if test != nil {
		a.test = d.Train.Places(test, view)
	}
	if a.train != nil && len(a.train) < absent.FewestShared {
		return a, fmt.Errorf("only %d of these training rows have the view %s", len(a.train), d.Views[view].Name)
	}
	return a, nil
}

// setTrain takes the training rows that have the view.
func (v *PreparedView) setTrain(own *mat.Dense) {
	a := &v.absence
	v.Train = absent.FillGaps(own, nil)
	if v.Train != own {
		a.gappyTrain = absent.Spread(own, a.train, a.rows)
	}
	if a.train != nil {
		a.ownTrain = absent.Spread(v.Train, a.train, a.rows)
		a.stretch = absent.NewStretch(a.ownTrain)
		v.Train = a.stretch.Apply(a.ownTrain)
	}
}

// setTest takes those of so many test rows that have the view, or nil if none has.
func (v *PreparedView) setTest(own *mat.Dense, rows int) {
	a := &v.absence
	a.tested = rows
	if own == nil {
		v.Test = absent.All(rows, v.Train.RawMatrix().Cols)
	} else {
		filled := absent.FillGaps(own, v.means)
		if filled != own {
			a.gappyTest = absent.Spread(own, a.test, rows)
		}
		v.Test = absent.Spread(filled, a.test, rows)
	}
	switch {
	case a.train != nil:
		a.ownTest, v.Test = v.Test, a.stretch.Apply(v.Test)
	case a.test != nil:
		a.ownTest, v.Test = v.Test, absent.Stretch{Means: v.means(), Factor: 1}.Apply(v.Test)
	}
}

func (v *PreparedView) means() []float64 { return numeric.Means(v.Train) }

// Unfilled has the rows with NaN for all that is missing after the recipe: whole rows, and single cells.
func (v *PreparedView) Unfilled() (train, test *mat.Dense) {
	return cmp.Or(v.absence.gappyTrain, v.OwnTrain()), cmp.Or(v.absence.gappyTest, v.absence.ownTest, v.Test)
}

// HeldOut preprocesses the data set's held-out rows. They are as in [PreparedView.OwnTrain].
func (v *PreparedView) HeldOut(set *dataset.Dataset) (*mat.Dense, error) {
	own, err := Apply(v.Recipe, set, set.Holdout, v.Index)
	if err != nil {
		return nil, err
	}
	return absent.Spread(absent.FillGaps(own, v.means), set.Holdout.Places(nil, v.Index), set.Holdout.Len()), nil
}

// Filled reports whether Train has rows that stand in for absent ones.
func (v *PreparedView) Filled() bool { return v.absence.train != nil }

// Present has the places of the training rows that have the view, and is nil for all.
func (v *PreparedView) Present() []int { return v.absence.train }

// OwnTrain has the training rows as the recipe leaves them, with NaN for those that lack the view. Any gaps have their columns' means.
func (v *PreparedView) OwnTrain() *mat.Dense {
	if v.Filled() {
		return v.absence.ownTrain
	}
	return v.Train
}

// MarkedFeatures are [PreparedView.Features] with NaN for the rows that lack the view.
func (v *PreparedView) MarkedFeatures() (matrix.Matrix, error) {
	features, err := v.Features()
	if err != nil || !v.Filled() {
		return features, err
	}
	return matrix.Map(features, v.absence.rows, func(x *mat.Dense) *mat.Dense { return absent.Except(x, v.absence.train) }), nil
}

// MarkTest makes NaN of the test rows that lack the view.
func (v *PreparedView) MarkTest(x *mat.Dense) *mat.Dense { return absent.Except(x, v.absence.test) }

func (a absence) any() bool { return a.complete != nil || a.test != nil }

func (a absence) incomplete() []int { return resample.Others(a.rows, a.complete) }

var errFewComplete = errors.New("a nonlinear estimator is trained on the samples that have all views, and too few do; use a linear one, or leave a view out")

// forNonlinear returns the view as such an estimator gets it.
func (v *PreparedView) forNonlinear() (*PreparedView, error) {
	if v.absence.complete == nil {
		return v, nil
	}
	if len(v.absence.complete) < absent.FewestShared {
		return nil, recipeError{errFewComplete}
	}
	own := *v
	own.absence.onlyComplete = true
	own.Shared, own.bases = &Memo{}, &Memo{}
	own.Train = numeric.Rows(v.OwnTrain(), v.absence.complete)
	others := numeric.Rows(v.OwnTrain(), v.absence.incomplete())
	if v.Test != nil {
		others = stacked(cmp.Or(v.absence.ownTest, v.Test), others)
	}
	own.Test = absent.Stretch{Means: numeric.Means(own.Train), Factor: 1}.Apply(others)
	return &own, nil
}

func stacked(top, bottom *mat.Dense) *mat.Dense {
	var both mat.Dense
	both.Stack(top, bottom)
	return &both
}

// restore turns an engine's scores into those of the split's own rows. train follows a shuffle, and test may be nil.
func (a absence) restore(train, test *mat.Dense, shuffle resample.Shuffle) (_, _ *mat.Dense) {
	if a.onlyComplete {
		train, test = a.regroup(train, test, shuffle)
	} else if a.train != nil {
		// The scores of a linear model are stretched as its rows are.
		undo := absent.Stretch{Means: numeric.Means(train), Factor: 1 / a.stretch.Factor}
		train = undo.Apply(train)
		if test != nil {
			test = undo.Apply(test)
		}
	}
	if test != nil {
		test = absent.Except(test, a.test)
	}
	return absent.Except(train, a.train), test
}

// regroup takes the incomplete training rows from the end of the test rows.
func (a absence) regroup(complete, tested *mat.Dense, shuffle resample.Shuffle) (train, test *mat.Dense) {
	incomplete := a.incomplete()
	rows, k := tested.Dims()
	first := rows - len(incomplete)
	if first > 0 {
		test = mat.DenseCopyOf(tested.Slice(0, first, 0, k))
	}
	if complete == nil {
		return nil, test
	}
	others := shuffle.Among(incomplete).Apply(mat.DenseCopyOf(tested.Slice(first, rows, 0, k)))
	train = absent.Spread(complete, a.complete, a.rows)
	for at, row := range incomplete {
		train.SetRow(row, others.RawRowView(at))
	}
	return train, test
}

// restoreDeviations is [absence.restore] for a model's deviations, which have no mean.
func (a absence) restoreDeviations(d *Details) {
	column := func(values []float64) *mat.Dense {
		if values == nil {
			return nil
		}
		return mat.NewDense(len(values), 1, slices.Clone(values))
	}
	values := func(x *mat.Dense, present []int) []float64 {
		if x == nil {
			return nil
		}
		if !a.onlyComplete {
			floats.Scale(1/math.Max(1, a.stretch.Factor), x.RawMatrix().Data)
		}
		return mat.Col(nil, 0, absent.Except(x, present))
	}
	train, test := column(d.TrainDeviation), column(d.TestDeviation)
	if a.onlyComplete && test != nil {
		train, test = a.regroup(train, test, resample.Shuffle{})
	}
	d.TrainDeviation, d.TestDeviation = values(train, a.train), values(test, a.test)
}
