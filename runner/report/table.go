package report

import (
	"github.com/ccaflow/ccaflow/runner/lists"
)

type table struct {
	Caption string
	Columns []column
	// Searchable tables can be searched and sorted where scripts run.
	Searchable bool
	// Unprinted, if not nil, marks the rows that are for the screen only.
	Unprinted []bool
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

type row struct {
	Cells     []cell
	Unprinted bool
}

// Rows turns the columns, which are equally long, into rows.
func (t table) Rows() []row {
	rows := make([]row, len(t.Columns[0].Cells))
	for _, c := range t.Columns {
		for i, text := range c.Cells {
			rows[i].Cells = append(rows[i].Cells, cell{text, c.Numeric})
			rows[i].Unprinted = t.Unprinted != nil && t.Unprinted[i]
		}
	}
	return rows
}

// Width says whether the columns are too many for one line of a phone, or of any screen.
func (t table) Width() string {
	switch {
	case len(t.Columns) > 7:
		return "many"
	case len(t.Columns) > 4:
		return "several"
	}
	return ""
}

func textColumn[T any](header string, items []T, format func(T) string) column {
	return column{Header: header, Cells: lists.Map(items, format)}
}

func numberColumn[T any](header string, items []T, format func(T) string) column {
	c := textColumn(header, items, format)
	c.Numeric = true
	return c
}
