// Package readout predicts an outcome, or a view, from a model's scores, and measures how well that went.
package readout

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Target is the outcome of some rows.
type Target struct {
	// Name is that of its column, or for survival names both.
	Name string
	// Classes is nil for numbers. It has the training rows' labels in sorted order, and then any others.
	Classes []string
	// Values has each row's number, its time or the index of its class, and NaN where that is unknown.
	Values []float64
	// Survival is nil for other outcomes, as is Events. That has 1 where a row's time ends in the event, and otherwise 0.
	Survival *Survival
	Events   []int
}

// ErrAmbiguous marks an outcome that may hold labels or numbers.
var ErrAmbiguous = errors.New("may be labels or amounts")

// mostCodes is the most different whole numbers that may be labels.
const mostCodes = 10

// NewTarget reads the training rows' outcome. categorical is nil unless the workflow says whether it holds labels.
func NewTarget(samples *table.Frame, ids []string, name string, categorical *bool) (*Target, error) {
	column, labelled, err := interpret(samples, name, categorical)
	if err != nil {
		return nil, err
	}
	where := fmt.Sprintf("%s: the outcome %q", samples.File, column.Name)
	if err := checkComplete(samples, column, ids); err != nil {
		return nil, err
	}
	t := targetOf(column, labelled)
	switch {
	case t.Constant():
		return nil, fmt.Errorf("%s is %s in every training sample, so there is nothing to predict; choose another column", where, column.Text[0])
	case 2*len(t.Classes) > len(ids):
		return nil, fmt.Errorf("%s has %d labels for %d samples, too many to learn; merge some, or choose another column", where, len(t.Classes), len(ids))
	}
	return t, nil
}

func checkComplete(samples *table.Frame, column *table.Column, ids []string) error {
	row := slices.Index(column.Text, "")
	if row < 0 {
		return nil
	}
	return fmt.Errorf("%s: the outcome %q is missing for sample %q; fill it in, or leave the sample out with `exclude_samples` or `where`",
		samples.File, column.Name, ids[row])
}

func hasColumn(samples *table.Frame, name string) bool {
	return samples != nil && slices.ContainsFunc(samples.Columns, func(c *table.Column) bool { return table.Fold(c.Name) == table.Fold(name) })
}

// interpret finds the column, and decides whether it holds labels.
func interpret(samples *table.Frame, name string, categorical *bool) (column *table.Column, labelled bool, err error) {
	if categorical != nil && *categorical {
		column, err = samples.LabelsAsWritten(name)
		return column, true, err
	}
	if column, err = samples.Column(name); err != nil {
		return nil, false, err
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(column.Numbers), math.IsNaN))))
	whole := !slices.ContainsFunc(distinct, func(v float64) bool { return v != math.Trunc(v) })
	switch {
	case categorical != nil && column.Numbers == nil:
		return nil, false, fmt.Errorf("%s: the outcome %q holds labels, not numbers; remove `categorical: false`", samples.File, column.Name)
	case categorical != nil:
		return column, false, nil
	case len(distinct) <= 2:
		column, err = samples.Labels(name)
		return column, true, err
	case whole && len(distinct) <= mostCodes:
		return nil, false, fmt.Errorf("%s: the outcome %q has %d different whole numbers, which %w; write `outcome: {column: %q, categorical: true}`, or false",
			samples.File, column.Name, len(distinct), ErrAmbiguous, column.Name)
	}
	return column, false, nil
}

// NewCovariate reads a column that is only related to scores, and may have gaps.
// It takes a few whole numbers as labels, since a test of labels finds a trend too.
func NewCovariate(samples *table.Frame, name string) (*Target, error) {
	const mostLabels = 200
	column, labelled, err := interpret(samples, name, nil)
	if errors.Is(err, ErrAmbiguous) {
		column, labelled, err = interpret(samples, name, new(true))
	}
	if err != nil {
		return nil, err
	}
	t := targetOf(column, labelled)
	switch known := t.Known(); {
	case len(known) == 0 || t.Take(known).Constant():
		return nil, fmt.Errorf("%s: column %q does not vary, so no dimension can follow it; leave it out", samples.File, t.Name)
	case len(t.Classes) > mostLabels || len(t.Classes) == len(known):
		return nil, fmt.Errorf("%s: column %q has %d labels for %d samples, and only numbers or up to %d groups can be tested; merge some, or leave it out",
			samples.File, t.Name, len(t.Classes), len(known), mostLabels)
	}
	return t, nil
}

func targetOf(column *table.Column, labelled bool) *Target {
	t := &Target{Name: column.Name, Values: column.Numbers}
	if !labelled {
		return t
	}
	_, t.Classes = column.Groups()
	slices.Sort(t.Classes)
	t.Values = lists.Map(column.Text, func(label string) float64 {
		class, known := slices.BinarySearch(t.Classes, label)
		if !known {
			return math.NaN()
		}
		return float64(class)
	})
	return t
}

