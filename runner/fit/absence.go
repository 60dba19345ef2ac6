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
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// No estimator knows of absent views. A linear one gets all rows, after an [absent.Stretch]. A nonlinear one would learn the
// pattern of the filled rows, so it is trained on the complete ones, and scores the others as test rows. The scores then get NaN where a view is absent.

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
	v.Train = own
	if a := &v.absence; a.train != nil {
		a.ownTrain = absent.Spread(own, a.train, a.rows)
		a.stretch = absent.NewStretch(a.ownTrain)
		v.Train = a.stretch.Apply(a.ownTrain)
	}
}

// setTest takes all test rows, with NaN for the absent ones.
func (v *PreparedView) setTest(x *mat.Dense) {
	v.Test = x
	a := &v.absence
	a.tested = x.RawMatrix().Rows
	switch {
	case a.train != nil:
		a.ownTest, v.Test = x, a.stretch.Apply(x)
	case a.test != nil:
		a.ownTest, v.Test = x, absent.Stretch{Means: numeric.Means(v.Train), Factor: 1}.Apply(x)
	}
}

// Filled reports whether Train has rows that stand in for absent ones.
func (v *PreparedView) Filled() bool { return v.absence.train != nil }

// Present has the places of the training rows that have the view, and is nil for all.
func (v *PreparedView) Present() []int { return v.absence.train }

// OwnTrain has the training rows as the recipe leaves them, with NaN for those that lack the view.
func (v *PreparedView) OwnTrain() *mat.Dense {
	if v.Filled() {
		return v.absence.ownTrain
	}
	return v.Train
}

// MarkTrain makes NaN of the rows, among those of Train or of its features, that lack the view.
func (v *PreparedView) MarkTrain(x *mat.Dense) *mat.Dense { return absent.Except(x, v.absence.train) }

// MarkTest is [PreparedView.MarkTrain] for the test rows.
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
