package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	arrays "github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// featherTable holds all batches of an Arrow IPC file, which is what version 2 of Feather is.
type featherTable struct {
	in *input
	// starts has the first row of each batch, and then the number of rows.
	starts  []int
	columns []featherColumn
	clocks  map[string]func(time.Time) string
}

// featherColumn has a chunk for each batch, or else is pandas' range index.
type featherColumn struct {
	pandasColumn
	chunks []arrow.Array
}

func openFeather(in *input, _ Source) (_ *Grid, err error) {
	defer in.survive("Feather", &err)
	var magic [4]byte
	_, _ = in.ReadAt(magic[:], 0) // A short file fails below.
	if string(magic[:]) == "FEA1" {
		return nil, fmt.Errorf("%s is of Feather's version 1; save it again with pandas' to_feather or R's arrow::write_feather", in.name)
	}
	if err := checkArrowFooter(in); err != nil {
		return nil, in.damaged("Feather", err)
	}
	reader, err := ipc.NewFileReader(io.NewSectionReader(in, 0, in.size), ipc.WithAllocator(&boundedAllocator{in: in}))
	if err != nil {
		return nil, in.damaged("Feather", err)
	}
	f := &featherTable{in: in, starts: []int{0}, clocks: map[string]func(time.Time) string{}}
	chunks, err := f.readBatches(reader)
	if err != nil {
		return nil, in.damaged("Feather", err)
	}
	t := &typed{rows: f.starts[len(f.starts)-1], cell: f.cell, fill: f.fill}
	var names []string
	for _, field := range reader.Schema().Fields() {
		names = append(names, field.Name)
	}
	description, _ := reader.Schema().Metadata().GetValue("pandas")
	order, err := leadWithIndex(names, description, t.rows)
	if err != nil {
		return nil, in.damaged("Feather", err)
	}
	for _, c := range order {
		column := featherColumn{pandasColumn: c}
		if c.place != rangeColumn {
			column.chunks = chunks[c.place]
		}
		f.columns = append(f.columns, column)
		t.names = append(t.names, c.name)
	}
	t.columns = len(t.names)
	return t.grid(in.name)
}

// readBatches returns the chunks of each column.
func (f *featherTable) readBatches(reader *ipc.FileReader) ([][]arrow.Array, error) {
	chunks := make([][]arrow.Array, reader.Schema().NumFields())
	rows := 0
	for k := range reader.NumRecords() {
		batch, err := reader.RecordBatchAt(k)
		if err != nil {
			return nil, err
		}
		if batch.NumRows() == 0 {
			continue
		}
		held := 0
		for j, chunk := range batch.Columns() {
			chunks[j] = append(chunks[j], chunk)
			for _, buffer := range chunk.Data().Buffers() {
				if buffer != nil {
					held += buffer.Len()
				}
			}
		}
		if batch.NumRows() < 0 || batch.NumRows() > 8*int64(held) { // A row takes a bit at least.
			return nil, errors.New("it claims more rows than it holds")
		}
		rows += int(batch.NumRows())
		f.starts = append(f.starts, rows)
	}
	return chunks, nil
}

// boundedAllocator stops the library from unpacking beyond the limits. It can say so only by a panic.
type boundedAllocator struct {
	memory.GoAllocator
	in    *input
	total float64
}

func (a *boundedAllocator) Allocate(size int) []byte {
	a.claim(size)
	return a.GoAllocator.Allocate(size)
}

func (a *boundedAllocator) Reallocate(size int, b []byte) []byte {
	a.claim(size - len(b))
	return a.GoAllocator.Reallocate(size, b)
}

func (a *boundedAllocator) claim(size int) {
	a.total += float64(size)
	if err := checkDeflated(a.total, float64(a.in.size)); err != nil {
		a.in.failure = fmt.Errorf("%s: %w", a.in.name, err)
	} else if err := checkRoom(a.in.name, a.total); err != nil {
		a.in.failure = err
	}
	if a.in.failure != nil {
		panic(a.in.failure)
	}
}

