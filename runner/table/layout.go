package table

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ccaflow/ccaflow/runner/suggest"
)

// layout says what each column of a grid is. A column that it lacks is -1.
type layout struct {
	names []string
	named bool
	// index is a first column without a name, as R and pandas write.
	index int
	id    int
	// candidate is a column that may prove to hold the ids, or to be a feature.
	candidate int
	used      []int
}

// readLayout reads the header, if there is one, and gives the columns their roles.
func readLayout(g *grid, source Source, want Want) (*layout, error) {
	body, err := peek(&g.next, func(row) bool { return true })
	if err != nil {
		return nil, err
	}
	first := body[0]
	l := &layout{index: -1, id: -1, candidate: -1}
	if source.Header != nil {
		l.named = *source.Header
	} else if judged := judgeHeader(first.cells, body[1:]); judged == unclear {
		return nil, fmt.Errorf("%s: %s may hold names or data; set `header` to true or false", g.file, g.place(first.number))
	} else {
		l.named = judged == present
	}
	if l.named {
		body = body[1:]
		_, _ = g.next() // The header was read ahead, so this cannot fail.
	} else {
		g.notes = append(g.notes, g.file+" has no header, so its columns are V1, V2, ...")
	}
	if len(body) == 0 {
		return nil, fmt.Errorf("%s has a header but no rows", g.file)
	}
	l.names = make([]string, len(first.cells))
	for j, cell := range first.cells {
		if l.names[j] = textOf(cell); !l.named || len(cell) == 0 {
			l.names[j] = "V" + strconv.Itoa(j+1)
		}
	}
	if l.named && indexName.Match(first.cells[0]) {
		l.index = 0
	}
	names := newNameIndex(l.names)
	chosen, err := choose(names, source, want.Features)
	if err == nil {
		err = l.findID(names, source, want, chosen, body)
	}
	if err == nil {
		l.used = slices.DeleteFunc(chosen, func(j int) bool { return j == l.id || j == l.index })
		err = l.checkNames(names)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", g.file, err)
	}
	return l, nil
}

// choose returns the known features or, if there are none, the columns that
// `columns` and `exclude` leave.
func choose(names nameIndex, source Source, features []string) ([]int, error) {
	if features != nil {
		return findFeatures(names, features)
	}
	var chosen []int
	settled := make([]bool, len(names.names))
	for _, pattern := range source.Exclude {
		found, err := names.match(pattern)
		if err != nil {
			return nil, fmt.Errorf("`exclude`: %w", err)
		}
		for _, j := range found {
			settled[j] = true
		}
	}
	for _, pattern := range source.Columns {
		found, err := names.match(pattern)
		if err != nil {
			return nil, fmt.Errorf("`columns`: %w", err)
		}
		for _, j := range found {
			if !settled[j] {
				chosen, settled[j] = append(chosen, j), true
			}
		}
	}
	for j := range settled {
		if len(source.Columns) == 0 && !settled[j] {
			chosen = append(chosen, j)
		}
	}
	return chosen, nil
}

func findFeatures(names nameIndex, features []string) ([]int, error) {
	var found []int
	var lacking []string
	taken := make([]bool, len(names.names))
	for _, feature := range features {
		if len(names.all(feature)) == 0 {
			lacking = append(lacking, feature)
			continue
		}
		j, err := names.find(feature)
		if err != nil {
			return nil, err
		}
		// One column cannot stand for features that differ in case alone.
		if taken[j] {
			lacking = append(lacking, feature)
		}
		found, taken[j] = append(found, j), true
	}
	if lacking != nil {
		return nil, fmt.Errorf("it lacks columns of the training data: %s", suggest.List(lacking, 8))
	}
	return found, nil
}

func (l *layout) findID(names nameIndex, source Source, want Want, chosen []int, body []row) (err error) {
	if source.DeclinesID() {
		return nil
	}
	if source.ID != "" {
		if l.id, err = names.find(source.ID); err != nil {
			return fmt.Errorf("`id`: %w", err)
		}
		return nil
	}
	isFeature := func(j int) bool { return want.Features != nil && slices.Contains(chosen, j) }
	for _, name := range []string{want.ID, "id"} {
		if found := names.all(name); len(found) > 0 && !isFeature(found[0]) {
			l.id = found[0]
			return nil
		}
	}
	// An index of numbers gives way to real ids beside it.
	l.id = l.index
	first := l.index + 1
	if first == len(l.names) || isFeature(first) || l.index == 0 && !holdsIntegers(column(body, 0)) {
		return nil
	}
	switch cells := column(body, first); {
	case isIDName(l.names[first]), indexName.MatchString(l.names[first]),
		holdsText(cells) && !want.Frame && want.Features == nil && slices.Contains(chosen, first):
		l.id = first
	case holdsText(cells) || holdsIntegers(cells):
		l.candidate = first
	}
	return nil
}

func (l *layout) checkNames(names nameIndex) error {
	for _, j := range l.used {
		if len(names.exact[l.names[j]]) == 1 {
			continue
		}
		same := slices.DeleteFunc(slices.Clone(names.exact[l.names[j]]), func(k int) bool { return k == l.index })
		if len(same) > 1 {
			return fmt.Errorf("columns %d and %d are both called %q; rename one, or leave both out with `exclude`", same[0]+1, same[1]+1, l.names[j])
		}
	}
	return nil
}
