package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ccaflow/ccaflow/internal/heap"
)

// market reads a Matrix Market file: a banner, comments, a line of sizes, and a line for each entry.
type market struct {
	in   *input
	text *bufio.Reader
	line int
	// coordinate says that entries give their places, and pattern that they give nothing else.
	coordinate, pattern bool
	// mirror is the factor of an entry's image across the diagonal, or 0 if the matrix has no symmetry.
	mirror                 float64
	rows, columns, entries int
}

func openMarket(in *input, source Source) (*Grid, error) {
	array, err := readMarket(in, source.Transpose)
	if err != nil {
		return nil, err
	}
	return array.grid(in, source)
}

// readMarket is told whether the matrix will be transposed, but leaves that to its caller.
func readMarket(in *input, transpose bool) (*labelled, error) {
	text, err := in.unpacked()
	if err != nil {
		return nil, err
	}
	ahead, stop := readAhead(text)
	defer stop()
	m := &market{in: in, text: bufio.NewReaderSize(ahead, 2*aheadSize)}
	if err := m.readHeading(); err != nil {
		return nil, err
	}
	array := &labelled{shape: []int{m.rows, m.columns}}
	if m.coordinate {
		array.block, err = m.readEntries(transpose)
	} else {
		array.block, err = m.readArray()
	}
	if err != nil {
		return nil, err
	}
	if _, err := m.next(); err == nil {
		return nil, m.errorf("there are more entries than the %d that the file declares", m.entries)
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return array, nil
}

const aheadSize = 256 << 10

// readAhead unpacks the next piece of a text while the last is parsed. After stop, r is no longer in use.
func readAhead(r io.Reader) (ahead io.Reader, stop func()) {
	out, in := io.Pipe()
	var group sync.WaitGroup
	group.Go(func() {
		pieces := bufio.NewWriterSize(in, aheadSize)
		_, err := pieces.ReadFrom(r)
		_ = in.CloseWithError(cmp.Or(err, pieces.Flush())) // Closing a pipe cannot fail.
	})
	return out, func() {
		_ = out.Close()
		group.Wait()
	}
}

func (m *market) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: line %d: %s", m.in.name, m.line, fmt.Sprintf(format, args...))
}

// next returns a line that is neither blank nor a comment, or io.EOF.
func (m *market) next() ([]byte, error) {
	for {
		line, err := m.text.ReadSlice('\n')
		m.line++
		if errors.Is(err, bufio.ErrBufferFull) {
			return nil, m.errorf("it is too long for a Matrix Market file")
		} else if err != nil && (!errors.Is(err, io.EOF) || len(line) == 0) {
			return nil, err
		}
		line = bytes.TrimSpace(line)
		if len(line) > 0 && (line[0] != '%' || m.line == 1) {
			return line, nil
		}
	}
}

func (m *market) readHeading() error {
	line, err := m.next()
	banner := strings.Fields(strings.ToLower(strings.TrimPrefix(string(line), "\ufeff")))
	if err != nil || len(banner) != 5 || banner[0] != "%%matrixmarket" || banner[1] != "matrix" {
		return m.in.damaged("Matrix Market", errors.New("it does not start with %%MatrixMarket matrix"))
	}
	m.coordinate = banner[2] == "coordinate"
	m.pattern = banner[3] == "pattern"
	var known bool
	m.mirror, known = map[string]float64{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[banner[4]]
	isReal := slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, banner[3])
	if !known || !isReal || !m.coordinate && (banner[2] != "array" || m.pattern) {
		return m.errorf("cannot read a matrix that is %.60q; save one of real numbers", strings.Join(banner[2:], " "))
	}
	if line, err = m.next(); err != nil {
		return m.in.damaged("Matrix Market", errors.New("it has no line of sizes"))
	}
	m.rows, line = cutCount(line)
	m.columns, line = cutCount(line)
	if m.coordinate {
		m.entries, line = cutCount(line)
	}
	if min(m.rows, m.columns, m.entries) < 0 || len(line) > 0 || m.mirror != 0 && m.rows != m.columns {
		return m.errorf("these are not the sizes of a %s %s matrix", banner[4], banner[2])
	}
	claimed := float64(m.entries)
	if !m.coordinate {
		claimed = float64(m.rows) * float64(m.columns)
		if m.mirror != 0 {
			claimed = (claimed + m.mirror*float64(m.rows)) / 2
		}
	}
	// An entry takes two bytes at least.
	if checkDeflated(2*claimed, float64(m.in.size)) != nil {
		return m.errorf("it declares %.0f entries, which is more than the file can hold", claimed)
	}
	m.entries = int(claimed)
	return nil
}

