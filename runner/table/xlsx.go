package table

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/ccaflow/ccaflow/runner/suggest"
)

// openWorkbook finds the table in a sheet as it would in the sheet saved as CSV.
func openWorkbook(in *input, source Source) (_ *grid, err error) {
	defer in.survive("xlsx", &err)
	suspects, err := inspectWorkbook(in)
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
	for _, cell := range suspects {
		formula, _ := book.GetCellFormula(name, cell) // A suspect may be of another sheet.
		if value, _ := book.GetCellValue(name, cell); formula != "" && value == "" {
			return nil, fmt.Errorf("%s: the formula in cell %s has no saved value; open the workbook in a spreadsheet program and save it", in.name, cell)
		}
	}
	s, err := openSheet(in, book, name, keepLabelFormats(book))
	if err != nil {
		return nil, err
	}
	if source.Skip != nil {
		s.skip = *source.Skip
	}
	next := s.next
	head, err := peek(&next, row.isContent)
	if err != nil {
		return nil, err
	}
	width := 0
	for _, r := range head {
		width = max(width, len(r.cells))
	}
	t := &textTable{file: in.name, next: func() (row, error) {
		r, err := next()
		r.cells = append(r.cells, make([][]byte, max(0, width-len(r.cells)))...)
		return r, err
	}}
	g := &grid{file: in.name, next: t.nextRow}
	return g, t.locate(g, source)
}

var unsavedFormula = regexp.MustCompile(`<c r="([A-Z]+\d+)"(?: s="\d+")?(?: t="n")?><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?$`)

// inspectWorkbook checks sizes and checksums, since excelize reads a damaged
// sheet as a short one. It returns each sheet's first formula that lacks a value.
func inspectWorkbook(in *input) (suspects []string, err error) {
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
	for _, part := range archive.File {
		r, err := part.Open()
		if err != nil {
			return nil, in.damaged("xlsx", err)
		}
		cells, found := bufio.NewScanner(r), false
		for cells.Split(splitCells); cells.Scan(); {
			if !found && bytes.Contains(cells.Bytes(), []byte("<f")) {
				if match := unsavedFormula.FindSubmatch(cells.Bytes()); match != nil {
					suspects, found = append(suspects, string(match[1])), true
				}
			}
		}
		if err := errors.Join(cells.Err(), r.Close()); err != nil {
			return nil, in.damaged("xlsx", err)
		}
	}
	return suspects, nil
}

// splitCells cuts XML at the ends of cells, and passes over long stretches without one.
func splitCells(data []byte, _ bool) (int, []byte, error) {
	if cell, _, ok := bytes.Cut(data, []byte("</c>")); ok {
		return len(cell) + len("</c>"), cell, nil
	}
	return max(0, len(data)-bufio.MaxScanTokenSize/4), nil, nil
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
		for r := (row{}); err == nil && r.isBlank(); {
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
	return "", fmt.Errorf("%s has several sheets with data (%s); choose one with `sheet`", in.name, suggest.List(filled, 12))
}
