package report

import (
	"fmt"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// table has a row for each feature in each dimension. It lists up to most rows a dimension, and beyond the first few hundred only kept features.
func (f *viewFeatures) table(model string, dimensions, most int) Table {
	const usual, printed = 500, 20
	type entry struct{ feature, d, rank int }
	var entries []entry
	t := Table{File: featuresFile(model, f.Name)}
	lost := 0
	for d, order := range f.order[:dimensions] {
		kept := 0
		if f.kept.values != nil {
			kept = f.leaders[d]
		}
		count := min(len(order), most, max(usual, kept))
		lost += max(0, kept-count)
		for rank, j := range order[:count] {
			entries = append(entries, entry{j, d, rank + 1})
			t.Unprinted = append(t.Unprinted, rank >= max(printed, min(kept, usual)))
		}
	}
	t.Columns = []TableColumn{
		textColumn("Feature", entries, func(e entry) string { return f.Features[e.feature] }),
		numberColumn("Dim.", entries, func(e entry) string { return integer(e.d + 1) }),
		numberColumn("Rank", entries, func(e entry) string { return integer(e.rank) }),
	}
	for _, m := range f.shown() {
		t.Columns = append(t.Columns, numberColumn(m.header, entries, func(e entry) string { return m.format(m.values.At(e.feature, e.d)) }))
		if m.lower != nil {
			t.Columns = append(t.Columns, TableColumn{Header: m.header + " interval", Numeric: true, Cells: lists.Map(entries, func(e entry) string {
				return m.format(m.lower.At(e.feature, e.d)) + " to " + m.format(m.upper.At(e.feature, e.d))
			})})
		}
	}
	t.Caption = fmt.Sprintf("Ranked in each dimension by the size of the %s.", f.lead.key)
	if all := len(f.Features) * len(f.order); len(entries) < all {
		t.Caption += fmt.Sprintf(" Left out are the lowest ranks: %s of %s rows", integer(all-len(entries)), integer(all))
		if lost > 0 {
			t.Caption += fmt.Sprintf(", among them %s of kept features", integer(lost))
		}
		t.Caption += "."
	}
	if len(f.Features) > printed {
		t.Caption += fmt.Sprintf(" A printout has the first %d ranks, and up to %d kept features.", printed, usual)
	}
	return t
}
