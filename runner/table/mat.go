package table

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"
)

// A MAT file of version 5 is a header and a series of tagged elements; see MathWorks' "MAT-File Format".
const (
	matHeaderSize = 128
	matVersion5   = 0x0100
	matVersion73  = 0x0200

	// Types of elements.
	matMatrix     = 14
	matCompressed = 15

	// Classes of arrays. Those of numbers run from double to uint64.
	matCell   = 1
	matStruct = 2
	matChar   = 4
	matSparse = 5
	matDouble = 6
	matUint64 = 15
	matOpaque = 17

	// Flags beside the class.
	matLogical = 0x200
	matComplex = 0x800

	// matDeepest bounds the nesting of structs.
	matDeepest = 8
)

// matElements has the types of numbers, and those of text in UTF-8, UTF-16 and UTF-32.
var matElements = map[uint32]element{
	1: {kind: 'i', width: 1}, 2: {kind: 'u', width: 1}, 3: {kind: 'i', width: 2}, 4: {kind: 'u', width: 2},
	5: {kind: 'i', width: 4}, 6: {kind: 'u', width: 4}, 7: {kind: 'f', width: 4}, 9: {kind: 'f', width: 8},
	12: {kind: 'i', width: 8}, 13: {kind: 'u', width: 8},
	16: {kind: 'u', width: 1}, 17: {kind: 'u', width: 2}, 18: {kind: 'u', width: 4},
}

type matFile struct {
	in        *input
	bigEndian bool
	// unpacked counts the bytes that have been inflated.
	unpacked float64
}

// matArray is an array whose heading has been read.
type matArray struct {
	name  string
	flags uint32
	shape []int
	// content returns the elements after the heading.
	content func() (*io.SectionReader, error)
}

func (a *matArray) class() uint32 { return a.flags & 0xff }

func openMAT(in *input, source Source) (_ *Grid, err error) {
	defer in.survive("MAT", &err)
	var header [matHeaderSize]byte
	_, _ = in.ReadAt(header[:], 0) // A short file has no mark.
	mark := string(header[126:])
	m := &matFile{in: in, bigEndian: mark == "MI"}
	switch version := byteOrder(m.bigEndian).Uint16(header[124:]); {
	case mark != "IM" && mark != "MI", version != matVersion5 && version != matVersion73:
		return nil, fmt.Errorf("%s is no MAT file of version 5; save it in MATLAB or Octave with -v7 or, if it is text, rename it to .txt", in.name)
	case version == matVersion73:
		return nil, fmt.Errorf("%s is a MAT file of version 7.3, which is HDF5; save it with -v7, or %s", in.name, inPython(`h5py.File(%q)["X"][()].T`, in.name))
	}
	b := bundle{in: in}
	for rest := io.NewSectionReader(in, matHeaderSize, in.size-matHeaderSize); rest.Size() > 0; {
		a, err := m.nextArray(&rest, true)
		if err == nil && a.name != "" { // MATLAB keeps the insides of its objects in an array without a name.
			b.variables, err = m.appendVariables(b.variables, a, 0)
		}
		if err != nil {
			return nil, m.explain(err)
		}
	}
	return b.grid(source)
}

func (m *matFile) explain(err error) error {
	if err == nil {
		return nil
	}
	return m.in.damaged("MAT", err)
}

// next cuts an element from the front of rest.
func (m *matFile) next(rest **io.SectionReader) (kind uint32, data *io.SectionReader, err error) {
	r := *rest
	var tag [8]byte
	if _, err := r.ReadAt(tag[:], 0); err != nil {
		return 0, nil, err
	}
	order := byteOrder(m.bigEndian)
	kind = order.Uint32(tag[:])
	start, size := int64(8), int64(order.Uint32(tag[4:]))
	if kind>>16 != 0 { // Up to four bytes share the tag.
		kind, start, size = kind&0xffff, 4, int64(kind>>16)
	}
	end := start + size
	if end > r.Size() {
		return 0, nil, errors.New("an element claims more bytes than there are")
	}
	if kind != matCompressed {
		end = min(r.Size(), (end+7)&^7)
	}
	outer, offset, _ := r.Outer() // Sections of sections would nest as deep as the file is long.
	*rest = io.NewSectionReader(outer, offset+end, r.Size()-end)
	return kind, io.NewSectionReader(outer, offset+start, size), nil
}

