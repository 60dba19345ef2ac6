package report

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// Table is one on the page. Its cells are plain text.
type Table struct {
	Caption string
	Columns []TableColumn
	// File, if not "", names the CSV file that has all rows. Such a table can be searched and sorted where scripts run.
	File string
	// Unprinted, if not nil, marks the rows that are for the screen only.
	Unprinted []bool
}

// TableColumn is as long as the others of its table. Numeric cells are aligned to the right.
type TableColumn struct {
	Header  string
	Cells   []string
	Numeric bool
}

// Cell is one of a [Table].
type Cell struct {
	Text    string
	Numeric bool
}

// longestWord is the most letters that a cell keeps on one line, whatever the room.
const longestWord = 24

// Class says how the page sets the cell.
func (c Cell) Class() string {
	var classes []string
	if !c.Numeric {
		classes = append(classes, "text")
	}
	if utf8.RuneCountInString(c.Text) > longestWord {
		classes = append(classes, "long")
	}
	return strings.Join(classes, " ")
}

// Pieces cuts the text where a line may end inside an overlong word: after a separator if there is one.
func (c Cell) Pieces() (pieces []string) {
	start, letters, separator := 0, 0, 0
	for i, r := range c.Text {
		if letters++; r == ' ' {
			letters, separator = 0, 0
		}
		if letters > longestWord {
			end := cmp.Or(separator, i)
			pieces = append(pieces, c.Text[start:end])
			start, letters, separator = end, utf8.RuneCountInString(c.Text[end:i])+1, 0
		}
		if strings.ContainsRune(";|_./:,", r) {
			separator = i + 1
		}
	}
	return append(pieces, c.Text[start:])
}

// TableRow is one line of a [Table], as the page and the summary write it.
type TableRow struct {
	Cells     []Cell
	Unprinted bool
}

// Rows turns the columns, which are equally long, into rows.
func (t Table) Rows() []TableRow {
	rows := make([]TableRow, len(t.Columns[0].Cells))
	for _, c := range t.Columns {
		for i, text := range c.Cells {
			rows[i].Cells = append(rows[i].Cells, Cell{text, c.Numeric})
			rows[i].Unprinted = t.Unprinted != nil && t.Unprinted[i]
		}
	}
	return rows
}

// Headers are the cells of the first row.
func (t Table) Headers() []Cell {
	return lists.Map(t.Columns, func(c TableColumn) Cell { return Cell{c.Header, c.Numeric} })
}

// Address is that of the table's file.
func (t Table) Address() string { return linkTo(t.File, t.File).Address }

// Letters is about the table's least width. Paper cannot scroll, so a printout shrinks the type to fit that.
func (t Table) Letters() (sum int) {
	const padding = 2
	for _, c := range t.Columns {
		widest := utf8.RuneCountInString(c.Header)
		for _, text := range c.Cells {
			widest = max(widest, utf8.RuneCountInString(text))
		}
		sum += min(widest, longestWord) + padding
	}
	return sum
}

func textColumn[T any](header string, items []T, format func(T) string) TableColumn {
	return TableColumn{Header: header, Cells: lists.Map(items, format)}
}

func numberColumn[T any](header string, items []T, format func(T) string) TableColumn {
	c := textColumn(header, items, format)
	c.Numeric = true
	return c
}
