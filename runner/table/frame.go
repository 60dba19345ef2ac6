package table

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"sync"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// Frame is a table that describes samples or features: confounds, groups and labels.
// It has no id column; its rows follow what it describes.
type Frame struct {
	// File is the base name of the file that it came from, for messages.
	File    string
	Columns []*Column
	// Derived is where callers may keep what they work out from the columns, which never change.
	Derived sync.Map
}

// Column is one column of a [Frame].
type Column struct {
	Name string
	// Text holds the cells as written, trimmed; "" where missing.
	Text []string
	// Numbers holds the cells as numbers, NaN where missing. It is nil unless
	// every cell is a number or missing.
	Numbers []float64

	// These say why the column cannot be trusted as read. They are raised only
	// when the column is used, so that a column of notes stops nothing.
	numberDoubt, labelDoubt error
	// codeDoubt words its error on demand, since that takes a search of the table.
	codeDoubt func() error
}

// RefuseNumbers has [Frame.Column] return the error that reason makes, in place of the column.
func (c *Column) RefuseNumbers(reason func() error) { c.codeDoubt = reason }

// NumberColumn is a column that holds the given finite numbers.
func NumberColumn(name string, numbers []float64) *Column {
	return &Column{Name: name, Numbers: numbers, Text: lists.Map(numbers, func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) })}
}

// HasNumbers reports whether the column holds numbers, even among stray words.
func (c *Column) HasNumbers() bool { return c.Numbers != nil || c.numberDoubt != nil }

// IsWord reports whether row i holds neither a number nor a missing value.
func (c *Column) IsWord(i int) bool { return IsWord([]byte(c.Text[i])) }

// Column finds a column by its exact name or, if that is unambiguous,
// regardless of case and spaces. It refuses a column that may be misread:
// numbers with a stray word or a code for a gap, or labels that differ only in letter case.
func (f *Frame) Column(name string) (*Column, error) {
	column, err := f.LabelsAsWritten(name)
	if err != nil {
		return nil, err
	}
	if column.numberDoubt != nil {
		return nil, column.numberDoubt
	}
	if column.codeDoubt != nil {
		return nil, column.codeDoubt()
	}
	return column, nil
}

// LabelsAsWritten is [Frame.Column] for a column that only groups samples, and
// may therefore mix numbers and words, as in 101, 102, 102b.
func (f *Frame) LabelsAsWritten(name string) (*Column, error) {
	column, err := f.Cells(name)
	if err != nil {
		return nil, err
	}
	if column.labelDoubt != nil {
		return nil, column.labelDoubt
	}
	return column, nil
}

// Cells finds a column without judging its contents.
func (f *Frame) Cells(name string) (*Column, error) {
	if f == nil {
		return nil, fmt.Errorf("column %q is needed, but the data set has no `samples`", name)
	}
	j, err := findOnce(lists.Map(f.Columns, func(c *Column) string { return c.Name }), name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.File, err)
	}
	return f.Columns[j], nil
}

// Only returns a table that shares the named columns, or f itself if one cannot be found, for its user to say why.
func (f *Frame) Only(names []string) *Frame {
	var columns []*Column
	for _, name := range names {
		column, err := f.LabelsAsWritten(name)
		if err != nil {
			return f
		}
		columns = lists.AppendNew(columns, column)
	}
	return &Frame{File: f.File, Columns: columns}
}

// NoRow has [Frame.Take] give a row whose cells are all missing.
const NoRow = -1

// Take returns a copy of the given rows, or f itself if rows is nil.
func (f *Frame) Take(rows []int) *Frame {
	if f == nil || rows == nil {
		return f
	}
	taken := &Frame{File: f.File, Columns: make([]*Column, len(f.Columns))}
	for j, c := range f.Columns {
		column := *c
		column.Text = pickCells(c.Text, rows, "")
		column.Numbers = pickCells(c.Numbers, rows, math.NaN())
		taken.Columns[j] = &column
	}
	return taken
}

func pickCells[T any](cells []T, rows []int, missing T) []T {
	if cells == nil {
		return nil
	}
	return lists.Map(rows, func(row int) T {
		if row == NoRow {
			return missing
		}
		return cells[row]
	})
}

// Hash identifies the column's name and its cells: as written if they are
// labels or are used asLabels, and otherwise as numbers.
func (c *Column) Hash(asLabels bool) [32]byte {
	asLabels = asLabels || c.Numbers == nil
	description := fmt.Appendf(nil, "%q %t", c.Name, asLabels)
	for i, text := range c.Text {
		if asLabels {
			description = binary.AppendUvarint(description, uint64(len(text)))
			description = append(description, text...)
		} else {
			description = binary.LittleEndian.AppendUint64(description, math.Float64bits(c.Numbers[i]+0)) // -0 + 0 is 0.
		}
	}
	return sha256.Sum256(description)
}
