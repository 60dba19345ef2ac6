package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
)

// member is one of the .npy files in an .npz archive.
type member struct {
	*arrayHeader
	in   *input
	file *zip.File
	// start is the length of the header, and size that of the values.
	start, size int64
}

func openNPZ(in *input, source Source) (_ *Grid, err error) {
	defer in.survive("npz", &err)
	archive, err := zip.NewReader(in, in.size)
	if err != nil {
		return nil, in.damaged("npz", err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader) // It is faster than the standard library's.
	members := map[string]*member{}
	b := bundle{in: in}
	size := 0.0
	for _, file := range archive.File {
		name, isArray := strings.CutSuffix(file.Name, ".npy")
		if !isArray {
			continue
		}
		size += float64(file.UncompressedSize64)
		if err := checkDeflated(size, float64(in.size)); err != nil {
			return nil, fmt.Errorf("%s: %w", in.name, err)
		}
		if members[name], err = openMember(in, file); err != nil {
			return nil, in.damaged("npz", fmt.Errorf("%s: %w", file.Name, err))
		}
		b.variables = append(b.variables, members[name].variable(name))
	}
	if members["format"] != nil && members["shape"] != nil && members["data"] != nil {
		parts := strings.Fields("format shape data indices indptr row col coords offsets _is_array")
		b.variables = slices.DeleteFunc(b.variables, func(v variable) bool { return slices.Contains(parts, v.name) })
		sparse, err := sparseVariable(in, members, source.Transpose)
		if err != nil {
			return nil, err
		}
		b.variables = append(b.variables, sparse)
	}
	return b.grid(source)
}

func openMember(in *input, file *zip.File) (*member, error) {
	r, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	rest := &io.LimitedReader{R: r, N: int64(file.UncompressedSize64)}
	header, err := readArrayHeader(rest)
	if err != nil {
		return nil, err
	}
	if file.CompressedSize64 > uint64(in.size) || file.Method == zip.Store && file.CompressedSize64 != file.UncompressedSize64 {
		return nil, errSize
	}
	return &member{header, in, file, int64(file.UncompressedSize64) - rest.N, rest.N}, nil
}

var textType = regexp.MustCompile(`^([<>|=]?)([US])(\d{1,6})$`)

func (m *member) variable(name string) variable {
	v := variable{name: name, shape: m.shape}
	switch {
	case numericType.MatchString(m.dtype):
		v.numbers = m.numbers
	case textType.MatchString(m.dtype):
		v.texts = m.texts
	default:
		v.advice = fmt.Sprintf("it has the type %.60s, so save array.astype(float) or, for names, numpy.array(names, dtype=str)", m.dtype)
	}
	return v
}

// stream passes the values to use, and then has the archive verify its checksum.
func (m *member) stream(use func(io.Reader) error) error {
	r, err := m.file.Open()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	if _, err := io.CopyN(io.Discard, r, m.start); err != nil {
		return err
	}
	if err := use(r); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, r)
	return err
}

func (m *member) unpack() (raw []byte, err error) {
	if err := checkRoom(m.in.name, float64(m.size)); err != nil {
		return nil, err
	}
	raw = make([]byte, m.size)
	err = m.stream(func(r io.Reader) error {
		_, err := io.ReadFull(r, raw)
		return err
	})
	if err != nil {
		return nil, m.in.damaged("npz", err)
	}
	return raw, nil
}

// numbers reads a stored array in place, as it would a .npy file.
func (m *member) numbers() (block, error) {
	if m.file.Method == zip.Store {
		offset, err := m.file.DataOffset()
		if err != nil {
			return nil, m.in.damaged("npz", err)
		}
		return m.array(m.in, io.NewSectionReader(m.in, offset+m.start, m.size))
	}
	raw, err := m.unpack()
	if err != nil {
		return nil, err
	}
	return m.array(m.in, sectionOf(raw))
}

func sectionOf(raw []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(raw), 0, int64(len(raw)))
}

