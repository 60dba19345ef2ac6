package sniff

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// A long table has few columns, and fewer still of measurements.
const (
	widestLong       = 16
	mostLongMeasures = 4
	mostLongRows     = 200_000
)

// mayBeLong reports whether a first reading ended as it would for a table with a row for each sample and feature:
// with a word among the numbers, or with a few measurements under repeated names.
func mayBeLong(source table.Source, t *Table, err error) bool {
	switch {
	case source.DeclinesID(), err == nil && (t.Aside != nil || t.Sparse != nil):
		return false
	case err != nil && !IsDoubtOn(err, "exclude_samples") && !errors.Is(err, table.ErrWord):
		return false
	case err == nil && source.Transpose && (t.Warnings == nil || t.Len() > mostLongMeasures):
		return false
	case err == nil && !source.Transpose && (len(t.Names) > mostLongMeasures || !repeatsOften(t.IDs)):
		return false
	}
	info, err := os.Stat(source.Path)
	return err == nil && info.Mode().IsRegular() // A pipe cannot be read twice.
}

func repeatsOften(ids []string) bool {
	distinct := map[string]bool{}
	for _, id := range ids {
		distinct[id] = true
	}
	return len(ids) > 0 && 2*len(distinct) <= len(ids)
}

// findLong doubts a table with a row for each sample and feature: two columns whose values repeat, but never together.
// It returns nil if there are none, or if some column identifies the rows alone.
func findLong(g *table.Grid, aside []string) (*Doubt, error) {
	var rows []table.Row
	for len(rows) < mostLongRows {
		r, err := g.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil || len(r.Cells) > widestLong {
			return nil, err
		}
		rows = append(rows, r.Clone())
	}
	names, body := rows[0].Cells, rows[1:]
	var labels, codes []int
	var measures []int
	for j, name := range names {
		cells := column(body, j)
		distinct := countDistinct(cells)
		text := holdsText(cells)
		repeats := len(cells) == len(body) && distinct > 1 && 2*distinct <= len(body)
		switch {
		case distinct == len(body) && (text || isIDName(string(name))):
			return nil, nil
		case slices.ContainsFunc(aside, func(chooser string) bool { return table.Fold(chooser) == table.Fold(string(name)) }):
		case text && repeats:
			labels = append(labels, j)
		case repeats:
			codes = append(codes, j)
		case !text && !isCounter(string(name), cells):
			measures = append(measures, j)
		}
	}
	if len(measures)+len(codes) > mostLongMeasures+1 || len(measures) > mostLongMeasures {
		return nil, nil
	}
	keys := slices.Concat(labels, codes)
	for i, a := range keys {
		for _, b := range keys[i+1:] {
			// Two keys leave a third column for the values.
			if len(names) > 2 && tellApart(body, a, b) {
				return doubtLong(g, lists.Map(names, table.TextOf), min(a, b), max(a, b), mostVariedFirst(body, slices.Concat(measures, codes))), nil
			}
		}
	}
	return nil, nil
}

// mostVariedFirst sorts columns so that the values come before the numbers that describe a sample or a feature, which repeat with it.
func mostVariedFirst(rows []table.Row, columns []int) []int {
	slices.SortStableFunc(columns, func(a, b int) int { return countDistinct(column(rows, b)) - countDistinct(column(rows, a)) })
	return columns
}

// tellApart is true if no two rows agree in both columns.
func tellApart(rows []table.Row, a, b int) bool {
	seen := map[[2]string]bool{}
	for _, r := range rows {
		pair := [2]string{string(r.Cells[a]), string(r.Cells[b])}
		if seen[pair] {
			return false
		}
		seen[pair] = true
	}
	return true
}

