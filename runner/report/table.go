package report

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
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
	return column{Header: header, Cells: lists.Map(items, format)}
}

func numberColumn[T any](header string, items []T, format func(T) string) column {
	c := textColumn(header, items, format)
	c.Numeric = true
	return c
}

// at is NaN beyond the end of the values.
func at(values []float64, i int) float64 {
	if i >= len(values) {
		return math.NaN()
	}
	return values[i]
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

func significant(v float64) string { return strconv.FormatFloat(v, 'g', 3, 64) }

func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 0, 64) + "%" }

// readable is [results.FormatParams] with drawn numbers rounded.
func readable(params map[string]any) string {
	rounded := map[string]any{}
	for name, value := range params {
		rounded[name] = readableValue(value)
	}
	return results.FormatParams(rounded)
}

func readableValue(value any) string {
	switch v := value.(type) {
	case nil:
		return "unset"
	case float64:
		return strconv.FormatFloat(v, 'g', 4, 64)
	case []any:
		return "[" + strings.Join(lists.Map(v, readableValue), ", ") + "]"
	}
	return results.FormatValue(value)
}
