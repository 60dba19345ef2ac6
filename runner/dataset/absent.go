package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// The values of `join` that keep or drop incomplete samples. Under any other they are an error.
const (
	Inner = "inner"
	Outer = "outer"
)

// noRow stands, among a view's rows, for a sample that lacks it.
const noRow = -1

// Unless the join is outer, a row without values may be ordinary gaps in a view with fewer features than this.
const fewestToBeAbsent = 3

const joinAdvice = "keep all samples with `join: outer`, or the common ones with `join: inner`"

func (f file) isAbsent(row int, join string) bool {
	width := len(f.Names)
	if row == noRow || f.Sparse != nil {
		return row == noRow
	}
	return (width >= fewestToBeAbsent || join == Outer) && !slices.ContainsFunc(f.Values[row*width:][:width], func(v float64) bool { return !math.IsNaN(v) })
}

// settleAbsent marks, drops or refuses the samples that have no value in some view.
// Imputed, they would all lie at one point, and so make the views correlate.
func (j *joined) settleAbsent(join string) error {
	lacking := make([]int, len(j.ids))
	var problems []error
	for v, f := range j.files[:j.views] {
		var ids []string
		for i, row := range j.rows[v] {
			if f.isAbsent(row, join) {
				lacking[i]++
				j.rows[v][i] = noRow
				ids = append(ids, j.ids[i])
			}
		}
		if ids != nil && join != Inner && join != Outer {
			advice := Advice{Join: true, text: "; such a sample is absent from the view, so add its values, or " + joinAdvice}
			problems = append(problems, fmt.Errorf("%s has no value at all for %d of its samples (%s)%w", f.File, len(ids), suggest.List(ids, 5), advice))
		}
	}
	if problems != nil || slices.Max(lacking) == 0 {
		return joinDistinct(problems)
	}
	var kept []int
	for i, id := range j.ids {
		if lacking[i] == 0 || join == Outer && lacking[i] < j.views {
			kept = append(kept, i)
		} else {
			j.dropped = append(j.dropped, id)
		}
	}
	if kept == nil {
		return fmt.Errorf("no sample of %s has values in every view", j.files[0].File)
	}
	j.keep(kept)
	return nil
}

// droppedWarning says which samples a join has left out.
func (j *joined) droppedWarning(join string) string {
	if join == Outer {
		return fmt.Sprintf("`join: outer` kept the %d samples that have a value in some view, and dropped %d (%s)", len(j.ids), len(j.dropped), suggest.List(j.dropped, 5))
	}
	return fmt.Sprintf("`join: inner` kept the %d samples that all files have, and dropped %d (%s)", len(j.ids), len(j.dropped), suggest.List(j.dropped, 5))
}

// addView gives the rows one more, from some rows of a file.
func (r *Rows) addView(f file, rows []int) {
	r.setView(len(r.X), f.rowsOrAbsent(rows), lists.Map(rows, func(row int) bool { return row == noRow }))
}

func (f file) rowsOrAbsent(rows []int) matrix.Matrix {
	if f.Sparse != nil {
		return matrix.NewSparse(len(f.Names), lists.Map(rows, func(row int) matrix.Row {
			if row == noRow {
				return matrix.Row{Fill: math.NaN()}
			}
			return matrix.RowOf(f.Sparse, row)
		}))
	}
	x := absent.All(len(rows), len(f.Names))
	for i, row := range rows {
		if row != noRow {
			x.SetRow(i, f.Values[row*len(f.Names):][:len(f.Names)])
		}
	}
	return x
}
