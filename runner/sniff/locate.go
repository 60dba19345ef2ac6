package sniff

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// locator finds the table that lies among the titles and comments of a text or a sheet.
type locator struct {
	grid *table.Grid
	// width counts the columns up to the last that is in use.
	width int
	// body holds the first rows below the table's first.
	body []table.Row
}

func (t *locator) fits(r table.Row) bool { return r.Fits(t.width) }

// crop finds the table's first row and its columns, and crops the grid to them.
func crop(g *table.Grid) error {
	if g.Source.Names != "" {
		return cropStack(g)
	}
	t, source := &locator{grid: g}, g.Source
	head, err := g.Peek(table.Row.IsContent)
	if err != nil {
		return err
	}
	content := slices.DeleteFunc(slices.Clone(head), func(r table.Row) bool { return !r.IsContent() })
	if len(content) == 0 {
		return fmt.Errorf("%s holds no table: it is empty, or all comments", g.File)
	}
	t.measure(content)
	start := 0
	if source.Skip == nil {
		start = t.afterTitles(content)
	}
	at := slices.IndexFunc(head, func(r table.Row) bool { return r.Number == content[start].Number })
	first, body := content[start], t.fitting(content[start+1:])
	named := true
	switch {
	case len(first.Cells) == t.width-1 && (source.Header == nil || *source.Header || source.Transpose):
		// R's write.table gives the row names no heading. A short row of data looks the same.
		first = withRowNames(first)
		if len(body) > 0 && !holdsIDs(column(body, 0)) {
			return g.Misfit(content[start], t.width)
		}
	case !t.fits(first):
		return g.Misfit(first, t.width)
	case source.Header != nil && !source.Transpose:
		named = *source.Header
	default:
		named = guessHeader(first.Cells[:t.width], body) != absent
	}
	commented := t.findCommentedHeader(head[:at], first, body, named)
	if commented >= 0 && (source.Header == nil || *source.Header) {
		first, body, at = t.withoutMark(head[commented]), append(body, first), commented
	} else if !named && start > 0 && len(content[start-1].Cells) > 1 {
		return doubtf(source, "skip", "%s: line %d may be a title, or a header or row that does not fit the table's %d columns; mend it, or set `skip` to the number of lines above the table",
			g.File, content[start-1].Number, t.width)
	}
	if start > 0 {
		g.Notef("the table starts on line %d", first.Number)
	}
	t.cut(first, at+1, body)
	return nil
}

// cut crops the grid to a first row, which replaces so many of the grid's, and to the columns that it or the body uses.
func (t *locator) cut(first table.Row, replaces int, body []table.Row) {
	bounds := table.Bounds{First: first, Replaces: replaces, Width: t.width, IsComment: t.isComment}
	for j := range t.width {
		if !table.IsFilled(first.Cells[j]) && !slices.ContainsFunc(body, func(r table.Row) bool { return table.IsFilled(r.Cells[j]) }) {
			bounds.Empty = append(bounds.Empty, j)
		}
	}
	t.body = body
	t.grid.Crop(bounds)
}

// measure sets the table's width from the rows of the commonest length.
func (t *locator) measure(content []table.Row) {
	var lengths []int
	for _, r := range content {
		if len(r.Cells) > 1 {
			lengths = append(lengths, len(r.Cells))
		}
	}
	length := commonest(lengths)
	t.width = 1
	for _, r := range content {
		if len(r.Cells) == length {
			t.width = max(t.width, r.Extent())
		}
	}
}

// fitting returns the rows that fit the table, cut to its width.
func (t *locator) fitting(rows []table.Row) []table.Row {
	var fit []table.Row
	for _, r := range rows {
		if t.fits(r) {
			r.Cells = r.Cells[:t.width]
			fit = append(fit, r)
		}
	}
	return fit
}

func withRowNames(header table.Row) table.Row {
	header.Cells = append([][]byte{nil}, header.Cells...)
	return header
}