// cutCount cuts a whole number, and the spaces after it, from a line. It gives -1 if there is none.
func cutCount(line []byte) (count int, rest []byte) {
	const longest = 15
	i := 0
	for ; i < len(line) && line[i]-'0' < 10; i++ {
		count = count*10 + int(line[i]-'0')
	}
	if i == 0 || i > longest || i < len(line) && line[i] > ' ' {
		return -1, nil
	}
	for i < len(line) && line[i] <= ' ' {
		i++
	}
	return count, line[i:]
}

func (m *market) entry(read int) ([]byte, error) {
	line, err := m.next()
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s ends after %d of the %d entries that it declares; copy or save it again", m.in.name, read, m.entries)
	}
	return line, err
}

func (m *market) value(cell []byte) (float64, error) {
	if m.pattern && len(cell) == 0 {
		return 1, nil
	}
	if count, rest := cutCount(cell); count >= 0 && len(rest) == 0 {
		return float64(count), nil
	}
	if value, ok := parseDecimal(cell, '.'); ok {
		return value, nil
	}
	if len(cell) > 0 && IsMissing(cell) {
		return math.NaN(), nil
	}
	value, err := strconv.ParseFloat(string(cell), 64) // Infinity is refused later, by its feature's name.
	if err != nil {
		return 0, m.errorf("%s is not a number", quote(cell))
	}
	return value, nil
}

func (m *market) readEntries(transpose bool) (block, error) {
	room := m.entries * (1 + int(math.Abs(m.mirror)))
	if err := checkSparse(m.in.name, m.rows, m.columns, float64(room)); err != nil {
		return nil, err
	}
	cells := &triplets{heap.Make[int32](room)[:0], heap.Make[int32](room)[:0], heap.Make[float64](room)[:0]}
	for read := 0; read < m.entries; read++ {
		if m.mirror == 0 {
			read += m.readCounts(cells, m.entries-read)
			if read == m.entries {
				break
			}
		}
		line, err := m.entry(read)
		if err != nil {
			return nil, err
		}
		i, rest := cutCount(line)
		j, rest := cutCount(rest)
		if i < 1 || i > m.rows || j < 1 || j > m.columns {
			return nil, m.errorf("%s does not start with a row from 1 to %d and a column from 1 to %d", quote(line), m.rows, m.columns)
		}
		value, err := m.value(rest)
		if err != nil {
			return nil, err
		}
		cells.add(i, j, value)
		if m.mirror != 0 && i != j {
			cells.add(j, i, m.mirror*value)
		}
	}
	return tripletBlock(m.rows, m.columns, cells.rowOf, cells.columnOf, cells.values, transpose), nil
}

type triplets struct {
	rowOf, columnOf []int32
	values          []float64
}

// add takes a row and a column that count from 1.
func (t *triplets) add(i, j int, value float64) {
	t.rowOf = append(t.rowOf, int32(i-1))
	t.columnOf = append(t.columnOf, int32(j-1))
	t.values = append(t.values, value)
}

// readCounts takes up to so many of the commonest lines, three short whole numbers, straight from the buffer. It returns how many it took.
func (m *market) readCounts(cells *triplets, most int) (read int) {
	buffer, _ := m.text.Peek(m.text.Buffered()) // These bytes are there.
	at := 0
	for ; read < most && at+24 <= len(buffer); read++ {
		i, a := leadingDigits(buffer[at:], ' ')
		j, b := leadingDigits(buffer[at+a:], ' ')
		value, c := leadingDigits(buffer[at+a+b:], '\n')
		if a == 0 || b == 0 || c == 0 || i < 1 || i > m.rows || j < 1 || j > m.columns {
			break
		}
		cells.add(i, j, float64(value))
		at += a + b + c
	}
	_, _ = m.text.Discard(at)
	m.line += read
	return read
}

// readArray reads values column by column. With a symmetry, only those of the lower triangle are there.
func (m *market) readArray() (block, error) {
	if m.rows == 0 || m.columns == 0 {
		return &heldBlock{rows: m.rows, columns: m.columns}, nil
	}
	if err := checkMemory(m.in.name, m.rows, m.columns, 2*numberSize); err != nil {
		return nil, err
	}
	values := make([]float64, 0, m.entries)
	for read := range m.entries {
		line, err := m.entry(read)
		if err != nil {
			return nil, err
		}
		value, err := m.value(line)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	if m.mirror != 0 {
		values = m.reflect(values)
	}
	return &heldBlock{values: values, rows: m.rows, columns: m.columns, byColumn: true}, nil
}

func (m *market) reflect(lower []float64) []float64 {
	values := make([]float64, m.rows*m.rows)
	for j := range m.rows {
		for i := j; i < m.rows; i++ {
			if i > j || m.mirror > 0 { // A skew-symmetric diagonal is 0, and is left out.
				values[j*m.rows+i], values[i*m.rows+j] = lower[0], m.mirror*lower[0]
				lower = lower[1:]
			}
		}
	}
	return values
}
