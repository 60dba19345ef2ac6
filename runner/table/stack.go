package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/internal/heap"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// Stack builds a view from a file of each sample, which holds a vector or a matrix.
type Stack struct {
	*Table
	first    *Table
	triangle bool
}

// NewStack takes the view's shape and names from the first sample's table. named says that it has a header.
func NewStack(ctx context.Context, source Source, files []SampleFile, first *Table, named bool) (*Stack, error) {
	s := &Stack{first: first, triangle: source.Triangle != ""}
	s.Table = &Table{File: source.Pattern(), IDName: "id", Lines: lists.Range(len(files))}
	s.IDs = lists.Map(files, func(file SampleFile) string { return file.ID })
	s.place = func(i int) string { return source.ForSample(files[i]).shown }
	rows, columns := first.IDs, first.Names
	if !named {
		columns = nil
	}
	given := &labelled{}
	if err := given.readNameFiles(ctx, source); err != nil {
		return nil, err
	}
	height, width := first.Len(), len(first.Names)
	if err := cmp.Or(given.ids.check(first.File, height, "rows", width), given.features.check(first.File, width, "columns", height)); err != nil {
		return nil, err
	}
	if given.ids != nil {
		rows = given.ids.names
	}
	if given.features != nil {
		columns = given.features.names
	}
	count := height * width
	if s.triangle {
		if height != width || width < 2 {
			return nil, fmt.Errorf("%s has %d rows and %d columns of numbers, but `triangle` needs a square matrix; check `header`", first.File, height, width)
		}
		count = pairsOf(width)
	}
	if err := cmp.Or(checkMemory(s.File, len(files), count, numberSize), checkMemory(s.File, 1, count, 4*textSize)); err != nil {
		return nil, err
	}
	s.Names = s.nameCells(rows, columns)
	s.Values = heap.Make[float64](len(files) * count)
	note := fmt.Sprintf("%s: %s of %s numbers, with %d features each", s.File, english.Plural(len(files), "file", ""), showShape(height, width), count)
	if named && first.IDName != "" && height > 1 && width > 1 && !s.triangle {
		note += fmt.Sprintf("; to take only one column, set `long: {feature: %s, value: COLUMN}`", first.IDName)
	}
	s.Notes = []string{note}
	return s, nil
}

// nameCells is given nil for an axis without names.
func (s *Stack) nameCells(rows, columns []string) (names []string) {
	if s.triangle && columns == nil {
		columns = rows
	}
	if rows == nil {
		rows = NumberedNames(s.first.Len())
	}
	if columns == nil {
		columns = NumberedNames(len(s.first.Names))
	}
	switch {
	case s.triangle:
		return pairNames(columns)
	case len(columns) == 1 && (len(rows) > 1 || s.first.IDs != nil):
		return slices.Clone(rows)
	case len(rows) == 1:
		return slices.Clone(columns)
	}
	for _, row := range rows {
		for _, column := range columns {
			names = append(names, row+":"+column)
		}
	}
	return names
}

// Put stores sample i, whose rows and columns are matched to the first's by name. Different samples may be put at once.
func (s *Stack) Put(i int, t *Table) error {
	first := s.first
	height, width := first.Len(), len(first.Names)
	if t.Len() != height || len(t.Names) != width {
		return fmt.Errorf("%s has %s numbers, but %s has %s; every sample's file needs the same shape, so mend it or list it under `exclude_samples`",
			t.File, showShape(t.Len(), len(t.Names)), first.File, showShape(height, width))
	}
	if err := t.MakeDense(); err != nil {
		return err
	}
	var rows, columns []int
	var err error
	if height > 1 || width == 1 { // A single row may be named for its sample, as may a single column.
		if rows, err = s.match(t, "row", t.IDs, first.IDs); err != nil {
			return err
		}
	}
	if width > 1 || height == 1 && first.IDs == nil {
		if columns, err = s.match(t, "column", t.Names, first.Names); err != nil {
			return err
		}
	}
	if s.triangle && t.IDs == nil {
		rows = columns
	}
	values := t.Values
	if rows != nil || columns != nil {
		values = rearranged(values, width, rows, columns)
	}
	row := s.Values[i*len(s.Names):][:len(s.Names)]
	if !s.triangle {
		copy(row, values)
		return nil
	}
	if err := (square{values, width, width, 1}).upper(row); err != nil {
		return fmt.Errorf("%s: %w", t.File, err)
	}
	return nil
}

// match returns the places of the first file's names among another's, or nil if they are the same.
func (s *Stack) match(t *Table, noun string, names, wanted []string) ([]int, error) {
	if slices.Equal(names, wanted) {
		return nil, nil
	}
	places := lists.Positions(names)
	lacking := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		_, found := places[name]
		return found
	})
	if len(lacking) > 0 {
		return nil, fmt.Errorf("%s lacks %ss that %s has: %s", t.File, noun, s.first.File, suggest.List(lacking, 5))
	}
	if len(lists.Positions(wanted)) != len(names) {
		return nil, fmt.Errorf("the %ss of %s are not named like those of %s; give all files the same names, in one order", noun, t.File, s.first.File)
	}
	return lists.Map(wanted, func(name string) int { return places[name] }), nil
}

// rearranged copies a matrix in another order of rows and columns. Nil keeps the order.
func rearranged(values []float64, width int, rows, columns []int) []float64 {
	if rows == nil {
		rows = lists.Range(len(values) / width)
	}
	if columns == nil {
		columns = lists.Range(width)
	}
	moved := make([]float64, 0, len(values))
	for _, i := range rows {
		moved = append(moved, lists.Pick(values[i*width:], columns)...)
	}
	return moved
}
