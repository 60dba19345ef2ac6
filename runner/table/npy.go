package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

func openArray(in *input, source Source) (_ *Grid, err error) {
	defer in.survive("NumPy", &err)
	header, err := readArrayHeader(in)
	if err != nil {
		return nil, in.damaged("NumPy", err)
	}
	a, err := header.array(in, io.NewSectionReader(in, in.offset, in.size-in.offset))
	if err != nil {
		return nil, err
	}
	return (&labelled{block: a, shape: header.shape}).grid(in, source)
}

var numericType = regexp.MustCompile(`^([<>|=]?)(f[248]|[iu][1248]|b1)$`)

func (h *arrayHeader) element(file string) (element, error) {
	dtype := numericType.FindStringSubmatch(h.dtype)
	if dtype == nil {
		return element{}, fmt.Errorf("%s holds values of type %.60s, not real numbers; save array.astype(float), or use CSV for text", file, h.dtype)
	}
	return element{kind: dtype[2][0], width: int(dtype[2][1] - '0'), bigEndian: dtype[1] == ">"}, nil
}

// array returns the numbers that follow the header.
func (h *arrayHeader) array(in *input, data *io.SectionReader) (*array, error) {
	e, err := h.element(in.name)
	if err != nil {
		return nil, err
	}
	return newArray(in, "NumPy", e, data, h.shape, h.fortran)
}

// arrayHeader is the Python dictionary that starts a NumPy file (see numpy.lib.format).
// npyio reads only NumPy's own spelling of it, and other writers have theirs.
type arrayHeader struct {
	dtype   string
	fortran bool
	shape   []int
}

var (
	dtypeEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:u?['"]([^'"]*)['"]|(\[.*\]))`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)\b`)
	// Python 2 wrote a long integer as 30L.
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(((?:\s*\d+L?\s*,)*(?:\s*\d+L?)?)\s*\)`)
)

func readArrayHeader(r io.Reader) (*arrayHeader, error) {
	var start struct {
		Magic        [6]byte
		Major, Minor byte
	}
	if err := binary.Read(r, binary.LittleEndian, &start); err != nil {
		return nil, err
	}
	if start.Magic != npy.Magic {
		return nil, errors.New("it does not start as one")
	}
	var length [4]byte
	width := len(length)
	switch start.Major {
	case 1:
		width = 2
	case 2, 3:
	default:
		return nil, fmt.Errorf("its version, %d, is unknown", start.Major)
	}
	if _, err := io.ReadFull(r, length[:width]); err != nil {
		return nil, err
	}
	size := int64(binary.LittleEndian.Uint32(length[:]))
	const longest = 16 << 20
	if size > longest {
		return nil, errors.New("its header is too long")
	}
	var text strings.Builder
	if _, err := io.CopyN(&text, r, size); err != nil {
		return nil, err
	}
	return parseArrayHeader(text.String())
}

func parseArrayHeader(text string) (*arrayHeader, error) {
	dtype, order, shape := dtypeEntry.FindStringSubmatch(text), orderEntry.FindStringSubmatch(text), shapeEntry.FindStringSubmatch(text)
	if dtype == nil || order == nil || shape == nil {
		return nil, errors.New("its header does not give descr, fortran_order and shape")
	}
	header := &arrayHeader{dtype: dtype[1] + dtype[2], fortran: order[1] == "True"}
	for digits := range strings.FieldsFuncSeq(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		length, err := strconv.Atoi(digits)
		if err != nil {
			return nil, errSize
		}
		header.shape = append(header.shape, length)
	}
	return header, nil
}
