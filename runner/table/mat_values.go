package table

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
)

// appendVariables adds an array, or each field of a struct under a name such as study.brain.
func (m *matFile) appendVariables(variables []variable, a *matArray, depth int) ([]variable, error) {
	v := variable{name: a.name, shape: a.shape}
	switch class := a.class(); {
	case a.flags&matComplex != 0:
		v.advice = "it is complex, so save its real part or its modulus"
	case class == matSparse && len(a.shape) == 2:
		v.numbers = func() (block, error) { return m.sparse(a) }
	case class >= matDouble && class <= matUint64:
		v.numbers = func() (block, error) { return m.dense(a) }
	case class == matChar && len(a.shape) == 2:
		v.shape = a.shape[:1]
		v.texts = func() ([]string, error) {
			texts, err := m.chars(a)
			return texts, m.explain(err)
		}
	case class == matCell:
		v.texts = sync.OnceValues(func() ([]string, error) {
			texts, err := m.cells(a)
			return texts, m.explain(err)
		})
	case class == matStruct && cellsIn(a.shape) == 1 && depth < matDeepest:
		return m.appendFields(variables, a, depth)
	default:
		v.advice = "save a table with writetable, strings with cellstr, and other numbers as a plain matrix"
	}
	return append(variables, v), nil
}

func (m *matFile) appendFields(variables []variable, a *matArray, depth int) ([]variable, error) {
	rest, err := a.content()
	if err != nil {
		return nil, err
	}
	width, err := matNumbers[int](m, &rest)
	if err != nil || len(width) != 1 || width[0] < 1 {
		return nil, errors.New("a struct does not name its fields")
	}
	_, names, err := m.nextBytes(&rest)
	if err != nil {
		return nil, err
	}
	for name := range slices.Chunk(names, width[0]) {
		field, err := m.nextArray(&rest, false)
		if err != nil {
			return nil, err
		}
		name, _, _ = bytes.Cut(name, []byte{0})
		field.name = a.name + "." + string(name)
		if variables, err = m.appendVariables(variables, field, depth+1); err != nil {
			return nil, err
		}
	}
	return variables, nil
}

// dense takes the type from the values, since MATLAB stores whole doubles as small integers.
func (m *matFile) dense(a *matArray) (block, error) {
	rest, err := a.content()
	if err != nil {
		return nil, m.explain(err)
	}
	e, data, err := m.nextValues(&rest)
	if err != nil {
		return nil, m.explain(err)
	}
	return newArray(m.in, "MAT", e, data, a.shape, true)
}

func (m *matFile) sparse(a *matArray) (block, error) {
	rest, err := a.content()
	if err != nil {
		return nil, m.explain(err)
	}
	indices, err := matNumbers[int32](m, &rest)
	if err != nil {
		return nil, m.explain(err)
	}
	if err := checkSparse(m.in.name, a.shape[0], a.shape[1], float64(len(indices))); err != nil {
		return nil, err
	}
	starts, err := matNumbers[int](m, &rest)
	if err != nil {
		return nil, m.explain(err)
	}
	var values []float64
	if a.flags&matLogical != 0 { // MATLAB tags these values with a type that they do not have.
		values = slices.Repeat([]float64{1}, len(indices))
	} else if values, err = matNumbers[float64](m, &rest); err != nil {
		return nil, m.explain(err)
	}
	b, err := compressedBlock(a.shape[1], a.shape[0], starts, indices, values, true)
	return b, m.explain(err)
}

// chars returns the rows of a matrix of characters, which is stored by columns and padded with spaces.
func (m *matFile) chars(a *matArray) ([]string, error) {
	if cellsIn(a.shape) == 0 {
		return nil, nil
	}
	rest, err := a.content()
	if err != nil {
		return nil, err
	}
	e, raw, err := m.nextBytes(&rest)
	if err != nil {
		return nil, err
	}
	if e.width > 1 {
		raw = decodeUnits(raw, e.width, byteOrder(m.bigEndian))
	}
	letters := bytes.Runes(raw)
	if len(utf16.Encode(letters)) < a.shape[0] {
		return nil, errSize
	}
	rows := make([][]rune, a.shape[0])
	for k, letter := range letters {
		rows[k%len(rows)] = append(rows[k%len(rows)], letter)
	}
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = strings.TrimRight(string(row), " \x00")
	}
	return texts, nil
}

// cells returns the text or the number in each cell, or nil if one holds anything else.
func (m *matFile) cells(a *matArray) (texts []string, err error) {
	var rest *io.SectionReader
	if rest, err = a.content(); err != nil {
		return nil, err
	}
	for float64(len(texts)) < cellsIn(a.shape) {
		cell, err := m.nextArray(&rest, false)
		if err != nil {
			return nil, err
		}
		switch class := cell.class(); {
		case class == matChar && cell.shape[0] <= 1:
			rows, err := m.chars(cell)
			if err != nil {
				return nil, err
			}
			texts = append(texts, strings.Join(rows, ""))
		case class >= matDouble && class <= matUint64 && cellsIn(cell.shape) == 1:
			content, _ := cell.content() // A cell is not compressed on its own.
			number, err := matNumbers[float64](m, &content)
			if err != nil || len(number) != 1 {
				return nil, errSize
			}
			texts = append(texts, string(FormatNumber(number[0])))
		default:
			return nil, nil
		}
	}
	return texts, nil
}
