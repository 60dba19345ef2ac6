package sniff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/table"
)

// layout is a proposal of what each column of a grid is. A column that it lacks is -1.
type layout struct {
	table.Layout
	// index is the column that R or pandas wrote for its row names.
	index int
	// candidate is a column that may prove to hold the ids, or to be a feature.
	candidate int
	warnings  []string
}

// proposeLayout looks at a grid's first rows, finds whether it has a header, and gives the columns their roles.
func proposeLayout(g *table.Grid, want Want) (*layout, error) {
	body, err := g.Peek(func(table.Row) bool { return true })
	if err != nil {
		return nil, err
	}
	first := body[0]
	body = g.HideGaps(body)
	l := &layout{Layout: table.Layout{ID: -1}, index: -1, candidate: -1}
	if g.Source.Header != nil {
		l.Header = *g.Source.Header
	} else {
		header := guessHeader(body[0].Cells, body[1:])
		if header == unclear {
			return nil, doubtf(g.Source, "header", "%s: %s may hold names or data; set `header` to true or false", g.File, g.Place(first.Number))
		}
		l.Header = header == present
	}
	switch {
	case l.Header:
		body = body[1:]
	case g.IsTransposed():
		g.Notes = append(g.Notes, g.File+" has no column of names, so its features are V1, V2, ...")
	default:
		g.Notes = append(g.Notes, g.File+" has no header, so its columns are V1, V2, ...")
	}
	if len(body) == 0 {
		return nil, fmt.Errorf("%s has a header but no rows", g.File)
	}
	l.Names = make([]string, len(first.Cells))
	for j, cell := range first.Cells {
		l.Names[j] = table.TextOf(cell)
		if !l.Header || len(cell) == 0 {
			l.Names[j] = "V" + strconv.Itoa(j+1)
		}
	}
	if l.Header && indexName.Match(first.Cells[0]) {
		l.index = 0
	}
	if err := l.assign(g, want, body); err != nil {
		return nil, fmt.Errorf("%s: %w", g.File, err)
	}
	if g.Source.Transpose && g.Source.ChoosesSamples() && !l.Header && g.Source.Header == nil {
		return nil, doubtf(g.Source, "header", "%s: the first column may hold names or a sample; set `header` to true or false", g.File)
	}
	if l.ID >= 0 && l.ID != l.index {
		l.IDName = l.Names[l.ID]
	}
	l.AlsoText = l.candidate
	return l, nil
}

// assign finds the ids and the columns to use.
func (l *layout) assign(g *table.Grid, want Want, body []table.Row) error {
	source := g.Source
	names, unique, chosen, err := g.Choose(l.Names, want.Features)
	if err != nil {
		return err
	}
	l.Names = unique
	unnamed := l.index
	var counters []int
	if l.Header && !g.IsTransposed() {
		counters = l.findCounters(source, want, chosen, body)
	}
	if err := l.findID(names, source, want, chosen, counters, body); err != nil {
		return err
	}
	// `exclude_samples` and `sample_pattern` match ids, so a source with either says that the file has some.
	if source.ChoosesSamples() && !source.DeclinesID() && l.ID < 0 {
		if g.IsTransposed() {
			l.candidate = 0
		}
		l.ID, l.candidate = l.candidate, -1
	}
	if want.Frame {
		counters = nil // The order of the rows may be a confound.
	}
	for _, j := range counters {
		if slices.Contains(chosen, j) {
			g.Notef("column %q counts the rows, so it is no feature; to use it, name it in `columns`", l.Names[j])
		}
	}
	l.Used = slices.DeleteFunc(chosen, func(j int) bool { return j == l.ID || j == unnamed || slices.Contains(counters, j) })
	last := len(l.Names) - 1
	if g.IsTransposed() && !want.Frame && want.Features == nil && source.Columns == nil && slices.Contains(l.Used, last) && isSummary(l.Names[last]) {
		return doubtf(source, "exclude", "%s %d, %q, looks like a summary; leave it out with `exclude` or, if it is a feature, set `columns: [\"*\"]`",
			g.FeatureNoun(), g.FeatureNumber(last), l.Names[last]).propose(l.Names[last:], summaryLine)
	}
	return l.checkRepeats(g, names, want)
}

// findID takes the ids from the column that the source names, or one called id, or the row names, or the first column after
// any counters. If only other files can tell whether that column holds ids, it becomes the candidate.
func (l *layout) findID(names table.NameIndex, source table.Source, want Want, chosen, counters []int, body []table.Row) (err error) {
	if source.DeclinesID() {
		return nil
	}
	if source.ID != "" {
		if l.ID, err = names.Find(source.ID); err != nil {
			return fmt.Errorf("`id`: %w", err)
		}
		return nil
	}
	isFeature := func(j int) bool { return want.Features != nil && slices.Contains(chosen, j) }
	for _, name := range []string{want.ID, "id"} {
		if found := names.All(name); len(found) > 0 && !isFeature(found[0]) {
			l.ID = found[0]
			return nil
		}
	}
	// Row names are the ids, unless they are only numbers and real ids stand beside them.
	l.ID = l.index
	if l.index == 0 && !holdsIntegers(column(body, 0)) {
		return nil
	}
	// Each saving by R or pandas puts a new counter in front, so the last is the oldest, and may be ids that another file has too.
	for slices.Contains(counters, l.index+1) {
		l.index++
		l.ID, l.candidate = l.index, l.index
	}
	if l.ID >= 0 && madeUpName.MatchString(l.Names[l.ID]) {
		l.candidate = -1
	}
	first := l.index + 1
	if first == len(l.Names) || isFeature(first) {
		return nil
	}
	switch cells := column(body, first); {
	case isIDName(l.Names[first]), indexName.MatchString(l.Names[first]),
		holdsText(cells) && !want.Frame && want.Features == nil && slices.Contains(chosen, first):
		l.ID, l.candidate = first, -1
	case holdsText(cells) || holdsIntegers(cells):
		l.candidate = first
	}
	return nil
}

// checkRepeats warns of features that share a name, as genes often do. Ids and
// descriptions are looked up by name, so theirs must be unique.
func (l *layout) checkRepeats(g *table.Grid, names table.NameIndex, want Want) error {
	var repeated []string
	var example string
	seen := map[string]bool{}
	for _, j := range l.Used {
		name, namesakes := names.Namesakes(j)
		if len(namesakes) == 1 || seen[name] {
			continue
		}
		seen[name] = true
		same := slices.DeleteFunc(slices.Clone(namesakes), func(k int) bool { return k == l.index })
		if len(same) < 2 {
			continue
		}
		if want.Frame || slices.Contains(same, l.ID) || isIDName(name) {
			return fmt.Errorf("%ss %d and %d are both called %q; rename one, or leave both out with `exclude`",
				g.FeatureNoun(), g.FeatureNumber(same[0]), g.FeatureNumber(same[1]), name)
		}
		repeated, example = append(repeated, name), cmp.Or(example, l.Names[namesakes[1]])
	}
	if repeated != nil {
		l.warnings = append(l.warnings, fmt.Sprintf("%s: these names stand on several %ss: %s; each is a feature of its own, numbered in the file's order, as in %s",
			g.File, g.FeatureNoun(), suggest.List(repeated, 8), example))
	}
	return nil
}
