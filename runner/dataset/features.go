package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// checkFeatures notes the features that do not vary in the training rows, and
// refuses those that stand in two views.
func (d *Dataset) checkFeatures(allowShared bool) error {
	constant := lists.Map(lists.Range(len(d.Views)), d.constantColumns)
	for v, columns := range constant {
		if len(columns) == 0 {
			continue
		}
		view := &d.Views[v]
		view.Constant = lists.Pick(view.Features, columns)
		d.Warnings = append(d.Warnings, fmt.Sprintf("%s: view %q is constant over the training rows in %d of its features (%s); unless a filter of the recipe, such as `drop_constant`, removes them, leave them out with `exclude`",
			view.File, view.Name, len(columns), suggest.List(view.Constant, 10)))
	}
	if allowShared {
		return nil
	}
	return d.checkShared(constant)
}

// constantColumns lists, in order, a view's columns with one value at most besides gaps.
// It goes by rows, and most columns of a dense view are out of the running after two.
func (d *Dataset) constantColumns(view int) []int {
	x := d.Train.X[view]
	n, p := x.Dims()
	if matrix.IsSparse(x) {
		means, norms := matrix.Moments(d.Train.Own(view).X[view])
		return slices.DeleteFunc(lists.Range(p), func(j int) bool { return norms[j] > numeric.RoundingSpread*float64(n)*math.Abs(means[j]) })
	}
	columns, first := lists.Range(p), slices.Clone(matrix.RowOf(x, 0).Values)
	for i := 1; i < n && len(columns) > 0; i++ {
		row := matrix.RowOf(x, i).Values
		columns = slices.DeleteFunc(columns, func(j int) bool {
			if math.IsNaN(first[j]) {
				first[j] = row[j]
			}
			return row[j] != first[j] && !math.IsNaN(row[j])
		})
	}
	return columns
}

// checkShared refuses varying features with the same name and values in two
// views, which correlate at 1 whatever else the views hold.
func (d *Dataset) checkShared(constant [][]int) error {
	type place struct{ view, column int }
	seen := make(map[string][]place, len(d.Views[0].Features))
	var names, views []string
	listed := map[string]bool{}
	for v, view := range d.Views {
		for j, name := range view.Features {
			_, isConstant := slices.BinarySearch(constant[v], j)
			if isConstant {
				continue
			}
			key := table.Fold(name)
			for _, at := range seen[key] {
				if at.view == v || !sameValues(d.Train.X[at.view], at.column, d.Train.X[v], j) {
					continue
				}
				views = lists.AppendNew(views, d.Views[at.view].Name, view.Name)
				if !listed[key] {
					listed[key] = true
					names = append(names, name)
				}
			}
			if v < len(d.Views)-1 {
				seen[key] = append(seen[key], place{v, j})
			}
		}
	}
	if names == nil {
		return nil
	}
	advice := Advice{Shared: names, text: "; leave them out of all views but one with `exclude` or, if that is meant, add `allow_shared_features: true`"}
	return fmt.Errorf("the views %s share columns with the same name and values, which would correlate at 1 (%s)%w",
		suggest.List(views, len(views)), suggest.List(names, 100), advice)
}

// sameValues reports whether column i of a equals column j of b, but for a few gaps in either.
func sameValues(a matrix.Matrix, i int, b matrix.Matrix, j int) bool {
	equal, gaps := 0, 0
	for row := range matrix.Height(a) {
		x, y := a.At(row, i), b.At(row, j)
		switch {
		case x == y:
			equal++
		case math.IsNaN(x) != math.IsNaN(y):
			gaps++
		case !math.IsNaN(x):
			return false
		}
	}
	return equal > gaps
}
