package sniff

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// stack is the lines above a table's data that describe its columns: names, descriptions, units and the like.
type stack struct {
	locator
	// head is all the rows that were looked at, titles and comments too.
	head  []table.Row
	lines []table.Row
	// measures lists the columns that hold numbers.
	measures []int
	// shapes has, for the first column and those of text, the forms that their cells take in the data.
	shapes map[int]map[string]bool
	// gaps are the words that stand among the data's numbers.
	gaps map[string]bool
}

// shapeOf is the same for ids of one series, such as m1 and m27.
func shapeOf(cell []byte) string { return string(digits.ReplaceAll(cell, []byte("0"))) }

// findStack looks at the top of a grid that has not been cropped.
func findStack(g *table.Grid) (*stack, error) {
	const tallest = 100
	seen := 0
	// In a wide file, the stack alone would fill the usual look.
	head, err := g.Peek(func(r table.Row) bool {
		seen++
		return r.IsContent() && (seen > tallest || table.IsFilled(r.Cells[0]) && holdsNumbers(r.Cells))
	})
	if err != nil {
		return nil, err
	}
	s := &stack{locator: locator{grid: g}, head: head}
	content := s.content()
	s.measure(content[len(content)*2/3:])
	for _, r := range content {
		// The last columns may be named, and yet have no values.
		if len(r.Cells) == len(content[len(content)-1].Cells) {
			s.width = max(s.width, r.Extent())
		}
	}
	rows := s.fitting(content)
	if len(rows) == 0 {
		return s, nil
	}
	s.learn(g.HideGaps(rows[len(rows)*2/3:]))
	for len(rows) > 0 && s.isTitle(rows[0]) {
		rows = rows[1:]
	}
	end := 0
	for i, r := range g.HideGaps(rows) {
		if i > 0 && s.isLikeData(r) {
			break
		}
		// Below two such lines, one without a label is more likely a third than a sample without its id.
		unlabelled := end > 1 && !table.IsFilled(r.Cells[0]) && len(column(s.body, 0)) == len(s.body)
		if i == 0 || unlabelled || s.describes(r) {
			end = i + 1
		} else if table.IsFilled(r.Cells[0]) && !s.isLabel(r.Cells[0]) {
			break // Numbers belong to the stack only under a label, and above a line of words.
		}
	}
	s.lines, s.body = rows[:end], rows[end:]
	return s, nil
}

func (s *stack) content() []table.Row {
	return slices.DeleteFunc(slices.Clone(s.head), func(r table.Row) bool { return !r.IsContent() })
}

// learn finds what the columns hold, from rows that lie far enough down to be data.
func (s *stack) learn(data []table.Row) {
	s.body = data
	s.shapes, s.gaps = map[int]map[string]bool{}, map[string]bool{}
	for j := range s.width {
		cells := column(data, j)
		numeric := 3*lists.Count(cells, table.IsNumber) > len(cells)
		if numeric {
			s.measures = append(s.measures, j)
		}
		if j == 0 || !numeric {
			s.shapes[j] = map[string]bool{}
		}
		for _, cell := range cells {
			if s.shapes[j] != nil {
				s.shapes[j][shapeOf(cell)] = true
			} else if table.IsWord(cell) {
				s.gaps[string(cell)] = true
			}
		}
	}
}

// above returns a row's cells in the columns of numbers.
func (s *stack) above(r table.Row) [][]byte {
	return slices.DeleteFunc(lists.Map(s.measures, func(j int) []byte { return r.Cells[j] }), func(cell []byte) bool { return !table.IsFilled(cell) })
}

// isTitle is true of a line that leaves most of the numbers, and the last, without a heading.
func (s *stack) isTitle(r table.Row) bool {
	return s.measures != nil && 2*len(s.above(r)) <= len(s.measures) && !table.IsFilled(r.Cells[s.measures[len(s.measures)-1]])
}

// isLikeData is true of a row whose id or label has a form that the data have too.
func (s *stack) isLikeData(r table.Row) bool {
	for j, shapes := range s.shapes {
		if shapes[shapeOf(r.Cells[j])] {
			return true
		}
	}
	return false
}

// isLabel is true of a first cell that stands out from the ids below it.
func (s *stack) isLabel(cell []byte) bool {
	ids := column(s.body, 0)
	return isIDName(string(cell)) && !hasDigit(cell) || table.IsWord(cell) && !hasDigit(cell) && 2*lists.Count(ids, hasDigit) > len(ids)
}

// describes is true of a line that has words where the data have numbers, or that names only the column of ids.
func (s *stack) describes(r table.Row) bool {
	cells := s.above(r)
	if len(cells) == 0 {
		return s.measures != nil && s.isLabel(r.Cells[0])
	}
	words := lists.Count(cells, func(cell []byte) bool {
		return table.IsWord(cell) && !s.gaps[string(cell)] && !isKnownGap(string(cell))
	})
	return words > lists.Count(cells, table.IsNumber)
}

