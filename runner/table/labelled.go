package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// block is a matrix of numbers, without names.
type block interface {
	dims() (rows, columns int)
	transpose()
	cell(i, j int) ([]byte, error)
	// fill writes the used columns into values, row by row.
	fill(used []int, values []float64) error
}

// labelled is an array with the names, if any, of its samples and features.
type labelled struct {
	block
	// shape is that of the array in the file.
	shape         []int
	ids, features *nameList
	// upright says that the block has its samples in rows already, whatever `transpose` says.
	upright bool
	// side is the size of the square matrices whose triangles the block holds, or 0. The features' names are then those of their rows.
	side  int
	notes []string
}

// nameList names the places along one axis of an array.
type nameList struct {
	// origin is its file or variable, for messages.
	origin string
	names  []string
}

// check refuses a list that has not one name for each place. A nil list fits.
func (n *nameList) check(file string, count int, noun string, across int) error {
	if n == nil || len(n.names) == count {
		return nil
	}
	advice := "give one name for each, without a heading"
	if len(n.names) == across {
		advice = "they would fit the other axis, so check `transpose`, `row_names` and `column_names`"
	}
	return fmt.Errorf("%s has %d %s, but %s has %d names; %s", file, count, noun, n.origin, len(n.names), advice)
}

// axes returns the keys' names for the samples and for the features.
func (s Source) axes() (ids, features string) {
	if s.Transpose {
		return s.ColumnNames, s.RowNames
	}
	return s.RowNames, s.ColumnNames
}

// readNameFiles takes the names that the source gives in files of their own.
func (b *labelled) readNameFiles(ctx context.Context, source Source) (err error) {
	ids, features := source.axes()
	if source.IsNameFile(ids) {
		if b.ids, err = readNames(ctx, ids); err != nil {
			return err
		}
	}
	if source.IsNameFile(features) {
		b.features, err = readNames(ctx, features)
	}
	return err
}

// grid shows the array as a table, with its ids as a first column.
func (b *labelled) grid(in *input, source Source) (*Grid, error) {
	if err := b.readNameFiles(in.ctx, source); err != nil {
		return nil, err
	}
	if source.Triangle != "" && b.side == 0 {
		if err := b.takeTriangles(in.name); err != nil {
			return nil, err
		}
	}
	if len(b.shape) != 1 && len(b.shape) != 2 {
		return nil, fmt.Errorf("%s has %d dimensions; reshape it to samples by features or, if it holds a square matrix for each sample, set `triangle: upper`", in.name, len(b.shape))
	}
	if source.Transpose && !b.upright {
		b.transpose()
	}
	rows, columns := b.dims()
	if rows == 0 || columns == 0 {
		return nil, fmt.Errorf("%s holds no table: it has %d rows and %d columns", in.name, rows, columns)
	}
	noun := "features"
	if b.side > 0 {
		noun = "columns in each matrix"
	}
	if err := cmp.Or(b.ids.check(in.name, rows, "samples", columns), b.features.check(in.name, cmp.Or(b.side, columns), noun, rows)); err != nil {
		return nil, err
	}
	if b.side > 0 {
		b.features = &nameList{names: pairNames(cmp.Or(b.features, &nameList{names: NumberedNames(b.side)}).names)}
	}
	t := b.table(source)
	if t.names != nil && source.Header != nil {
		return nil, fmt.Errorf("%s: `header` does not apply to an array that has names; remove it", in.name)
	}
	g, err := t.grid(in.name)
	if err == nil {
		g.Notes = b.notes
	}
	return g, err
}

func (b *labelled) table(source Source) *typed {
	t := &typed{cell: b.cell, transposed: source.Transpose, allData: b.side > 0 || source.shown != "", hasIDs: b.ids != nil && !source.DeclinesID()}
	t.rows, t.columns = b.dims()
	t.fill = func(_ *Grid, l *Layout, values []float64) error { return b.fill(t.inBlock(l.Used), values) }
	if s, ok := b.block.(*sparseBlock); ok {
		t.sparse = s.matrix()
	}
	if b.features != nil {
		t.names = b.features.names
	} else if t.hasIDs {
		t.names = NumberedNames(t.columns)
	}
	if t.hasIDs {
		t.names = slices.Concat([]string{"id"}, t.names)
		t.columns++
		t.cell = func(i, j int) ([]byte, error) {
			if j == 0 {
				return trimmed(b.ids.names[i]), nil
			}
			return b.cell(i, j-1)
		}
	}
	return t
}

// inBlock returns the places that some of the table's columns have among its numbers.
func (t *typed) inBlock(columns []int) []int {
	if !t.hasIDs {
		return columns
	}
	return lists.Map(columns, func(j int) int { return j - 1 })
}

// NumberedNames returns V1, V2 and so on, for columns without names.
func NumberedNames(count int) []string {
	return lists.Map(lists.Range(count), func(j int) string { return "V" + strconv.Itoa(j+1) })
}

// StatesLayout is true of an array that came with ids, is sparse, or holds triangles or a single sample. All its numbers are data.
func (g *Grid) StatesLayout() bool {
	return g.typed != nil && (g.typed.hasIDs || g.typed.sparse != nil || g.typed.allData)
}

// StatedLayout returns the layout of such a grid, and the index of [Grid.Choose].
func (g *Grid) StatedLayout(features []string) (Layout, NameIndex, error) {
	t := g.typed
	l := Layout{Header: t.names != nil, ID: -1, AlsoText: -1}
	names := NumberedNames(t.columns)
	for j, name := range t.names {
		names[j] = cmp.Or(TextOf(trimmed(name)), names[j])
	}
	if t.hasIDs {
		names[0] = cmp.Or(t.names[0], "id")
	}
	index, unique, chosen, err := g.Choose(names, features)
	if err != nil {
		return l, index, err
	}
	switch stated := g.Source.ID; {
	case t.hasIDs && (stated == "" || stated == "id" || stated == t.names[0]):
		l.ID = 0
	case t.hasIDs:
		return l, index, fmt.Errorf("its ids are not in a column, so remove `id: %s`", stated)
	case stated != "" && !g.Source.DeclinesID():
		if l.ID, err = index.Find(stated); err != nil {
			return l, index, fmt.Errorf("`id`: %w", err)
		}
	}
	l.Names = unique
	if l.ID >= 0 {
		l.IDName = unique[l.ID]
	}
	l.Used = slices.DeleteFunc(chosen, func(j int) bool { return j == l.ID })
	if !g.frame && features == nil {
		l.Used = slices.DeleteFunc(l.Used, t.copiesIndex)
	}
	return l, index, nil
}
