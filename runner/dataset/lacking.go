package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// New rows may lack the features that reach no score. Which those are is known only once there is a model.

// lackingIn lists the features that an error says are lacking. It is nil for another error, and if all are.
// In a list of tables, namesakes are numbered by their order. If one is lacking, the others cannot be told apart, and count as lacking too.
func lackingIn(err error, features []string, listed bool) []int {
	problem, ok := errors.AsType[*table.LackingError](err)
	if !ok {
		return nil
	}
	family := func(name string) string { return name }
	if listed {
		family = firstNamesake(features)
	}
	incomplete := lists.Positions(lists.Map(problem.Features, family))
	lacking := slices.DeleteFunc(lists.Range(len(features)), func(j int) bool {
		_, found := incomplete[family(features[j])]
		return !found
	})
	if len(lacking) == len(features) {
		return nil
	}
	return lacking
}

// firstNamesake returns what gives, for a feature that is numbered as a repeat, the feature that it repeats, and for any other itself.
func firstNamesake(features []string) func(string) string {
	known := lists.Positions(features)
	return func(name string) string {
		if _, found := known[table.Unnumbered(name)]; found {
			return table.Unnumbered(name)
		}
		return name
	}
}

// others lists the numbers below a count that are not among some increasing ones.
func others(count int, some []int) []int {
	return slices.DeleteFunc(lists.Range(count), func(j int) bool {
		_, found := slices.BinarySearch(some, j)
		return found
	})
}

// widen gives x so many columns, of which the lacking ones are no gaps, and hold a value that every operation takes.
func widen(x matrix.Matrix, width int, lacking []int) matrix.Matrix {
	if lacking == nil {
		return x
	}
	places := others(width, lacking)
	if matrix.IsSparse(x) {
		var rows []matrix.Row
		for _, row := range matrix.EachRow(x) {
			row.Columns = lists.Map(row.Columns, func(j int32) int32 { return int32(places[j]) })
			rows = append(rows, row)
		}
		return matrix.NewSparse(width, rows)
	}
	wide := mat.NewDense(matrix.Height(x), width, slices.Repeat([]float64{1}, matrix.Height(x)*width))
	for i, row := range matrix.EachRow(x) {
		for at, v := range row.Values {
			wide.Set(i, places[at], v)
		}
	}
	return wide
}

// CheckNeeded refuses new rows that lack any of some features of a view, given in increasing order.
func (d *Dataset) CheckNeeded(view int, needed []int) error {
	v := d.Views[view]
	missed := slices.DeleteFunc(slices.Clone(v.Lacking), func(j int) bool {
		_, found := slices.BinarySearch(needed, j)
		return !found
	})
	if len(missed) == 0 {
		return nil
	}
	advice := ""
	if v.listed {
		advice = "; a name that several of the tables had must be in all of those"
	}
	return fmt.Errorf("%s: it lacks features of the training data that the model needs: %s%s", cmp.Or(v.holdoutFile, v.File), suggest.List(lists.Pick(v.Features, missed), 8), advice)
}

// ReadSome is [ReadNew] for files that may lack some of the features.
func ReadSome(ctx context.Context, spec Spec, features [][]string, jobs int) (*Dataset, error) {
	d, err := ReadNew(ctx, spec, features, jobs)
	if _, lacks := errors.AsType[*table.LackingError](err); !lacks {
		return d, err
	}
	lacking, present := make([][]int, len(features)), slices.Clone(features)
	for v, view := range spec.Views {
		if view.FromSamples == nil {
			_, own := readFiles(ctx, spec.Views[v:v+1], []sniff.Want{{Features: features[v]}}, nil, nil, "", jobs)
			if view.Beside != nil || view.Long != nil { // Their features are known only once they are assembled.
				_, own = ReadNew(ctx, Spec{Views: spec.Views[v : v+1]}, features[v:v+1], jobs)
			}
			lacking[v] = lackingIn(own, features[v], view.Beside != nil)
			present[v] = lists.Pick(features[v], others(len(features[v]), lacking[v]))
		}
	}
	if d, err = ReadNew(ctx, spec, present, jobs); err != nil {
		return nil, err
	}
	for _, v := range d.Train.Present() {
		d.Views[v].Features, d.Views[v].Lacking = features[v], lacking[v]
		d.Train.X[v] = widen(d.Train.X[v], len(features[v]), lacking[v])
	}
	return d, nil
}