// labelOf returns a line's first cell that is filled, and its column.
func labelOf(r table.Row) (label string, j int) {
	j = max(0, slices.IndexFunc(r.Cells, table.IsFilled))
	return table.TextOf(r.Cells[j]), j
}

// find returns the line that a value of `names` stands for.
func (s *stack) find(names string) (table.Row, bool) {
	rows := s.fitting(s.head)
	at := slices.IndexFunc(rows, func(r table.Row) bool { return strconv.Itoa(r.Number) == names && r.Extent() > 0 })
	if !table.IsInteger([]byte(names)) {
		at = slices.IndexFunc(rows, func(r table.Row) bool {
			label, _ := labelOf(r)
			return table.Fold(label) == table.Fold(names)
		})
	}
	if at < 0 {
		return table.Row{}, false
	}
	return rows[at], true
}

// keyOf returns the value of `names` for a line: its label if it has one to itself, and otherwise its number.
func (s *stack) keyOf(r table.Row) string {
	label, j := labelOf(r)
	found, _ := s.find(label)
	if found.Number != r.Number || table.IsNumber([]byte(label)) || j > 0 && slices.Contains(s.measures, j) {
		return strconv.Itoa(r.Number)
	}
	return label
}

// header is the line of names. A column that this leaves unnamed takes its name from the lowest line that has one.
func (s *stack) header(names table.Row) table.Row {
	header := names.Clone()
	if names.IsMarked() {
		header = s.withoutMark(names)
	}
	for j := range header.Cells {
		for _, r := range slices.Backward(s.lines) {
			if !table.IsFilled(header.Cells[j]) {
				header.Cells[j] = r.Cells[j]
			}
		}
	}
	// The lines' labels may have a column to themselves.
	_, j := labelOf(names)
	if !slices.ContainsFunc(s.body, func(r table.Row) bool { return table.IsFilled(r.Cells[j]) }) {
		header.Cells[j] = nil
	}
	return header
}

// likeliest returns the first line that tells nearly as many columns apart as any, and if possible is no prose.
func (s *stack) likeliest() table.Row {
	distinct := func(r table.Row) int { return countDistinct(s.above(r)) }
	lines := slices.DeleteFunc(slices.Clone(s.lines), func(r table.Row) bool { return r.Number != s.lines[0].Number && !s.describes(r) })
	most := slices.Max(lists.Map(lines, distinct))
	lines = slices.DeleteFunc(lines, func(r table.Row) bool { return 4*distinct(r) < 3*most })
	isTerse := func(r table.Row) bool {
		cells := s.above(r)
		return 2*lists.Count(cells, func(cell []byte) bool { return bytes.ContainsAny(cell, " {") }) <= len(cells) && !holdsNumbers(cells)
	}
	return lines[max(0, slices.IndexFunc(lines, isTerse))]
}

// needsKey is false of a single header, and of one under what passes for titles.
func (s *stack) needsKey() bool {
	const fewestRows = 3 // Fewer cannot show what data look like.
	if len(s.lines) < 2 || len(s.body) < fewestRows {
		return false
	}
	content := s.content()
	last := s.lines[len(s.lines)-1].Number
	return s.likeliest().Number != last || content[s.afterTitles(content)].Number != last
}

// others names the lines besides that of the names.
func (s *stack) others(names table.Row) string {
	var others []string
	for _, r := range s.lines {
		label, _ := labelOf(r)
		if r.Number != names.Number {
			others = append(others, fmt.Sprintf("%d (%.24q)", r.Number, label))
		}
	}
	return suggest.List(others, 8)
}

// cropStack crops a grid whose source has `names` to that line and the data.
func cropStack(g *table.Grid) error {
	s, err := findStack(g)
	if err != nil {
		return err
	}
	names, found := s.find(g.Source.Names)
	if !found {
		return fmt.Errorf("%s: `names`: %q is neither the first cell nor the number of a line as wide as the table; the lines above the data are %s",
			g.File, g.Source.Names, s.others(table.Row{}))
	}
	last := names.Number
	if len(s.lines) > 0 {
		last = max(last, s.lines[len(s.lines)-1].Number)
	}
	s.body = slices.DeleteFunc(s.body, func(r table.Row) bool { return r.Number <= last })
	if others := s.others(names); others != "" {
		g.Notef("these lines describe the columns, and are set aside: %s", others)
	}
	if !g.Source.Transpose {
		g.Source.Header = new(true)
	}
	s.cut(s.header(names), lists.Count(s.head, func(r table.Row) bool { return r.Number <= last }), s.body)
	return nil
}
