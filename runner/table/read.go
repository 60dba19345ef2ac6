package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
)

// Table is a file as read.
type Table struct {
	// File is the base name, for messages.
	File string
	// Lines holds each row's line in the file, or its column if transposed.
	Lines []int
	// Gaps lists the rows that follow a row of empty cells.
	Gaps []int
	// IDs is nil if the file has none. IDName is "" if their column has no name.
	IDs    []string
	IDName string
	// Names are the names of the columns, without the ids'.
	Names []string
	// Values holds a view's numbers row by row, with NaN where missing.
	Values []float64
	// Sparse holds them in place of Values, if the file is sparse and has no gaps.
	Sparse *matrix.Sparse
	// Frame holds sample descriptions, in place of Values.
	Frame *Frame
	// Aside holds the columns of a view that describe its rows, or is nil.
	Aside *Frame
	// FeatureOf has the feature of each row of a long table, until [Table.Widen].
	FeatureOf []string
	// Notes say how the file was read, for the log. Warnings belong with the results.
	Notes, Warnings []string

	place func(number int) string
}

// Open keeps a source's file open while use runs. The file is read as a [Frame] if frame is set, and otherwise as a view's numbers.
func Open[T any](ctx context.Context, source Source, frame bool, use func(*Grid) (*T, error)) (*T, error) {
	name := filepath.Base(source.Path)
	if err := source.Check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	in, format, err := openSource(ctx, source.Path)
	if err != nil {
		return nil, err
	}
	defer in.close()
	in.name = cmp.Or(source.shown, in.name)
	if err := format.checkKeys(name, source); err != nil {
		return nil, err
	}
	g, err := format.open(in, source)
	if err == nil {
		err = g.apply(source, frame)
	}
	var result *T
	if err == nil {
		result, err = use(g)
	}
	if in.failure != nil {
		return nil, in.failure
	}
	return result, err
}

// apply gives a newly opened grid the keys that all formats share.
func (g *Grid) apply(source Source, frame bool) error {
	g.Source, g.frame = source, frame
	if source.Decimal != "" {
		g.notation.mark = source.Decimal[0]
	}
	g.notation.gaps = newGapMarks(source.Missing)
	g.notation.keepsInfinite = source.square
	t := g.typed
	if t == nil {
		return nil
	}
	if source.Header == nil {
		g.Source.Header = new(t.names != nil)
	}
	g.Source.Transpose = source.Transpose && !t.transposed
	if g.isDirect() {
		return nil
	}
	return checkMemory(g.File, t.rows, t.columns, textSize)
}

// isDirect reports whether binary numbers can go into a view without becoming text on the way.
func (g *Grid) isDirect() bool {
	return g.typed != nil && !g.frame && !g.Source.Transpose && *g.Source.Header == (g.typed.names != nil)
}

// Layout says what each column of a grid is. Columns count from 0, and one that the grid lacks is -1.
type Layout struct {
	// Header says that the first row holds names, and no data.
	Header bool
	// Names has a name for every column.
	Names []string
	// ID is the column of ids. IDName is "" if there is none, or if the file gives it no name.
	ID     int
	IDName string
	// MoreID lists the further columns of the ids, and Aside those for [Table.Aside].
	MoreID, Aside []int
	// Used lists the columns of data.
	Used []int
	// AlsoText is a column whose cells are wanted as written, whether or not it is used.
	AlsoText int
}

// Read reads the rest of the grid. It returns the table, and the cells of the layout's column AlsoText.
// Errors name the file, the place, and the key that would help.
func (g *Grid) Read(l *Layout) (t *Table, text []string, err error) {
	var samples *sampleFilter
	if !g.Source.Transpose {
		samples = newSampleFilter(g.Source)
	}
	if samples != nil && l.ID < 0 {
		return nil, nil, fmt.Errorf("%s has no ids for `exclude_samples` or `sample_pattern` to match; set `id` to their column", g.File)
	}
	if !g.frame && len(l.Used) == 0 {
		return nil, nil, fmt.Errorf("%s has no %ss besides its ids; check `columns`, `exclude` and `delimiter`", g.File, g.FeatureNoun())
	}
	if l.Header {
		if _, err := g.Next(); err != nil {
			return nil, nil, err
		}
	}
	t = &Table{File: g.File, IDName: l.IDName, Names: lists.Pick(l.Names, l.Used), Notes: g.Notes, place: g.placer()}
	if g.isDirect() {
		text, err = g.typed.collect(g, l, samples, t)
	} else {
		text, err = collectRows(g, l, samples, t)
	}
	if err != nil {
		return nil, nil, err
	}
	return t, text, nil
}

// collector gathers the used cells of each row.
type collector interface {
	add(r Row) error
	finish(t *Table) error
}

// collectRows reads the rows that samples keeps, or all if it is nil.
func collectRows(g *Grid, l *Layout, samples *sampleFilter, t *Table) (text []string, err error) {
	var cells collector = &numberCollector{Grid: g, Layout: l}
	if g.frame {
		cells = &frameCollector{Grid: g, Layout: l, text: make([][]string, len(l.Used))}
	}
	ids, aside := idJoiner{Grid: g, Layout: l}, newAside(g, l)
	for {
		r, err := g.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if l.ID >= 0 {
			written, err := ids.id(r.Number, func(j int) string { return TextOf(r.Cells[j]) })
			if err != nil {
				return nil, err
			}
			id, kept := samples.apply(written)
			if !kept {
				continue
			}
			t.IDs = append(t.IDs, id)
		}
		if err := cmp.Or(cells.add(r), aside.add(r)); err != nil {
			return nil, err
		}
		if r.afterGap {
			t.Gaps = append(t.Gaps, len(t.Lines))
		}
		t.Lines = append(t.Lines, r.Number)
		if l.AlsoText >= 0 {
			text = append(text, TextOf(r.Cells[l.AlsoText]))
		}
	}
	if err := samples.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", g.File, err)
	}
	return text, cmp.Or(cells.finish(t), aside.finishAside(t))
}

// placer returns [Grid.Place] without keeping the grid's cells in memory.
func (g *Grid) placer() func(int) string {
	bare := &Grid{lines: g.lines}
	if g.typed != nil {
		bare.typed = &typed{}
	}
	return bare.Place
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.Lines) }

// Place says where row i is in the file, as in "line 12".
func (t *Table) Place(i int) string { return t.place(t.Lines[i]) }
