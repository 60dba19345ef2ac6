package table

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
)

// Keep returns the table of some rows, given in increasing order, once its ids are
// settled. A view's values move up in place, so its old table is of no further use.
func (t *Table) Keep(rows []int) *Table {
	kept := *t
	kept.Lines = lists.Pick(t.Lines, rows)
	kept.IDs = lists.Pick(t.IDs, rows)
	kept.Frame = t.Frame.Take(rows)
	kept.Aside = t.Aside.Take(rows)
	kept.FeatureOf = lists.Pick(t.FeatureOf, rows)
	kept.Gaps = nil
	if t.Frame != nil {
		return &kept
	}
	if t.Sparse != nil {
		kept.Sparse = matrix.Rows(t.Sparse, rows).(*matrix.Sparse)
		return &kept
	}
	width := len(t.Names)
	kept.Values = t.Values[:0]
	for _, row := range rows {
		kept.Values = append(kept.Values, t.Values[row*width:][:width]...)
	}
	return &kept
}

// DropColumn takes column j out of the data. A view's values move up in place.
func (t *Table) DropColumn(j int) {
	width := len(t.Names)
	t.Names = slices.Delete(t.Names, j, j+1)
	if t.Frame != nil {
		t.Frame.Columns = slices.Delete(t.Frame.Columns, j, j+1)
		return
	}
	kept := t.Values[:0]
	for values := range slices.Chunk(t.Values, width) {
		kept = append(append(kept, values[:j]...), values[j+1:]...)
	}
	t.Values = kept
}
