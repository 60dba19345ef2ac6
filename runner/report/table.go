package report

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// absent stands for a number that does not exist.
const absent = "n/a"

type table struct {
	Caption string
	Columns []column
}

type column struct {
	Header  string
	Cells   []string
	Numeric bool
}

type cell struct {
	Text    string
	Numeric bool
}

// Rows turns the columns, which are equally long, into rows.
func (t table) Rows() [][]cell {
	rows := make([][]cell, len(t.Columns[0].Cells))
	for _, c := range t.Columns {
		for i, text := range c.Cells {
			rows[i] = append(rows[i], cell{text, c.Numeric})
		}
	}
	return rows
}

func textColumn[T any](header string, items []T, format func(T) string) column {
	c := column{Header: header}
	for _, item := range items {
		c.Cells = append(c.Cells, format(item))
	}
	return c
}

func numberColumn[T any](header string, items []T, format func(T) string) column {
	c := textColumn(header, items, format)
	c.Numeric = true
	return c
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func decimal(v float64) string {
	if !finite(v) {
		return absent
	}
	return strings.Replace(strconv.FormatFloat(v, 'f', 3, 64), "-0.000", "0.000", 1)
}

// pValue keeps three significant digits, so that no p-value reads as 0.
func pValue(p float64) string {
	if !finite(p) {
		return absent
	}
	return strconv.FormatFloat(max(p, math.SmallestNonzeroFloat64), 'g', 3, 64)
}

func integer(n int) string { return humanize.Comma(int64(n)) }

func counted(n int, noun string) string { return integer(n) + " " + english.PluralWord(n, noun, "") }
