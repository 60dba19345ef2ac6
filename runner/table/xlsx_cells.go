package table

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/xuri/excelize/v2"
)

// cellSurvey holds what a workbook's XML says and excelize's streamed rows do not.
type cellSurvey struct {
	// unsaved has each sheet's first formula that lacks a value.
	unsaved []string
	// zeros has the first formula of each column whose formulas are all 0.
	zeros []string
	// pointedIntegers says that some whole number is stored as 1001.0.
	pointedIntegers bool
	// pointedText says that some text may look like such a number.
	pointedText bool
}

var formulaCell = regexp.MustCompile(`^<c [^>]*?\br="(([A-Z]+)\d+)"[^>]*>\s*<f\b`)

// scan reads one part of the workbook to its end.
func (s *cellSurvey) scan(part io.Reader) error {
	var unsaved string
	var zeros []string
	allZero := map[string]bool{}
	cells := bufio.NewScanner(part)
	for cells.Split(s.splitCells); cells.Scan(); {
		cell := cells.Bytes()
		cell = cell[max(0, bytes.LastIndex(cell, []byte("<c "))):]
		_, value, _ := bytes.Cut(cell, []byte("<v>"))
		value, _, _ = bytes.Cut(value, []byte("<"))
		if isPointedInteger(value) {
			text := isTextResult(cell)
			s.pointedText, s.pointedIntegers = s.pointedText || text, s.pointedIntegers || !text
		}
		if !bytes.Contains(cell, []byte("<f")) {
			continue
		}
		match := formulaCell.FindSubmatch(cell)
		if match == nil {
			continue
		}
		name, column := string(match[1]), string(match[2])
		// A formula may have been calculated to give empty text.
		emptyText := isTextResult(cell) && bytes.Contains(cell, []byte("<v"))
		if unsaved == "" && len(value) == 0 && !emptyText {
			unsaved = name
		}
		zero, seen := allZero[column]
		allZero[column] = string(value) == "0" && (zero || !seen)
		if !seen {
			zeros = append(zeros, name)
		}
	}
	if unsaved != "" {
		s.unsaved = append(s.unsaved, unsaved)
	}
	s.zeros = append(s.zeros, slices.DeleteFunc(zeros, func(name string) bool {
		column, _, _ := excelize.SplitCellName(name)
		return !allZero[column]
	})...)
	return cells.Err()
}

func isTextResult(cell []byte) bool { return bytes.Contains(cell, []byte(`t="str"`)) }

// uncalculated returns a cell of the sheet whose formula was never calculated,
// or "". Writers that cannot calculate store nothing, or store 0 and ask for
// calculation when the workbook is opened.
func (s *cellSurvey) uncalculated(book *excelize.File, sheet string) string {
	// A suspect may be of another sheet.
	holds := func(cell, want string) bool {
		formula, _ := book.GetCellFormula(sheet, cell)
		value, _ := book.GetCellValue(sheet, cell, excelize.Options{RawCellValue: true})
		return formula != "" && value == want
	}
	for _, cell := range s.unsaved {
		if holds(cell, "") {
			return cell
		}
	}
	calculation, _ := book.GetCalcProps()
	if calculation.FullCalcOnLoad == nil || !*calculation.FullCalcOnLoad {
		return ""
	}
	for _, cell := range s.zeros {
		if holds(cell, "0") {
			return cell
		}
	}
	return ""
}

// isPointedInteger is true of a whole number as Python and Java print it: 1001.0 or 1.0000001E7.
func isPointedInteger(cell []byte) bool {
	if !bytes.HasSuffix(cell, []byte(".0")) && (len(cell) < 2 || cell[1] != '.' || !bytes.Contains(cell, []byte("E"))) {
		return false
	}
	value, ok := parseDecimal(cell, '.')
	return ok && value == math.Trunc(value) && math.Abs(value) < 1<<53
}

// splitCells cuts XML at the ends of cells, and passes over long stretches without one.
// Only here are the shared strings seen.
func (s *cellSurvey) splitCells(data []byte, _ bool) (int, []byte, error) {
	cell, _, ok := bytes.Cut(data, []byte("</c>"))
	s.pointedText = s.pointedText || bytes.Contains(cell, []byte(".0</t>"))
	if ok {
		return len(cell) + len("</c>"), cell, nil
	}
	return max(0, len(data)-bufio.MaxScanTokenSize/4), nil, nil
}