// In reads the same outcome of other rows, which may lack it in part or in whole.
func (t *Target) In(samples *table.Frame, ids []string) (*Target, error) {
	if t.IsSurvival() {
		return t.survivalIn(samples, ids)
	}
	other := &Target{Name: t.Name, Classes: slices.Clone(t.Classes), Values: slices.Repeat([]float64{math.NaN()}, len(ids))}
	if !hasColumn(samples, t.Name) {
		return other, nil
	}
	if t.Classes == nil {
		column, err := samples.Column(t.Name)
		if err != nil {
			return nil, err
		}
		if column.Numbers == nil && slices.Max(column.Text) != "" {
			return nil, fmt.Errorf("%s: the outcome %q holds labels, but in the training samples it holds numbers", samples.File, t.Name)
		}
		copy(other.Values, column.Numbers)
		return other, nil
	}
	column, err := samples.LabelsAsWritten(t.Name)
	if err != nil {
		return nil, err
	}
	// The training labels never differ in case alone, so another file's case does not matter.
	known := table.MatchLabels(lists.Map(column.Text, table.Fold), lists.Map(t.Classes, table.Fold))
	for row, label := range column.Text {
		switch {
		case label == "":
		case known[row] >= 0:
			other.Values[row] = float64(known[row])
		default:
			other.Classes = lists.AppendNew(other.Classes, label)
			other.Values[row] = float64(slices.Index(other.Classes, label))
		}
	}
	return other, nil
}

// Take returns some of the rows, or t itself if either is nil.
func (t *Target) Take(rows []int) *Target {
	if t == nil || rows == nil {
		return t
	}
	taken := *t
	taken.Values = lists.Pick(t.Values, rows)
	if t.IsSurvival() {
		taken.Events = lists.Pick(t.Events, rows)
	}
	return &taken
}

// Labelled is false of numbers, and of nil.
func (t *Target) Labelled() bool { return t != nil && t.Classes != nil }

// IsSurvival is false of nil.
func (t *Target) IsSurvival() bool { return t != nil && t.Survival != nil }

// ColumnNames lists its columns of samples. Nil has none.
func (t *Target) ColumnNames() []string {
	switch {
	case t == nil:
		return nil
	case t.IsSurvival():
		return []string{t.Survival.Time, t.Survival.Event}
	}
	return []string{t.Name}
}

// Strata returns the column that folds should spread evenly, with each row's class or event. A number has none, and nor has nil.
func (t *Target) Strata() (column string, codes []int) {
	switch {
	case t.IsSurvival():
		return t.Survival.Event, t.Events
	case t.Labelled():
		return t.Name, lists.Map(t.Values, func(class float64) int { return int(class) })
	}
	return "", nil
}

// Constant reports whether all rows have the same outcome.
func (t *Target) Constant() bool {
	return slices.Min(t.Values) == slices.Max(t.Values) && (!t.IsSurvival() || slices.Min(t.Events) == slices.Max(t.Events))
}

// Informative reports whether the outcome tells any rows apart. Censored times alone do not, however they differ.
func (t *Target) Informative() bool {
	if t.IsSurvival() {
		return t.outlived()
	}
	return !t.Constant()
}

// Known lists the rows whose outcome is known.
func (t *Target) Known() []int {
	return slices.DeleteFunc(lists.Range(len(t.Values)), func(row int) bool { return math.IsNaN(t.Values[row]) })
}

// Counts has the number of rows in each class.
func (t *Target) Counts() []int {
	counts := make([]int, len(t.Classes))
	for _, class := range t.Values {
		if !math.IsNaN(class) {
			counts[int(class)]++
		}
	}
	return counts
}

// Present lists the classes that some row has.
func (t *Target) Present() []int {
	counts := t.Counts()
	return slices.DeleteFunc(lists.Range(len(counts)), func(class int) bool { return counts[class] == 0 })
}

// Columns has a 0/1 column for each class, or one of numbers. Every row's outcome must be known.
// Survival's numbers depend on all of t's rows, so take the rows that may be seen first.
func (t *Target) Columns() *mat.Dense {
	if t.IsSurvival() {
		return mat.NewDense(len(t.Values), 1, t.martingaleResiduals())
	}
	if !t.Labelled() {
		return mat.NewDense(len(t.Values), 1, slices.Clone(t.Values))
	}
	columns := mat.NewDense(len(t.Values), len(t.Classes), nil)
	for row, class := range t.Values {
		columns.Set(row, int(class), 1)
	}
	return columns
}

// Standardised is what an estimator gets: the columns of the classes that are present, centred and with variance 1.
func (t *Target) Standardised() *mat.Dense {
	columns := t.Columns()
	if t.Labelled() {
		columns = numeric.Columns(columns, t.Present())
	}
	units := numeric.UnitColumns(columns)
	floats.Scale(math.Sqrt(float64(len(t.Values)-1)), units.RawMatrix().Data)
	return units
}
