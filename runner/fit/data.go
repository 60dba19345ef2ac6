package fit

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/sdk"
)

// Data is a data set as fits read it, with the store of what they have prepared.
type Data struct {
	*dataset.Dataset
	// Target is the training rows' outcome, and HoldoutTarget that of any held-out rows. Both are nil without one.
	Target, HoldoutTarget *readout.Target
	// Annotations is nil, or describes the columns of each view's training rows.
	Annotations []*sdk.Annotations

	// values are how fits read the training rows of each view, and moved says which of them a permutation has shuffled.
	values []Values
	moved  []bool
	store  *store
}

// NewData keeps the data set, which must not change.
func NewData(set *dataset.Dataset) *Data {
	d := &Data{Dataset: set, store: newStore(Budget(DenseBytes(set.Train)))}
	return d.withRows(set.Train)
}

// DenseBytes is the memory of the views that some rows hold densely. Folds of a sparse one are far larger than it, and too large to keep.
func DenseBytes(rows *dataset.Rows) (total int64) {
	for _, x := range rows.X {
		if dense, ok := x.(*mat.Dense); ok {
			total += Bytes(dense)
		}
	}
	return total
}

// WithTarget returns the same training rows with an outcome, which may be nil, and with the held-out rows of set.
func (d *Data) WithTarget(target *readout.Target, set *dataset.Dataset) (other *Data, err error) {
	other = new(*d)
	other.Dataset = set
	other.Target = target
	other.HoldoutTarget = nil
	if target != nil && set.Holdout != nil {
		other.HoldoutTarget, err = target.In(set.Holdout.Samples, set.Holdout.IDs)
	}
	return other, err
}

// With returns the same training samples with other values.
func (d *Data) With(views []*mat.Dense) *Data {
	return d.withRows(d.Train.With(views, d.Train.Samples))
}

// withRows shares no prepared view with d.
func (d *Data) withRows(rows *dataset.Rows) *Data {
	other := *d
	if rows != d.Train {
		other.Dataset = new(*d.Dataset)
		other.Train = rows
	}
	other.values = lists.Map(rows.X, newValues)
	other.moved = make([]bool, len(rows.X))
	return &other
}

// Raw returns a view's training rows, as [PreparedView.Raw] has them.
func (d *Data) Raw(view int) Values { return d.values[view] }

// Values counts the numbers in the training rows.
func (d *Data) Values() (count int) {
	for _, view := range d.values {
		rows, features := view.Dims()
		count += rows * features
	}
	return count
}

// Preprocess learns each view's recipe on all training rows. The views are shared, and must not be changed.
func (d *Data) Preprocess(recipes []prep.Recipe) (views []*PreparedView, err error) {
	views = make([]*PreparedView, len(recipes))
	for i, recipe := range recipes {
		if views[i], err = d.PreprocessView(i, recipe); err != nil {
			return nil, err
		}
	}
	return views, nil
}

// PreprocessView is [Data.Preprocess] for one view.
func (d *Data) PreprocessView(view int, recipe prep.Recipe) (*PreparedView, error) {
	return d.preprocess(d.store.loose, view, recipe)
}

// Hold keeps what [Data.Preprocess] makes of some recipes until release is called.
// That frees the views of all recipes that nobody holds.
func (d *Data) Hold(recipes []prep.Recipe) (release func()) {
	held := d.store.lease()
	for view, recipe := range recipes {
		held.reserve(d.allRowsKey(view, recipe))
	}
	return func() {
		held.end()
		d.store.loose.end()
	}
}

func (d *Data) allRowsKey(view int, recipe prep.Recipe) key {
	return key{kind: allRowsView, from: d.values[view], recipe: recipe.String()}
}

func (d *Data) preprocess(held *lease, view int, recipe prep.Recipe) (*PreparedView, error) {
	e := held.get(d.allRowsKey(view, recipe), func() (kept, error) {
		learnt, err := d.Learn(view, recipe)
		return kept{value: learnt}, err
	})
	return e.value.(*PreparedView), e.err
}

// Learn fits a view's recipe to all training rows, and keeps nothing.
func (d *Data) Learn(view int, recipe prep.Recipe) (*PreparedView, error) {
	return preparation{data: d}.learn(view, recipe)
}

// Check learns a view's recipe on all training rows, and tries it on any held-out ones. Unlike [Data.Learn], it does not make sparse rows dense at the end.
func (d *Data) Check(view int, recipe prep.Recipe) (prep.Fitted, error) {
	own := d.Train.Own(view)
	start := prep.Start(own.X[view], d.Views[view].Features, prep.ForModel)
	if begun := d.values[view].Begun(recipe); begun != nil {
		start = begun.Take(d.Train.Places(nil, view), d.Views[view].Features, prep.ForModel)
	}
	done, err := start.Learn(recipe[len(start.Fitted):], own.Samples, false)
	if err != nil {
		return nil, locate(err, d.Views[view], own.IDs, nil)
	}
	learnt := done.Fitted
	if d.Holdout.Has(view) {
		_, err = apply(learnt, d.Dataset, d.Holdout, view)
	}
	return learnt, err
}

// Apply preprocesses those of some rows that have a view, with what was learnt on others.
func Apply(recipe prep.Fitted, set *dataset.Dataset, rows *dataset.Rows, view int) (*mat.Dense, error) {
	x, err := apply(recipe, set, rows, view)
	if err != nil {
		return nil, err
	}
	return matrix.Dense(x), nil
}

func apply(recipe prep.Fitted, set *dataset.Dataset, rows *dataset.Rows, view int) (matrix.Matrix, error) {
	own := rows.Own(view)
	x, err := recipe.Apply(own.X[view], own.Samples)
	if err != nil {
		return nil, locate(err, set.Views[view], own.IDs, nil)
	}
	return x, nil
}

// locate says where an error in preprocessing the chosen rows lies; nil chooses all.
func locate(err error, view dataset.View, ids []string, chosen []int) error {
	if chosen != nil {
		ids = lists.Pick(ids, chosen)
	}
	if bad, ok := errors.AsType[*prep.BadRow](err); ok {
		return fmt.Errorf("%s: sample %q: %w", view.File, ids[bad.Row], bad)
	}
	bad, ok := errors.AsType[*prep.BadValue](err)
	if !ok || bad.Feature < 0 {
		return fmt.Errorf("view %s: %w", view.Name, err)
	}
	return fmt.Errorf("%s: sample %q, column %q: %w", view.File, ids[bad.Row], view.Features[bad.Feature], bad)
}

// ConfoundWarnings say how the confounds are read, where that may not be what the user meant.
func (d *Data) ConfoundWarnings(recipes []prep.Recipe) (warnings []string) {
	for _, covariates := range Covariates(recipes) {
		samples := samplesAt(d.Train.Samples, Adjusted(d.Train, recipes, covariates))
		warnings = lists.AppendNew(warnings, covariates.Warnings(samples)...)
	}
	return warnings
}

// Adjusted lists the rows that have a view whose recipe reads some covariates. It is nil for all.
func Adjusted(rows *dataset.Rows, recipes []prep.Recipe, covariates *prep.Covariates) []int {
	var all []int
	for view, recipe := range recipes {
		if !rows.Has(view) || !slices.Contains(recipe.Covariates(), covariates) {
			continue
		}
		places := rows.Places(nil, view)
		if places == nil {
			return nil
		}
		all = append(all, places...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
