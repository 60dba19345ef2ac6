package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// parquetTable reads a Parquet file a column at a time, so unused ones cost little.
type parquetTable struct {
	in      *input
	groups  []parquet.RowGroup
	rows    int
	columns []*parquetColumn
	buffer  []parquet.Value
}

type parquetColumn struct {
	name string
	// leaf is its place in the file. pandas' range index has none, and counts from start by step.
	leaf        int
	start, step int64
	parquetType
	// cells holds the first rows, or all, as text.
	cells [][]byte
}

func openParquet(in *input, _ Source) (_ *Grid, err error) {
	defer in.survive("Parquet", &err)
	file, err := openParquetFile(in)
	// The library has no error value for its limit, and words it in two ways.
	if err != nil && (strings.Contains(err.Error(), "parquet rows with more than") || strings.Contains(err.Error(), "column index out of range")) {
		return nil, fmt.Errorf("%s has more than the %d columns that ccaflow reads from Parquet; save it as CSV or .npy, "+
			"or with features in rows and set `transpose: true`", in.name, parquet.MaxColumnIndex)
	}
	if err != nil {
		return nil, err
	}
	p := &parquetTable{in: in, groups: file.RowGroups(), buffer: make([]parquet.Value, 1024)}
	size := 0.0
	for _, group := range file.Metadata().RowGroups {
		p.rows += int(group.NumRows)
		for _, chunk := range group.Columns {
			size += float64(chunk.MetaData.TotalUncompressedSize)
		}
	}
	if err := checkUnpacked(size); err != nil {
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	if p.rows < 0 || int64(p.rows) != file.NumRows() {
		return nil, in.damaged("Parquet", errors.New("its counts of rows disagree"))
	}
	zones := columnZones(file)
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		name := strings.Join(path, ".")
		column := &parquetColumn{name: name, leaf: leaf.ColumnIndex, parquetType: newParquetType(leaf.Node.Type(), zones[name])}
		if leaf.MaxRepetitionLevel > 0 {
			column.name, column.leaf = path[0], listColumn
		}
		p.columns = append(p.columns, column)
	}
	if description, ok := file.Lookup("pandas"); ok {
		if err := p.leadWithIndex(description); err != nil {
			return nil, in.damaged("Parquet", err)
		}
	}
	t := &typed{rows: p.rows, columns: len(p.columns), cell: p.cell, fill: p.fill}
	for _, column := range p.columns {
		t.names = append(t.names, column.name)
	}
	return t.grid(in.name)
}

func openParquetFile(in *input) (_ *parquet.File, err error) {
	defer in.survive("Parquet", &err)
	file, err := parquet.OpenFile(in, in.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, in.damaged("Parquet", err)
	}
	return file, nil
}

// Leaves of columns that are not read from the file.
const (
	rangeColumn = -1
	listColumn  = -2
)

func (p *parquetTable) leadWithIndex(description string) error {
	order, err := leadWithIndex(lists.Map(p.columns, func(c *parquetColumn) string { return c.name }), description, p.rows)
	stored := p.columns
	p.columns = lists.Map(order, func(c pandasColumn) *parquetColumn {
		if c.place == rangeColumn {
			return &parquetColumn{name: c.name, leaf: rangeColumn, start: c.start, step: c.step}
		}
		stored[c.place].name = c.name
		return stored[c.place]
	})
	return err
}

// scan visits a stored column's first n values.
func (p *parquetTable) scan(c *parquetColumn, n int, visit func(i int, value parquet.Value)) (err error) {
	defer p.in.survive("Parquet", &err)
	i := 0
	for _, group := range p.groups {
		reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[c.leaf])
		end := min(n, i+int(group.NumRows()))
		for err = nil; i < end && err == nil; {
			var read int
			read, err = reader.ReadValues(p.buffer[:min(len(p.buffer), end-i)])
			for _, value := range p.buffer[:read] {
				visit(i, value)
				i++
			}
		}
		_ = reader.Close()
		if err != nil && (i < end || !errors.Is(err, io.EOF)) {
			return p.in.damaged("Parquet", err)
		}
	}
	return nil
}

func (p *parquetTable) cell(i, j int) ([]byte, error) {
	c := p.columns[j]
	switch {
	case c.leaf == rangeColumn:
		return strconv.AppendInt(nil, c.start+int64(i)*c.step, 10), nil
	case c.leaf == listColumn:
		return []byte("[a list]"), nil
	case i >= len(c.cells):
		n := p.rows
		if i == 0 { // Of most columns, only the head is wanted as text.
			n = min(n, headRows, max(fewestHeadRows, headBytes/len(p.columns)+1))
		}
		if err := checkMemory(p.in.name, n, 1, textSize); err != nil {
			return nil, err
		}
		c.cells = c.cells[:0]
		if err := p.scan(c, n, func(_ int, value parquet.Value) { c.cells = append(c.cells, c.format(value)) }); err != nil {
			return nil, err
		}
	}
	return c.cells[i], nil
}

func (p *parquetTable) fill(g *Grid, l *Layout, values []float64) error {
	width := len(l.Used)
	for k, j := range l.Used {
		c := p.columns[j]
		if c.leaf >= 0 && c.number != nil {
			err := p.scan(c, p.rows, func(i int, value parquet.Value) {
				if value.IsNull() {
					values[i*width+k] = math.NaN()
				} else {
					values[i*width+k] = c.number(value)
				}
			})
			if err != nil {
				return err
			}
			continue
		}
		for i := range p.rows {
			var err error
			if values[i*width+k], err = g.typed.measure(g, l, i, j); err != nil {
				return err
			}
		}
		c.cells = nil
	}
	return nil
}
