package table

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/ccaflow/ccaflow/runner/suggest"
)

// openWorkbook yields the rows of a sheet as they would be in the sheet saved as CSV.
func openWorkbook(in *input, source Source) (_ *Grid, err error) {
	defer in.survive("xlsx", &err)
	cells, err := inspectWorkbook(in)
	if err != nil {
		return nil, err
	}
	book, err := excelize.OpenReader(in, excelize.Options{UnzipSizeLimit: largestUnpacked, ShortDatePattern: datePattern})
	if err != nil {
		return nil, in.damaged("xlsx", err)
	}
	in.opened = append(in.opened, book)
	name, err := chooseSheet(in, book, source.Sheet)
	if err != nil {
		return nil, err
	}
	cell := cells.uncalculated(book, name)
	if cell != "" {
		return nil, fmt.Errorf("%s: the formula in cell %s has no saved value; open the workbook in a spreadsheet program, recalculate it and save it", in.name, cell)
	}
	s, err := openSheet(in, book, name, keepLabelFormats(book) || cells.pointedIntegers && cells.pointedText)
	if err != nil {
		return nil, err
	}
	s.pointedIntegers, s.isoDates = cells.pointedIntegers, cells.isoDates
	if source.Skip != nil {
		s.skip = *source.Skip
	}
	g := &Grid{File: in.name, Next: s.next, Ragged: true}
	head, err := g.Peek(Row.IsContent)
	if err != nil {
		return nil, err
	}
	width := 0
	for _, r := range head {
		width = max(width, len(r.Cells))
	}
	next := g.Next
	g.Next = func() (Row, error) {
		r, err := next()
		r.Cells = append(r.Cells, make([][]byte, max(0, width-len(r.Cells)))...)
		return r, err
	}
	return g, nil
}

// inspectWorkbook checks sizes and checksums, since excelize reads a damaged
// sheet as a short one. On the way, it surveys the cells.
func inspectWorkbook(in *input) (*cellSurvey, error) {
	var magic [4]byte
	if _, _ = in.ReadAt(magic[:], 0); string(magic[:]) == "\xd0\xcf\x11\xe0" {
		return nil, fmt.Errorf("%s has a password, or is an old .xls workbook; save it as xlsx without a password", in.name)
	}
	archive, err := zip.NewReader(in, in.size)
	if err != nil {
		return nil, in.damaged("xlsx", err)
	}
	size := 0.0
	for _, part := range archive.File {
		size += float64(part.UncompressedSize64)
	}
	if err := checkDeflated(size, float64(in.size)); err != nil {
		return nil, fmt.Errorf("%s: %w", in.name, err)
	}
	survey := &cellSurvey{isoDates: isoDates{}}
	for _, part := range archive.File {
		r, err := part.Open()
		if err != nil {
			return nil, in.damaged("xlsx", err)
		}
		if err := errors.Join(survey.scan(r), r.Close()); err != nil {
			return nil, in.damaged("xlsx", err)
		}
	}
	return survey, nil
}

func chooseSheet(in *input, book *excelize.File, wanted string) (string, error) {
	names := book.GetSheetList()
	if wanted != "" {
		if at := slices.IndexFunc(names, func(name string) bool { return Fold(name) == Fold(wanted) }); at >= 0 && !slices.Contains(names, wanted) {
			return names[at], nil
		} else if at >= 0 {
			return wanted, nil
		}
		if number, err := strconv.Atoi(wanted); err == nil && number >= 1 && number <= len(names) {
			return names[number-1], nil
		}
		return "", fmt.Errorf("%s has no sheet %q; set `sheet` to one of %s, or to its number from 1", in.name, wanted, suggest.List(names, 12))
	}
	var filled []string
	for _, name := range names {
		s, err := openSheet(in, book, name, false)
		for r := (Row{}); err == nil && r.isBlank(); {
			r, err = s.next()
		}
		if err == nil {
			filled = append(filled, name)
		} else if !errors.Is(err, io.EOF) {
			return "", err
		}
	}
	switch len(filled) {
	case 0:
		return "", fmt.Errorf("%s holds no table: its sheets are empty", in.name)
	case 1:
		return filled[0], nil
	}
	return "", &SheetsError{in.name, filled}
}

// SheetsError is that of a workbook with several sheets to choose from.
type SheetsError struct {
	File   string
	Sheets []string
}

func (e *SheetsError) Error() string {
	return fmt.Sprintf("%s has several sheets with data (%s); choose one with `sheet`", e.File, suggest.List(e.Sheets, 12))
}