// matNumbers reads the next element's values.
func matNumbers[T int | int32 | float64](m *matFile, rest **io.SectionReader) ([]T, error) {
	e, data, err := m.nextValues(rest)
	if err != nil {
		return nil, err
	}
	count := int(data.Size()) / e.width
	if 8*float64(count) > float64(MemoryLimit()) {
		return nil, errSize
	}
	return decodeAll[T](data, e, count)
}

func (m *matFile) nextValues(rest **io.SectionReader) (element, *io.SectionReader, error) {
	kind, data, err := m.next(rest)
	if err != nil {
		return element{}, nil, err
	}
	e, known := matElements[kind]
	if !known {
		return e, nil, fmt.Errorf("it has values of the unknown type %d", kind)
	}
	e.bigEndian = m.bigEndian
	return e, data, nil
}

func (m *matFile) nextBytes(rest **io.SectionReader) (element, []byte, error) {
	e, data, err := m.nextValues(rest)
	if err != nil {
		return e, nil, err
	}
	raw := make([]byte, data.Size())
	_, err = io.ReadFull(data, raw)
	return e, raw, err
}

// nextArray reads an array's heading. Of a compressed one, it inflates only enough for that.
func (m *matFile) nextArray(rest **io.SectionReader, topLevel bool) (*matArray, error) {
	const headingSize = 1024
	kind, data, err := m.next(rest)
	switch {
	case err != nil:
		return nil, err
	case kind == matMatrix:
		return m.readHeading(data)
	case kind != matCompressed || !topLevel:
		return nil, fmt.Errorf("it has an element of type %d in place of an array", kind)
	}
	head, err := m.inflate(data, headingSize)
	if err != nil {
		return nil, err
	}
	a, err := m.readHeading(head)
	if err != nil {
		return nil, err
	}
	start, _ := a.content() // It is in memory.
	skipped := head.Size() - start.Size()
	a.content = func() (*io.SectionReader, error) {
		whole, err := m.inflate(data, 1<<32)
		if err != nil {
			return nil, err
		}
		outer, _, size := whole.Outer()
		return io.NewSectionReader(outer, skipped, size-skipped), nil
	}
	return a, nil
}

// inflate returns up to so many bytes of the array in a compressed element.
func (m *matFile) inflate(packed *io.SectionReader, most int64) (*io.SectionReader, error) {
	r, err := zlib.NewReader(bufio.NewReader(io.NewSectionReader(packed, 0, packed.Size())))
	if err != nil {
		return nil, err
	}
	var tag struct{ Kind, Size uint32 }
	if err := binary.Read(r, byteOrder(m.bigEndian), &tag); err != nil {
		return nil, err
	}
	if tag.Kind != matMatrix {
		return nil, errors.New("a compressed element holds no array")
	}
	size := min(most, int64(tag.Size))
	m.unpacked += float64(size)
	if err := checkDeflated(m.unpacked, float64(m.in.size)); err != nil {
		m.in.failure = fmt.Errorf("%s: %w", m.in.name, err)
	} else {
		m.in.failure = checkRoom(m.in.name, m.unpacked)
	}
	if m.in.failure != nil {
		return nil, m.in.failure
	}
	raw := make([]byte, size)
	if _, err := io.ReadFull(r, raw); err != nil {
		return nil, err
	}
	if size < most { // Reading on verifies the checksum.
		if _, err := io.CopyN(io.Discard, r, 8); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return sectionOf(raw), nil
}

func (m *matFile) readHeading(data *io.SectionReader) (*matArray, error) {
	a := &matArray{content: func() (*io.SectionReader, error) { return data, nil }}
	if data.Size() == 0 { // An empty field or cell.
		return a, nil
	}
	flags, err := matNumbers[int](m, &data)
	if err != nil || len(flags) == 0 {
		return nil, errors.New("an array has no flags")
	}
	a.flags = uint32(flags[0])
	if a.class() != matOpaque {
		a.shape, err = matNumbers[int](m, &data)
		if err != nil || len(a.shape) < 2 || len(a.shape) > 32 || slices.Min(a.shape) < 0 {
			return nil, errors.New("an array has no shape")
		}
	}
	_, name, err := m.nextBytes(&data)
	a.name = string(bytes.ToValidUTF8(name, nil))
	return a, err
}
