package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Row is a row of trimmed cells.
type Row struct {
	Cells [][]byte
	// Number is its line in the file or, if transposed, its column.
	Number int
	// afterGap says that a row of empty cells came just before.
	afterGap bool
}

// Clone returns a copy that outlives the reading of further rows.
func (r Row) Clone() Row {
	joined := bytes.Join(r.Cells, nil)
	cells := make([][]byte, len(r.Cells))
	for j, cell := range r.Cells {
		cells[j], joined = joined[:len(cell)], joined[len(cell):]
	}
	r.Cells = cells
	return r
}

func (r Row) size() int {
	size := len(r.Cells)
	for _, cell := range r.Cells {
		size += len(cell)
	}
	return size
}

// Grid is an open file, seen as rows of cells. A file format has only to supply one.
//
// It is given its shape in steps, each of which may follow a look at the first rows: [Grid.Split] for text,
// [Grid.Crop] for text and sheets, [Grid.Transpose] if the samples are in columns, and at last [Grid.Read].
type Grid struct {
	// File is the base name, for messages.
	File string
	// Source has the stated keys, completed by what a binary format says of itself.
	Source Source
	// Next returns a row that is valid until the next call, or io.EOF. It is nil until text has been split.
	Next func() (Row, error)
	// Delimiter is the one at which text was split.
	Delimiter byte
	// Ragged says that titles, comments and empty rows may lie among the rows, until they are cropped.
	Ragged bool
	Notes  []string
	// Some is that of [Wanted].
	Some bool

	// frame says that the cells are to be kept as text, in a [Frame].
	frame bool
	// text holds the lines of a text file.
	text *lines
	// size is roughly the sum of the rows' sizes, or 0 if unknown.
	size     int64
	notation notation
	// lines holds each column's line in the file, if transposed.
	lines []int
	// headings holds the name of each of the file's columns by its number, if transposed.
	headings map[int]string
	// omitted lists the file's empty columns, from 0, which the rows lack.
	omitted []int
	// typed is set if the file holds numbers in binary.
	typed *typed
}

// IsTransposed reports whether [Grid.Transpose] has swapped rows and columns.
func (g *Grid) IsTransposed() bool { return g.lines != nil }

// lineNoun is what the file's format calls a line.
func (g *Grid) lineNoun() string {
	if g.typed != nil {
		return "row"
	}
	return "line"
}

// FeatureNoun is what a column of the grid is in the file.
func (g *Grid) FeatureNoun() string {
	if g.IsTransposed() {
		return g.lineNoun()
	}
	return "column"
}

// FeatureNumber is the number that column j of the grid has in the file.
func (g *Grid) FeatureNumber(j int) int {
	if g.IsTransposed() {
		return g.lines[j]
	}
	return g.ColumnNumber(j)
}

// ColumnNumber is the number, from 1, that the cell at j of a line has in the file, where empty columns count too.
func (g *Grid) ColumnNumber(j int) int {
	for _, empty := range g.omitted {
		if empty <= j {
			j++
		}
	}
	return j + 1
}

// Place names a row in a message.
func (g *Grid) Place(number int) string {
	if g.IsTransposed() {
		return fmt.Sprintf("column %d", number)
	}
	return fmt.Sprintf("%s %d", g.lineNoun(), number)
}

// errorAt places a problem in column j of a row.
func (g *Grid) errorAt(number, j int, name string, err error) error {
	if g.IsTransposed() {
		return fmt.Errorf("%s: %s %d (%q), column %d (%q): %w", g.File, g.lineNoun(), g.lines[j], name, number, g.headings[number], err)
	}
	return fmt.Errorf("%s: %s, column %q: %w", g.File, g.Place(number), name, err)
}

// Notef adds a note on how the file was read.
func (g *Grid) Notef(format string, args ...any) {
	g.Notes = append(g.Notes, g.File+": "+fmt.Sprintf(format, args...))
}

// Peek returns the first rows for which counts is true, with those between
// them, and leaves them all for Next to return.
func (g *Grid) Peek(counts func(Row) bool) ([]Row, error) {
	var head []Row
	rest := g.Next
	for rows, size := 0, 0; !headIsFull(rows, size); {
		r, err := rest()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		head = append(head, r.Clone())
		if counts(r) {
			rows++
			size += r.size()
		}
	}
	ahead := head
	g.Next = func() (Row, error) {
		if len(ahead) == 0 {
			ahead = nil
			return rest()
		}
		r := ahead[0]
		ahead = ahead[1:]
		return r, nil
	}
	return head, nil
}
