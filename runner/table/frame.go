package table

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"sync"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// Frame is a table of sample descriptions: confounds, groups and labels.
// It has no id column; its rows follow the samples that it belongs to.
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
}

// NumberColumn is a column that holds the given finite numbers.
func NumberColumn(name string, numbers []float64) *Column {
	return &Column{Name: name, Numbers: numbers, Text: lists.Map(numbers, func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) })}
}

// HasNumbers reports whether the column holds numbers, even among stray words.
func (c *Column) HasNumbers() bool { return c.Numbers != nil || c.numberDoubt != nil }

// Column finds a column by its exact name or, if that is unambiguous,
// regardless of case and spaces. It refuses a column that may be misread:
// numbers with a stray word, or labels that differ only in letter case.
func (f *Frame) Column(name string) (*Column, error) {
	column, err := f.Labels(name)
	if err != nil {
		return nil, err
	}
	if column.numberDoubt != nil {
		return nil, column.numberDoubt
	}
	return column, nil
}

// Labels is [Frame.Column] for a column that only groups samples, and may
// therefore mix numbers and words, as in 101, 102, 102b.
func (f *Frame) Labels(name string) (*Column, error) {
	if f == nil {
		return nil, fmt.Errorf("column %q is needed, but the data set has no `samples`", name)
	}
	j, err := findOnce(lists.Map(f.Columns, func(c *Column) string { return c.Name }), name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.File, err)
	}
	if doubt := f.Columns[j].labelDoubt; doubt != nil {
		return nil, doubt
	}
	return f.Columns[j], nil
}

// Take returns a copy of the given rows, or f itself if rows is nil.
func (f *Frame) Take(rows []int) *Frame {
	if f == nil || rows == nil {
		return f
	}
	taken := &Frame{File: f.File, Columns: make([]*Column, len(f.Columns))}
	for j, c := range f.Columns {
		column := *c
		column.Text, column.Numbers = lists.Pick(c.Text, rows), lists.Pick(c.Numbers, rows)
		taken.Columns[j] = &column
	}
	return taken
}

// Level returns what identifies row i's group, whichever way a number is
// spelt; "" where missing.
func (c *Column) Level(i int) string {
	// Beyond this, different whole numbers, such as barcodes, share a float64.
	const exact = 1 << 53
	if c.Numbers == nil || c.Text[i] == "" || c.Numbers[i] >= exact || c.Numbers[i] <= -exact {
		return c.Text[i]
	}
	if c.Numbers[i] == 0 {
		return "0"
	}
	return strconv.FormatFloat(c.Numbers[i], 'f', -1, 64)
}

// Groups numbers the column's levels in order of first appearance. A missing
// cell gets -1. Equal numbers, such as 1 and 1.0, are one level.
func (c *Column) Groups() (codes []int, levels []string) {
	codes = make([]int, len(c.Text))
	known := map[string]int{"": -1}
	for i := range codes {
		level := c.Level(i)
		code, ok := known[level]
		if !ok {
			code = len(levels)
			known[level], levels = code, append(levels, level)
		}
		codes[i] = code
	}
	return codes, levels
}

// Hash identifies the column's name and its cells as parsed.
func (c *Column) Hash() [32]byte {
	if c == nil {
		return sha256.Sum256(nil)
	}
	description := fmt.Appendf(nil, "%q %t", c.Name, c.Numbers != nil)
	for i := range c.Text {
		description = strconv.AppendQuote(description, c.Level(i))
	}
	return sha256.Sum256(description)
}
