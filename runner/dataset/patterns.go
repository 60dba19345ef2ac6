package dataset

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// This file says which rows have which views.

// setView takes a mark for each row that lacks the view, or nil. If all do, the rows do not have it.
func (r *Rows) setView(view int, x matrix.Matrix, lacks []bool) {
	for len(r.X) <= view {
		r.X = append(r.X, nil)
	}
	switch {
	case !slices.Contains(lacks, true):
		r.X[view] = x
	case slices.Contains(lacks, false):
		r.X[view] = x
		if r.lacks == nil {
			r.lacks = map[int][]bool{}
		}
		r.lacks[view] = lacks
	}
}

// Incomplete reports whether there are rows, and some lack a view that others have.
func (r *Rows) Incomplete() bool { return r != nil && r.lacks != nil }

// Lacks reports whether a row is without a view.
func (r *Rows) Lacks(row, view int) bool {
	return r.X[view] == nil || r.lacks[view] != nil && r.lacks[view][row]
}

// Places returns the positions in rows of the samples that have all the given views. Nil rows stand for all.
// The result is nil if every sample has them.
func (r *Rows) Places(rows []int, views ...int) []int {
	if !r.Incomplete() {
		return nil
	}
	if rows == nil {
		rows = lists.Range(r.Len())
	}
	places := slices.DeleteFunc(lists.Range(len(rows)), func(at int) bool {
		return slices.ContainsFunc(views, func(view int) bool { return r.Lacks(rows[at], view) })
	})
	if len(places) == len(rows) {
		return nil
	}
	return places
}

// Count is the number of some rows, or of all for nil, that have all of some views.
func (r *Rows) Count(rows []int, views ...int) int {
	if rows == nil {
		rows = lists.Range(r.Len())
	}
	return lists.Count(rows, func(row int) bool {
		return !slices.ContainsFunc(views, func(view int) bool { return r.Lacks(row, view) })
	})
}

// Own returns the rows that have a view, with no other view's values. It may be r itself.
func (r *Rows) Own(view int) *Rows {
	rows := r.Places(nil, view)
	if rows == nil {
		return r
	}
	own := &Rows{IDs: lists.Pick(r.IDs, rows), X: make([]matrix.Matrix, len(r.X)), Samples: r.Samples.Take(rows)}
	own.X[view] = matrix.Rows(r.X[view], rows)
	return own
}

// Patterns has a code for each row, which is the same for rows that lack the same views. It is nil unless the rows are incomplete.
func (r *Rows) Patterns() []int {
	if !r.Incomplete() {
		return nil
	}
	patterns := lists.Map(lists.Range(r.Len()), func(row int) string {
		pattern := bytes.Repeat([]byte{'+'}, len(r.X))
		for view := range pattern {
			if r.Lacks(row, view) {
				pattern[view] = '-'
			}
		}
		return string(pattern)
	})
	// The order of codes shapes the folds, so it must not depend on which rows come first.
	codes := lists.Positions(slices.Compact(slices.Sorted(slices.Values(patterns))))
	return lists.Map(patterns, func(pattern string) int { return codes[pattern] })
}

// Linked reports whether enough of some rows, or of all for nil, have the same two views for those to be correlated.
func (r *Rows) Linked(rows []int) bool {
	views := r.Present()
	for at, view := range views {
		if slices.ContainsFunc(views[:at], func(other int) bool { return !r.Incomplete() || r.Count(rows, view, other) >= absent.FewestShared }) {
			return true
		}
	}
	return false
}

func (d *Dataset) checkViews() error {
	if err := d.CheckShared(nil); err != nil {
		return fmt.Errorf("%w; check its ids, or leave it out", err)
	}
	return nil
}

// CheckShared refuses some training rows, or all for nil, if their views fall into two sets that share too few samples to be related.
func (d *Dataset) CheckShared(rows []int) error {
	all := lists.Range(len(d.Views))
	if !d.Train.Incomplete() && len(d.Train.Present()) == len(all) {
		return nil
	}
	// Starting from the largest view puts the blame on the smaller side.
	linked := []int{slices.MaxFunc(all, func(a, b int) int { return d.Train.Count(rows, a) - d.Train.Count(rows, b) })}
	for at := 0; at < len(linked); at++ {
		for _, view := range all {
			if d.Train.Count(rows, linked[at], view) >= absent.FewestShared {
				linked = lists.AppendNew(linked, view)
			}
		}
	}
	apart := slices.IndexFunc(all, func(view int) bool { return !slices.Contains(linked, view) })
	if apart < 0 {
		return nil
	}
	shared := slices.Max(lists.Map(linked, func(view int) int { return d.Train.Count(rows, apart, view) }))
	return fmt.Errorf("view %s shares at most %d training samples with %s, and a correlation needs %d",
		d.Views[apart].Name, shared, suggest.List(lists.Pick(d.ViewNames(), linked), 5), absent.FewestShared)
}