func (f *featherTable) cell(i, j int) (_ []byte, err error) {
	defer f.in.survive("Feather", &err)
	c := f.columns[j]
	if c.place == rangeColumn {
		return strconv.AppendInt(nil, c.start+int64(i)*c.step, 10), nil
	}
	batch, _ := slices.BinarySearch(f.starts, i+1)
	return f.text(c.chunks[batch-1], i-f.starts[batch-1]), nil
}

func (f *featherTable) text(chunk arrow.Array, i int) []byte {
	if chunk.DataType().ID() == arrow.NULL || chunk.IsNull(i) {
		return nil
	}
	switch a := chunk.(type) {
	case *arrays.Dictionary:
		return f.text(a.Dictionary(), a.GetValueIndex(i))
	case *arrays.Float64:
		return FormatNumber(a.Value(i))
	case *arrays.Float32:
		return FormatNumber(float64(a.Value(i)))
	case *arrays.Float16:
		return FormatNumber(float64(a.Value(i).Float32()))
	case *arrays.Boolean:
		if a.Value(i) {
			return []byte("1")
		}
		return []byte("0")
	case *arrays.Binary:
		return trimmed(a.ValueString(i))
	case *arrays.LargeBinary:
		return trimmed(a.ValueString(i))
	case *arrays.Timestamp:
		kind := a.DataType().(*arrow.TimestampType)
		if f.clocks[kind.TimeZone] == nil {
			f.clocks[kind.TimeZone] = clockIn(kind.TimeZone)
		}
		return []byte(f.clocks[kind.TimeZone](a.Value(i).ToTime(kind.Unit)))
	}
	if _, nested := chunk.DataType().(arrow.NestedType); nested {
		return []byte("[a list]")
	}
	return trimmed(chunk.ValueStr(i))
}

// fill takes a few rows of all columns at a time, so that their part of the matrix stays in the processor's cache.
func (f *featherTable) fill(g *Grid, l *Layout, values []float64) (err error) {
	defer f.in.survive("Feather", &err)
	const step = 256
	width := len(l.Used)
	for batch, start := range f.starts[:len(f.starts)-1] {
		for from := start; from < f.starts[batch+1]; from += step {
			if err := f.in.ctx.Err(); err != nil {
				return err
			}
			to := min(from+step, f.starts[batch+1])
			for k, j := range l.Used {
				chunks := f.columns[j].chunks
				if chunks != nil && copyNumbers(values[from*width+k:], width, chunks[batch], from-start, to-start) {
					continue
				}
				for i := from; i < to; i++ {
					if values[i*width+k], err = g.typed.measure(g, l, i, j); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

// copyNumbers writes some of a chunk's values a stride apart. It reports false if they must go through text.
func copyNumbers(dst []float64, stride int, chunk arrow.Array, from, to int) bool {
	switch a := chunk.(type) {
	case *arrays.Float64:
		spread(dst, stride, a.Values()[from:to])
	case *arrays.Float32:
		spread(dst, stride, a.Values()[from:to])
	case *arrays.Int64:
		spread(dst, stride, a.Values()[from:to])
	case *arrays.Int32:
		spread(dst, stride, a.Values()[from:to])
	case *arrays.Int16:
		spread(dst, stride, a.Values()[from:to])
	case *arrays.Int8:
		spread(dst, stride, a.Values()[from:to])
	case *arrays.Uint32:
		spread(dst, stride, a.Values()[from:to])
	case *arrays.Uint16:
		spread(dst, stride, a.Values()[from:to])
	case *arrays.Uint8:
		spread(dst, stride, a.Values()[from:to])
	default:
		return false
	}
	if chunk.NullN() > 0 {
		for i := from; i < to; i++ {
			if chunk.IsNull(i) {
				dst[(i-from)*stride] = math.NaN()
			}
		}
	}
	return true
}

func spread[T arrow.IntType | arrow.UintType | float32 | float64](dst []float64, stride int, values []T) {
	for i, value := range values {
		dst[i*stride] = float64(value)
	}
}
