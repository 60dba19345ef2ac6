package table

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/x448/float16"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// element is the type of the numbers in a binary file.
type element struct {
	// kind is f for floats, i for signed integers, and anything else for unsigned ones.
	kind      byte
	width     int
	bigEndian bool
}

// array is a dense block of binary numbers. Its values are decoded here, a block at a time, since
// npyio would hold a second copy in the file's type and order.
type array struct {
	element
	in *input
	// format names the kind of file, for messages.
	format        string
	data          *io.SectionReader
	rows, columns int
	byColumn      bool
	// window holds the bytes around the last cell that was read as text.
	window   []byte
	windowAt int64
}

// newArray gives data the length of the first axis as its rows, and all further axes as its columns.
func newArray(in *input, format string, e element, data *io.SectionReader, shape []int, byColumn bool) (*array, error) {
	if cellsIn(shape)*float64(e.width) != float64(data.Size()) {
		return nil, in.damaged(format, errSize)
	}
	shape = slices.Concat(shape, []int{1})
	return &array{element: e, in: in, format: format, data: data, rows: shape[0], columns: int(cellsIn(shape[1:])), byColumn: byColumn}, nil
}

var errSize = errors.New("its size does not match its shape")

// cellsIn returns a float, since a damaged file's shape overflows integers.
func cellsIn(shape []int) float64 {
	cells := 1.0
	for _, length := range shape {
		cells *= float64(length)
	}
	return cells
}

func (a *array) dims() (rows, columns int) { return a.rows, a.columns }

func (a *array) transpose() { a.rows, a.columns, a.byColumn = a.columns, a.rows, !a.byColumn }

// toLittleEndian reorders raw values in place.
func (e element) toLittleEndian(raw []byte) {
	if e.bigEndian {
		for value := range slices.Chunk(raw, e.width) {
			slices.Reverse(value)
		}
	}
}

// bits returns the first value of raw, with its sign extended if it is a signed integer.
func (e element) bits(raw []byte) uint64 {
	var bits uint64
	for k, b := range raw[:e.width] {
		bits |= uint64(b) << (8 * k)
	}
	if spare := 64 - 8*e.width; e.kind == 'i' {
		return uint64(int64(bits<<spare) >> spare)
	}
	return bits
}

func (e element) decode(values []float64, raw []byte) {
	switch {
	case e.kind == 'f' && e.width == 8:
		for k := range values {
			values[k] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*k:]))
		}
	case e.kind == 'f' && e.width == 4:
		for k := range values {
			values[k] = float64(math.Float32frombits(binary.LittleEndian.Uint32(raw[4*k:])))
		}
	case e.kind == 'f':
		for k := range values {
			values[k] = float64(float16.Frombits(binary.LittleEndian.Uint16(raw[2*k:])).Float32())
		}
	case e.kind == 'i' && e.width == 4:
		for k := range values {
			values[k] = float64(int32(binary.LittleEndian.Uint32(raw[4*k:])))
		}
	case e.kind == 'i' && e.width == 8:
		for k := range values {
			values[k] = float64(int64(binary.LittleEndian.Uint64(raw[8*k:])))
		}
	case e.kind == 'i':
		for k := range values {
			values[k] = float64(int64(e.bits(raw[e.width*k:])))
		}
	default:
		for k := range values {
			values[k] = float64(e.bits(raw[e.width*k:]))
		}
	}
}

func (a *array) read(raw []byte, at int64) error {
	if _, err := a.data.ReadAt(raw, at); err != nil {
		return a.in.damaged(a.format, err)
	}
	a.toLittleEndian(raw)
	return nil
}

// readInPlace reads all values a piece at a time, so that an interruption is heard.
func (a *array) readInPlace(raw []byte) error {
	const piece = 4 << 20
	for at := 0; at < len(raw); at += piece {
		if err := a.read(raw[at:min(len(raw), at+piece)], int64(at)); err != nil {
			return err
		}
	}
	return nil
}

func (a *array) cell(i, j int) ([]byte, error) {
	index := i*a.columns + j
	if a.byColumn {
		index = j*a.rows + i
	}
	at := int64(index * a.width)
	if at < a.windowAt || at >= a.windowAt+int64(len(a.window)) {
		size := int(min(1024, a.data.Size()-at))
		a.window, a.windowAt = slices.Grow(a.window[:0], size)[:size], at
		if err := a.read(a.window, at); err != nil {
			return nil, err
		}
	}
	switch raw := a.window[at-a.windowAt:]; a.kind {
	case 'f':
		var value [1]float64
		a.decode(value[:], raw)
		return FormatNumber(value[0]), nil
	case 'i':
		return strconv.AppendInt(nil, int64(a.bits(raw)), 10), nil
	default:
		return strconv.AppendUint(nil, a.bits(raw), 10), nil
	}
}

// fill reads the file in blocks of whole runs, which are its rows or its columns.
func (a *array) fill(used []int, values []float64) error {
	runs, length, width := a.rows, a.columns, len(used)
	step := max(1, 1<<15/length)
	place := slices.Repeat([]int{-1}, a.columns)
	for k, j := range used {
		place[j] = k
	}
	if a.byColumn {
		runs, length = length, runs
		step = max(1, 1<<15/length, min(8, runs/16)) // Eight columns fill a cache line of the matrix.
	}
	whole := !a.byColumn && width == a.columns && slices.IsSorted(used)
	if whole && a.kind == 'f' && a.width == 8 {
		return a.readInPlace(numeric.Bytes(values))
	}
	raw, block := make([]byte, step*length*a.width), make([]float64, step*length)
	for first := 0; first < runs; first += step {
		n := min(step, runs-first)
		if err := a.read(raw[:n*length*a.width], int64(first*length*a.width)); err != nil {
			return err
		}
		if whole {
			a.decode(values[first*length:][:n*length], raw)
			continue
		}
		a.decode(block[:n*length], raw)
		if a.byColumn {
			for i := range a.rows {
				for run, k := range place[first:][:n] {
					if k >= 0 {
						values[i*width+k] = block[run*length+i]
					}
				}
			}
			continue
		}
		for run := range n {
			for k, j := range used {
				values[(first+run)*width+k] = block[run*length+j]
			}
		}
	}
	return nil
}
