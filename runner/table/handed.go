package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// HandedExtension marks the files in which the Python and R clients hand over a table. docs/commands.md has the format,
// which each can write straight from memory, without a library.
const HandedExtension = ".ccatable"

// IsHanded reports whether a client has handed over the file.
func IsHanded(path string) bool { return filepath.Ext(path) == HandedExtension }

const (
	handedKind    = "ccaflow table"
	handedVersion = "1"
)

// handed is the header of such a file.
type handed struct {
	// Shape, Type and Layout describe the numbers that follow.
	Shape  []int  `json:"shape"`
	Type   string `json:"type"`
	Layout string `json:"layout"`
	// Names has the columns of numbers and of text together.
	Names  []string     `json:"names"`
	Text   []textColumn `json:"text"`
	IDs    []string     `json:"ids"`
	IDName string       `json:"id_name"`
	// Numbered says that the ids are an unnamed index of integers, which may only count the rows.
	Numbered bool `json:"numbered"`
}

// textColumn holds labels, whatever they look like. A missing one is "".
type textColumn struct {
	At     int      `json:"at"`
	Factor bool     `json:"factor"`
	Values []string `json:"values"`
}

func openHanded(in *input, source Source) (*Grid, error) {
	h, data, err := readHandedHeader(in)
	if err != nil {
		return nil, err
	}
	numbers, err := h.numbers(in, data)
	if err != nil {
		return nil, err
	}
	// A column that `id` names takes the place of the index.
	inColumn := source.ID != "" && !source.DeclinesID() && source.ID != h.IDName && slices.Contains(h.Names, source.ID)
	if inColumn || source.DeclinesID() && !source.Transpose {
		h.IDs = nil
	}
	// Numbers alone need a frame only if its first column is to be their index, or one of them names the features.
	named := h.IDs != nil
	if source.Transpose {
		_, sparse := numbers.(*sparseBlock)
		named = inColumn && !sparse
	}
	if h.Text == nil && !named || len(h.Shape) != 2 || h.Shape[0] == 0 {
		return h.array(numbers, source).grid(in, source)
	}
	t := h.frame(numbers)
	// Once the frame is turned, its index names the features.
	t.hasIDs = t.hasIDs && !source.Transpose
	return t.grid(in.name)
}

func readHandedHeader(in *input) (h *handed, data *io.SectionReader, err error) {
	lines := bufio.NewReader(in)
	first, _ := lines.ReadSlice('\n') // Without one it is no such file.
	version, ok := strings.CutPrefix(strings.TrimSpace(string(first)), handedKind+" ")
	if !ok {
		return nil, nil, in.damaged(handedKind, errors.New("it does not start as one"))
	}
	if version != handedVersion {
		return nil, nil, fmt.Errorf("%s is a table of format %.20s, and this ccaflow reads format %s; install a newer one", in.name, version, handedVersion)
	}
	start := int64(len(first))
	header, err := lines.ReadBytes('\n')
	h = &handed{}
	if err = cmp.Or(err, json.Unmarshal(header, h), h.check()); err != nil {
		return nil, nil, in.damaged(handedKind, err)
	}
	start += int64(len(header))
	return h, io.NewSectionReader(in, start, in.size-start), nil
}

func (h *handed) check() error {
	if len(h.Shape) < 2 || slices.Min(h.Shape) < 0 {
		return errSize
	}
	rows, width := h.Shape[0], h.Shape[1]+len(h.Text)
	if h.IDs != nil && len(h.IDs) != rows || (h.Names != nil || h.Text != nil) && len(h.Names) != width {
		return errors.New("its names do not match its shape")
	}
	previous := -1
	for _, column := range h.Text {
		if column.At <= previous || column.At >= width || len(column.Values) != rows {
			return errors.New("its text does not match its shape")
		}
		previous = column.At
	}
	return nil
}

func (h *handed) numbers(in *input, data *io.SectionReader) (block, error) {
	e, err := (&arrayHeader{dtype: h.Type}).element(in.name)
	if err != nil {
		return nil, err
	}
	switch byColumn := strings.HasSuffix(h.Layout, "columns"); h.Layout {
	case "rows", "columns":
		return newArray(in, handedKind, e, data, h.Shape, byColumn)
	case "sparse_rows", "sparse_columns":
		return h.sparse(in, e, data, byColumn)
	}
	return nil, in.damaged(handedKind, fmt.Errorf("its layout, %.20q, is unknown", h.Layout))
}