// texts decodes bytes or UTF-32, which NumPy pads with zeros to one length.
func (m *member) texts() (texts []string, err error) {
	dtype := textType.FindStringSubmatch(m.dtype)
	if dtype == nil {
		return nil, m.in.damaged("npz", fmt.Errorf("%s holds no text", m.file.Name))
	}
	width, _ := strconv.Atoi(dtype[3]) // It has at most six digits.
	if dtype[2] == "U" {
		width *= 4
	}
	if width == 0 || cellsIn(m.shape)*float64(width) != float64(m.size) {
		return nil, m.in.damaged("npz", errSize)
	}
	raw, err := m.unpack()
	if err != nil {
		return nil, err
	}
	for item := range slices.Chunk(raw, width) {
		if dtype[2] == "U" {
			item = decodeUnits(item, 4, byteOrder(dtype[1] == ">"))
		}
		texts = append(texts, string(bytes.TrimRight(item, "\x00")))
	}
	return texts, nil
}

func byteOrder(bigEndian bool) binary.ByteOrder {
	if bigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// readPart reads one of the parts of a sparse matrix.
func readPart[T int | int32 | float64](m *member, part *[]T) error {
	if m == nil {
		return errors.New("a part of its sparse matrix is missing")
	}
	e, err := m.element(m.file.Name)
	if err != nil {
		return err
	}
	if cellsIn(m.shape)*float64(e.width) != float64(m.size) || 8*cellsIn(m.shape) > float64(MemoryLimit()) {
		return errSize
	}
	return m.stream(func(r io.Reader) (err error) {
		*part, err = decodeAll[T](r, e, int(m.size)/e.width)
		return err
	})
}

// sparseVariable finds the matrix that scipy.sparse.save_npz wrote.
func sparseVariable(in *input, members map[string]*member, transpose bool) (variable, error) {
	v := variable{name: "data"}
	format, err := members["format"].texts()
	if err != nil {
		return v, err
	}
	if len(format) != 1 || !slices.Contains([]string{"csr", "csc", "coo"}, format[0]) {
		return v, fmt.Errorf("%s holds a sparse matrix of the format %.20q; save matrix.tocsr()", in.name, strings.Join(format, " "))
	}
	if _, err := members["data"].element(in.name); err != nil {
		return v, err
	}
	if err := readPart(members["shape"], &v.shape); err != nil {
		return v, in.damaged("npz", err)
	}
	if len(v.shape) != 2 || slices.Min(v.shape) < 0 {
		return v, fmt.Errorf("%s holds a sparse array of the shape %s; reshape it to samples by features", in.name, showShape(v.shape[:min(8, len(v.shape))]...))
	}
	v.numbers = func() (block, error) {
		if err := checkSparse(in.name, v.shape[0], v.shape[1], cellsIn(members["data"].shape)); err != nil {
			return nil, err
		}
		b, err := readSparse(members, format[0], v.shape[0], v.shape[1], transpose)
		if err != nil {
			return nil, in.damaged("npz", err)
		}
		return b, nil
	}
	return v, nil
}

// readSparse unpacks the parts side by side, since that is most of the work.
func readSparse(members map[string]*member, format string, rows, columns int, transpose bool) (*sparseBlock, error) {
	var (
		values         []float64
		indices, rowOf []int32
		starts         []int
		problems       [3]error
		group          sync.WaitGroup
	)
	group.Go(func() { problems[0] = readPart(members["data"], &values) })
	if format == "coo" {
		group.Go(func() { problems[1] = readPart(members["row"], &rowOf) })
		problems[2] = readPart(members["col"], &indices)
	} else {
		problems[1] = readPart(members["indptr"], &starts)
		problems[2] = readPart(members["indices"], &indices)
	}
	group.Wait()
	if err := cmp.Or(problems[:]...); err != nil {
		return nil, err
	}
	switch {
	case format == "csr":
		return compressedBlock(rows, columns, starts, indices, values, false)
	case format == "csc":
		return compressedBlock(columns, rows, starts, indices, values, true)
	case len(rowOf) != len(values) || len(indices) != len(values):
		return nil, errSize
	}
	if err := cmp.Or(checkIndices(rowOf, rows), checkIndices(indices, columns)); err != nil {
		return nil, err
	}
	return tripletBlock(rows, columns, rowOf, indices, values, transpose), nil
}

// decodeUnits turns text of two or four bytes a unit into UTF-8.
func decodeUnits(raw []byte, width int, order binary.ByteOrder) []byte {
	if width == 2 {
		units := make([]uint16, len(raw)/2)
		for k := range units {
			units[k] = order.Uint16(raw[2*k:])
		}
		return []byte(string(utf16.Decode(units)))
	}
	var text []byte
	for at := 0; at+4 <= len(raw); at += 4 {
		text = utf8.AppendRune(text, rune(order.Uint32(raw[at:])))
	}
	return text
}
