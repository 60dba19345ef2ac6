package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// Long names the columns of a table that has a row for each sample and feature.
type Long struct {
	Feature string `key:"feature" required:"true" help:"the column that names the feature"`
	Value   string `key:"value" required:"true" help:"the column of values"`
}

// longHeader is true unless the source says otherwise, since `long` names columns.
func (s Source) longHeader() *bool { return cmp.Or(s.Header, new(true)) }

// LongLayout returns the layout that reads a long table's values as one column, and its features as text.
// The columns of names are found by the returned index. The ids are left for the caller to find.
func (g *Grid) LongLayout(first Row) (l Layout, index NameIndex, err error) {
	l = Layout{Header: *g.Source.longHeader(), Names: NumberedNames(len(first.Cells)), ID: -1}
	for j, cell := range first.Cells {
		if l.Header && len(cell) > 0 {
			l.Names[j] = TextOf(cell)
		}
	}
	index = newNameIndex(l.Names)
	value, err := index.Find(g.Source.Long.Value)
	if err == nil {
		l.AlsoText, err = index.Find(g.Source.Long.Feature)
	}
	if err != nil {
		return l, index, fmt.Errorf("%s: `long`: %w", g.File, err)
	}
	l.Used = []int{value}
	return l, index, nil
}

// Widen gives a long table a row for each sample and a column for each feature, both in order of first appearance.
// A pair without a row is a gap.
func (t *Table) Widen() error {
	if t.FeatureOf == nil {
		return nil
	}
	for i, feature := range t.FeatureOf {
		if feature == "" || t.IDs[i] == "" {
			return fmt.Errorf("%s: %s lacks its id or its feature; fill it in or delete the row", t.File, t.Place(i))
		}
	}
	rowOf, ids := (&Column{Text: t.IDs}).Groups()
	columnOf, names := (&Column{Text: t.FeatureOf}).Groups()
	if err := checkMemory(t.File, len(ids), len(names), numberSize); err != nil {
		return fmt.Errorf("%w; check `id` and `long` too", err)
	}
	if err := t.checkSpelling(names, columnOf); err != nil {
		return err
	}
	values := slices.Repeat([]float64{math.NaN()}, len(ids)*len(names))
	filled := make([]bool, len(values))
	lines := make([]int, 0, len(ids))
	for i, value := range t.Values {
		at := rowOf[i]*len(names) + columnOf[i]
		if filled[at] {
			earlier := 0
			for rowOf[earlier] != rowOf[i] || columnOf[earlier] != columnOf[i] {
				earlier++
			}
			return fmt.Errorf("%s: sample %q has two values of %q, on %s and %s; keep one, tell them apart with a further column under `id`, or choose with `where`",
				t.File, t.IDs[i], t.FeatureOf[i], t.Place(earlier), t.Place(i))
		}
		values[at], filled[at] = value, true
		if rowOf[i] == len(lines) {
			lines = append(lines, t.Lines[i])
		}
	}
	t.IDs, t.Names, t.Values, t.Lines = ids, names, values, lines
	t.FeatureOf, t.Gaps, t.Aside = nil, nil, nil
	return nil
}

// checkSpelling refuses two features that differ only in case or spacing and never share a sample, which is how one misspelt feature looks.
func (t *Table) checkSpelling(names []string, columnOf []int) error {
	seen := map[string]int{}
	for j, name := range names {
		twin, found := seen[Fold(name)]
		seen[Fold(name)] = j
		if !found {
			continue
		}
		var ids [2][]string
		for i, column := range columnOf {
			if k := slices.Index([]int{twin, j}, column); k >= 0 {
				ids[k] = append(ids[k], t.IDs[i])
			}
		}
		if lists.Shared(ids[0], ids[1]) == 0 {
			return fmt.Errorf("%s: %s: %q differs from the feature %q only in case or spacing; spell them alike, or rename one", t.File, t.Place(slices.Index(columnOf, j)), name, names[twin])
		}
	}
	return nil
}