// sparse reads the pointers, the indices and the values. The pointers are floats, since R has no larger integers.
func (h *handed) sparse(in *input, e element, data *io.SectionReader, byColumn bool) (block, error) {
	pointer, index := element{kind: 'f', width: 8}, element{kind: 'i', width: 4}
	major, minor := h.Shape[0], h.Shape[1]
	if byColumn {
		major, minor = minor, major
	}
	if len(h.Shape) != 2 || h.Text != nil || int64(major) >= data.Size()/int64(pointer.width) {
		return nil, in.damaged(handedKind, errSize)
	}
	rest := int(data.Size()) - (major+1)*pointer.width
	cells := rest / (index.width + e.width)
	if err := checkSparse(in.name, h.Shape[0], h.Shape[1], float64(cells)); err != nil {
		return nil, err
	}
	starts, startsErr := decodeAll[int](data, pointer, major+1)
	indices, indicesErr := decodeAll[int32](data, index, cells)
	values, valuesErr := decodeAll[float64](data, e, cells)
	if err := cmp.Or(startsErr, indicesErr, valuesErr); err != nil {
		return nil, in.damaged(handedKind, err)
	}
	if starts[major] != cells || rest != cells*(index.width+e.width) {
		return nil, in.damaged(handedKind, errSize)
	}
	b, err := compressedBlock(major, minor, starts, indices, values, byColumn)
	if err != nil {
		return nil, in.damaged(handedKind, err)
	}
	return b, nil
}

// array is for a table of numbers alone, which may have to be turned.
func (h *handed) array(numbers block, source Source) *labelled {
	b := &labelled{block: numbers, shape: h.Shape}
	if h.IDs != nil {
		b.ids = &nameList{"its index", h.IDs}
	}
	if h.Names != nil {
		b.features = &nameList{"its header", h.Names}
	}
	if source.Transpose {
		b.ids, b.features = b.features, b.ids
	}
	return b
}

// frame puts the ids first, and the text among the numbers.
func (h *handed) frame(numbers block) *typed {
	rows, width := numbers.dims()
	t := &typed{rows: rows, names: h.Names, labels: map[int]*textColumn{}}
	if t.names == nil {
		t.names = NumberedNames(width)
	}
	lead := 0
	if h.IDs != nil {
		lead = 1
		t.labels[0] = &textColumn{Values: h.IDs}
		t.names = slices.Concat([]string{h.IDName}, t.names)
		t.hasIDs = !h.Numbered
	}
	for k, column := range h.Text {
		t.labels[lead+column.At] = &h.Text[k]
	}
	t.columns = len(t.names)
	inBlock := make([]int, t.columns)
	next := 0
	for j := range inBlock {
		if t.labels[j] == nil {
			inBlock[j] = next
			next++
		}
	}
	t.cell = func(i, j int) ([]byte, error) {
		if column := t.labels[j]; column != nil {
			return trimmed(column.Values[i]), nil
		}
		return numbers.cell(i, inBlock[j])
	}
	t.fill = func(g *Grid, l *Layout, values []float64) error {
		return t.fillMixed(g, l, values, numbers, inBlock)
	}
	if s, ok := numbers.(*sparseBlock); ok {
		t.sparse, t.hasIDs = s.matrix(), true
	}
	return t
}

// fillMixed reads the numbers in bulk, unless the view uses a column of text, which mostly ends in an error.
func (t *typed) fillMixed(g *Grid, l *Layout, values []float64, numbers block, inBlock []int) (err error) {
	if !slices.ContainsFunc(l.Used, func(j int) bool { return t.labels[j] != nil }) {
		return numbers.fill(lists.Pick(inBlock, l.Used), values)
	}
	for i := range t.rows {
		for k, j := range l.Used {
			if values[i*len(l.Used)+k], err = t.measure(g, l, i, j); err != nil {
				return err
			}
		}
	}
	return nil
}

// copiesIndex is true of a column that a handed frame's index was made from.
func (t *typed) copiesIndex(j int) bool {
	if t.labels == nil || !t.hasIDs || t.sparse != nil {
		return false
	}
	for i, id := range t.labels[0].Values {
		if cell, err := t.cell(i, j); err != nil || !bytes.Equal(cell, trimmed(id)) {
			return false
		}
	}
	return true
}

// statedLabels returns nil unless the file says that column j is text.
func (g *Grid) statedLabels(j int) *textColumn {
	if g.typed == nil || g.IsTransposed() {
		return nil
	}
	return g.typed.labels[j]
}