// afterTitles returns the index of the first row that is no title. A title is
// of another length than the table, or mostly empty, or stands above a better header.
func (t *locator) afterTitles(content []table.Row) int {
	fullest := 0
	for _, r := range t.fitting(content) {
		fullest = max(fullest, lists.Count(r.Cells, table.IsFilled))
	}
	for i, r := range content[:len(content)-1] {
		filled := lists.Count(r.Cells, table.IsFilled)
		short := len(r.Cells) == t.width-1
		cornerless := short || !table.IsFilled(r.Cells[0])
		if !short && !t.fits(r) || 2*filled <= fullest && (!cornerless || filled+1 < fullest) {
			continue
		}
		next := content[i+1]
		apart := next.Number > r.Number+1
		if len(next.Cells) == t.width-1 && (short || apart) {
			continue
		}
		weaker := short || lists.Count(r.Cells[1:], table.IsFilled) < lists.Count(next.Cells[1:], table.IsFilled)
		if (apart || weaker || t.width == 1) && t.fits(next) && isClearHeader(next.Cells[:t.width], t.fitting(content[i+2:])) && !isIDName(string(r.Cells[0])) {
			continue
		}
		if short && !t.fits(next) && 2*filled <= fullest {
			continue
		}
		return i
	}
	if len(t.fitting(content)) > 1 {
		return 0
	}
	return len(content) - 1
}

// findCommentedHeader returns the index of the comment that names the columns,
// as NumPy's and QIIME's do, or -1. first is the row below the comments.
func (t *locator) findCommentedHeader(above []table.Row, first table.Row, body []table.Row, named bool) int {
	start := len(above)
	for start > 0 && above[start-1].IsMarked() {
		start--
	}
	if start == len(above) {
		return -1
	}
	cells := first.Cells[:t.width]
	if named && (t.width == 1 || isClearHeader(cells, body)) {
		return -1
	}
	// A row of counts can pass for numeric names.
	mayBeData := slices.ContainsFunc(cells, table.IsNumber) && !isIDName(string(cells[0])) && !headsNumberedIDs(cells[0], column(body, 0))
	for i := start; i < len(above); i++ {
		r := t.withoutMark(above[i])
		if !t.fits(r) || r.Extent() != t.width {
			continue
		}
		tag := above[i].Cells[0]
		if tag[0] == '#' && t.width > 1 && isIDName(string(r.Cells[0])) {
			return i
		}
		// "#gene" and distinct words make a header, where "# a remark" does not.
		attached := tag[0] == '#' && len(tag) == len(r.Cells[0])+1
		names := countDistinct(r.Cells[:t.width]) == t.width && !slices.ContainsFunc(r.Cells, table.IsNumber)
		if i == len(above)-1 && (!named || mayBeData && attached && names) {
			return i
		}
	}
	return -1
}

func (t *locator) withoutMark(r table.Row) table.Row {
	r = r.Clone()
	r.Cells[0] = bytes.TrimLeft(r.Cells[0], "#! ")
	if t.grid.Delimiter == ' ' && len(r.Cells[0]) == 0 {
		r.Cells = r.Cells[1:]
	}
	return r
}

// isComment tells a comment from a row whose id starts with # or !.
func (t *locator) isComment(r table.Row) bool {
	if !t.fits(r) || r.Extent() == 1 {
		return true
	}
	if slices.ContainsFunc(r.Cells, table.IsNumber) {
		return false
	}
	// Ids such as #12 do not look like "# note", "!note" or "#q2:types".
	tag := r.Cells[0]
	if len(tag) == 1 || tag[0] == '!' || tag[1] == ' ' || tag[1] == '#' || bytes.ContainsAny(tag, ":=") {
		return true
	}
	return !hasDigit(tag) && wordsAboveNumbers(r.Cells[:t.width], t.body) > 0
}