// doubtLong proposes the keys for a long table. Of its two columns of names, the first is taken for the ids unless only the second is called so.
func doubtLong(g *table.Grid, names []string, first, second int, numeric []int) *Doubt {
	id, feature := names[first], names[second]
	if table.Fold(feature) == table.Fold(g.Source.ID) || g.Source.ID == "" && isIDName(feature) && !isIDName(id) {
		id, feature = feature, id
	}
	value := "COLUMN"
	if at := slices.IndexFunc(numeric, func(j int) bool { return j != first && j != second }); at >= 0 {
		value = names[numeric[at]]
	}
	return doubtf(g.Source, "long", "%s is a long table, with a row for each %q and %q; read it with `id: %s, long: {feature: %s, value: %s}` or, if those are visits, keep one with `where`, or all with `id: [%[4]s, %[5]s]`",
		g.File, names[first], names[second], asYAML(id), asYAML(feature), asYAML(value))
}

func asYAML(name string) string {
	if strings.ContainsAny(name, ",:[]{}#&*!|>'\"%@`") {
		return strconv.Quote(name)
	}
	return name
}

// readLong reads a table under the source's `long`. If it has columns for `where`, it stays long until they have been used.
func readLong(g *table.Grid, want Want) (*Table, error) {
	if want.Frame {
		return nil, fmt.Errorf("%s: only a view can be `long`; give a table with one row for each sample or feature", g.File)
	}
	head, err := g.Peek(func(table.Row) bool { return true })
	if err != nil {
		return nil, err
	}
	l, index, err := g.LongLayout(head[0])
	if err != nil {
		return nil, err
	}
	if l.Header && len(head) == 1 {
		return nil, fmt.Errorf("%s has a header but no rows", g.File)
	}
	if l.ID, err = findLongID(g, &l, index, want, head[1:]); err != nil {
		return nil, err
	}
	l.IDName = l.Names[l.ID]
	if err := g.AddRoles(&l, want.Aside); err != nil {
		return nil, err
	}
	read, features, err := g.Read(&l)
	if err != nil {
		return nil, err
	}
	read.FeatureOf = features
	t := &Table{Table: read, Source: g.Source, knownFeatures: true, named: true, wanted: want.wanted()}
	if t.Aside != nil {
		return t, nil
	}
	return t, t.Widen()
}

// findLongID takes the column that the source names, or else one called id, the only other column, or the first if it is named like ids.
func findLongID(g *table.Grid, l *table.Layout, index table.NameIndex, want Want, body []table.Row) (int, error) {
	others := slices.DeleteFunc(lists.Range(len(l.Names)), func(j int) bool { return j == l.AlsoText || j == l.Used[0] })
	if g.Source.ID != "" {
		j, err := index.Find(g.Source.ID)
		if err != nil {
			return 0, fmt.Errorf("%s: `id`: %w", g.File, err)
		}
		if !slices.Contains(others, j) {
			return 0, fmt.Errorf("%s: column %q cannot be under both `id` and `long`", g.File, l.Names[j])
		}
		return j, nil
	}
	others = slices.DeleteFunc(others, func(j int) bool {
		cells := column(body, j)
		isIndex := j == 0 && len(others) > 1 && holdsIntegers(cells) && countDistinct(cells) == len(body) && (l.Names[j] == "V1" || isCounter(l.Names[j], cells))
		return isIndex || slices.ContainsFunc(want.Aside, func(name string) bool { return table.Fold(name) == table.Fold(l.Names[j]) })
	})
	for _, name := range []string{want.ID, "id"} {
		if found := index.All(name); found != nil && slices.Contains(others, found[0]) {
			return found[0], nil
		}
	}
	if len(others) == 1 || len(others) > 1 && (isIDName(l.Names[others[0]]) || others[0] == 0 && holdsText(column(body, 0))) {
		return others[0], nil
	}
	return 0, doubtf(g.Source, "id", "%s: it is unclear which column of this long table names the samples; set `id` to it", g.File)
}

// Widen is [table.Table.Widen], and then chooses the features. It leaves any other table as it is.
func (t *Table) Widen() error {
	if t.FeatureOf == nil {
		return nil
	}
	if err := t.Table.Widen(); err != nil {
		return err
	}
	return t.Choose(t.Source, t.wanted)
}
