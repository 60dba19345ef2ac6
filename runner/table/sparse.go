package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/internal/heap"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
)

// sparseBlock is a sparse file's matrix. It is turned only when its orientation is final, since that takes a copy.
type sparseBlock struct {
	stored *matrix.Sparse
	// flipped says that the stored rows are the block's columns.
	flipped bool
}

func (s *sparseBlock) dims() (rows, columns int) {
	rows, columns = s.stored.Dims()
	if s.flipped {
		return columns, rows
	}
	return rows, columns
}

func (s *sparseBlock) transpose() { s.flipped = !s.flipped }

func (s *sparseBlock) matrix() *matrix.Sparse {
	if s.flipped {
		s.stored, s.flipped = s.stored.Transposed(), false
	}
	return s.stored
}

func (s *sparseBlock) cell(i, j int) ([]byte, error) { return FormatNumber(s.matrix().At(i, j)), nil }

func (s *sparseBlock) fill(used []int, values []float64) error {
	for i, row := range matrix.Columns(s.matrix(), used).(*matrix.Sparse).Rows() {
		row.Expand(values[i*len(used):][:len(used)])
	}
	return nil
}

// checkSparse refuses a sparse shape before anything is made for its rows, columns and cells.
func checkSparse(file string, rows, columns int, cells float64) error {
	// Empty rows and columns cost a file nothing to claim.
	const free, perCell, cellSize = 1 << 20, 16, 12
	if longest := max(rows, columns); longest > math.MaxInt32 || float64(longest) > free+perCell*cells {
		return fmt.Errorf("%s claims %d rows and %d columns, but holds only %.0f values; save it without its empty rows and columns", file, rows, columns, cells)
	}
	if cellSize*cells > float64(MemoryLimit()) {
		return fmt.Errorf("%s: its %.0f values need more memory than this machine or job has; save fewer, or run with more memory", file, cells)
	}
	return nil
}

// compressedBlock checks the parts of a matrix that is compressed by rows or, if flipped, by columns.
func compressedBlock(major, minor int, starts []int, indices []int32, values []float64, flipped bool) (*sparseBlock, error) {
	if len(starts) != major+1 || starts[0] != 0 || !slices.IsSorted(starts) || starts[major] > min(len(indices), len(values)) {
		return nil, errors.New("its pointers do not match its shape and its values")
	}
	if err := checkIndices(indices[:starts[major]], minor); err != nil {
		return nil, err
	}
	return &sparseBlock{matrix.FromCompressed(minor, starts, indices, values), flipped}, nil
}

// tripletBlock builds the orientation that the source will ask for, which spares a copy.
func tripletBlock(rows, columns int, rowOf, columnOf []int32, values []float64, transpose bool) *sparseBlock {
	if transpose {
		return &sparseBlock{matrix.FromTriplets(columns, rows, columnOf, rowOf, values), true}
	}
	return &sparseBlock{stored: matrix.FromTriplets(rows, columns, rowOf, columnOf, values)}
}

var errIndex = errors.New("an index lies outside its shape")

func checkIndices(indices []int32, length int) error {
	for _, index := range indices {
		if index < 0 || int(index) >= length {
			return errIndex
		}
	}
	return nil
}

// decodeAll reads so many numbers from a stream.
func decodeAll[T int | int32 | float64](r io.Reader, e element, count int) ([]T, error) {
	const piece = 1 << 14
	all := heap.Make[T](count)
	raw := make([]byte, min(count, piece)*e.width)
	decoded := make([]float64, min(count, piece))
	for part := range slices.Chunk(all, piece) {
		if _, err := io.ReadFull(r, raw[:len(part)*e.width]); err != nil {
			return nil, err
		}
		e.toLittleEndian(raw)
		if values, ok := any(part).([]float64); ok {
			e.decode(values, raw)
			continue
		}
		if indices, ok := any(part).([]int32); ok && e.kind == 'i' && e.width == 4 {
			for k := range indices {
				indices[k] = int32(binary.LittleEndian.Uint32(raw[4*k:]))
			}
			continue
		}
		e.decode(decoded[:len(part)], raw)
		for k, value := range decoded[:len(part)] {
			part[k] = T(value)
			if float64(part[k]) != value {
				return nil, errIndex
			}
		}
	}
	return all, nil
}

// collectSparse keeps the view sparse, unless it has gaps.
func (t *typed) collectSparse(g *Grid, l *Layout, rows []int, table *Table) (err error) {
	x := matrix.Rows(t.sparse, rows).(*matrix.Sparse)
	used := t.inBlock(l.Used)
	if _, width := x.Dims(); !slices.Equal(used, lists.Range(width)) {
		x = matrix.Columns(x, used).(*matrix.Sparse)
	}
	table.Sparse = x
	if g.notation.gaps.mayMark(x) {
		return table.MakeDense()
	}
	return nil
}

// mayMark reports whether a sparse matrix has a value that is not finite, or that stands for a gap.
func (m gapMarks) mayMark(x *matrix.Sparse) bool {
	_, width := x.Dims()
	for _, row := range x.Rows() {
		if len(row.Values) < width && m.hasNumber(0) {
			return true
		}
		for _, value := range row.Values {
			if !(math.Abs(value) <= math.MaxFloat64) || m.hasNumber(value) {
				return true
			}
		}
	}
	return false
}

// MakeDense moves a sparse view's numbers into Values, if there is memory for them.
func (t *Table) MakeDense() error {
	if t.Sparse == nil {
		return nil
	}
	if err := checkMemory(t.File, t.Len(), len(t.Names), numberSize); err != nil {
		return fmt.Errorf("%w; a view with gaps cannot stay sparse", err)
	}
	t.Values, t.Sparse = matrix.Dense(t.Sparse).RawMatrix().Data, nil
	return nil
}

// numbers returns a view's matrix, which shares its values.
func (t *Table) numbers() matrix.Matrix {
	if t.Sparse != nil {
		return t.Sparse
	}
	return mat.NewDense(t.Len(), len(t.Names), t.Values)
}

func (t *Table) setNumbers(x matrix.Matrix) {
	t.Values = nil
	t.Sparse, _ = x.(*matrix.Sparse)
	if t.Sparse == nil {
		t.Values = matrix.Dense(x).RawMatrix().Data
	}
}
