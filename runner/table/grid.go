package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// row is a row of trimmed cells.
type row struct {
	cells [][]byte
	// number is its line in the file or, if transposed, its column.
	number int
	// afterGap says that a row of empty cells came just before.
	afterGap bool
}

func (r row) clone() row {
	joined := bytes.Join(r.cells, nil)
	cells := make([][]byte, len(r.cells))
	for j, cell := range r.cells {
		cells[j], joined = joined[:len(cell)], joined[len(cell):]
	}
	r.cells = cells
	return r
}

func (r row) size() int {
	size := len(r.cells)
	for _, cell := range r.cells {
		size += len(cell)
	}
	return size
}

// grid is a table cut out of its file: rows of equal length, without titles,
// comments or empty rows. A file format has only to supply one; headers, ids,
// the choice of columns and numbers are the same for all.
type grid struct {
	file string
	// next returns a row that is valid until the next call, or io.EOF.
	next func() (row, error)
	// size is roughly the sum of the rows' sizes, or 0 if unknown.
	size     int64
	notation notation
	notes    []string
	// lines holds each column's line in the file, if transposed.
	lines []int
	// typed is set if the file holds numbers in binary.
	typed *typed
}

// place names a row in a message.
func (g *grid) place(number int) string {
	if g.lines != nil {
		return fmt.Sprintf("column %d", number)
	}
	if g.typed != nil {
		return fmt.Sprintf("row %d", number)
	}
	return fmt.Sprintf("line %d", number)
}

// errorAt places a problem in column j of a row.
func (g *grid) errorAt(number, j int, name string, err error) error {
	if g.lines != nil {
		return fmt.Errorf("%s: line %d (%q), column %d: %w", g.file, g.lines[j], name, number, err)
	}
	return fmt.Errorf("%s: %s, column %q: %w", g.file, g.place(number), name, err)
}

// peek returns the first rows for which counts is true, with those between
// them, and leaves them all for next to return.
func peek(next *func() (row, error), counts func(row) bool) ([]row, error) {
	var head []row
	rest := *next
	for rows, size := 0, 0; !headIsFull(rows, size); {
		r, err := rest()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if head = append(head, r.clone()); counts(r) {
			rows, size = rows+1, size+r.size()
		}
	}
	ahead := head
	*next = func() (row, error) {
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

// transpose swaps rows and columns. It holds the cells in memory, each after its length.
func (g *grid) transpose() error {
	var packed [][]byte
	width := 0
	g.lines = []int{}
	for {
		r, err := g.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		line := make([]byte, 0, r.size())
		for _, cell := range r.cells {
			line = append(binary.AppendUvarint(line, uint64(len(cell))), cell...)
		}
		packed, g.lines, width = append(packed, line), append(g.lines, r.number), len(r.cells)
	}
	column := row{cells: make([][]byte, len(packed))}
	g.next = func() (row, error) {
		if column.number == width {
			return row{}, io.EOF
		}
		column.number++
		for i, line := range packed {
			length, start := binary.Uvarint(line)
			column.cells[i], packed[i] = line[start:][:length], line[start:][length:]
		}
		return column, nil
	}
	return nil
}
