package sniff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// readPerSample reads a view from a file of each sample. What the first file shows of its layout holds for all.
func readPerSample(ctx context.Context, source table.Source, want Want) (*Table, error) {
	if want.Frame {
		return nil, fmt.Errorf("%s: only a view can have a file for each sample; give one table", source.Pattern())
	}
	files, err := source.ChooseSampleFiles()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Pattern(), err)
	}
	r := &sampleReader{source: source}
	first, err := r.readFirst(ctx, files[0])
	if errors.Is(err, table.ErrWord) && source.Long == nil && source.Triangle == "" {
		return nil, fmt.Errorf("%s: to take one column of each file, set `long: {feature: COLUMN, value: COLUMN}`; without it all cells must be numbers, but in %w", source.Pattern(), err)
	} else if err != nil {
		return nil, err
	}
	if err := r.checkNumberedRows(ctx, first, files[1:]); err != nil {
		return nil, err
	}
	stack, err := table.NewStack(ctx, source, files, first.Table, first.named)
	if err != nil {
		return nil, err
	}
	if err := stack.Put(0, first.Table); err != nil {
		return nil, err
	}
	// Files start in order, so the first problem is the same whatever the timing.
	problems := make([]error, len(files))
	var failed atomic.Bool
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 1; i < len(files) && !failed.Load(); i++ {
		group.Go(func() error {
			t, err := r.read(ctx, files[i])
			if err == nil {
				err = stack.Put(i, t.Table)
			}
			if err != nil {
				problems[i] = err
				failed.Store(true)
			}
			return ctx.Err()
		})
	}
	if err := cmp.Or(group.Wait(), cmp.Or(problems...)); err != nil {
		return nil, err
	}
	return &Table{Table: stack.Table, Source: source, knownFeatures: true, named: true}, stack.Choose(source, want.wanted())
}

type sampleReader struct {
	source table.Source
	// settled says that text needs no more guesses, and labelled that its rows start with their names.
	settled, labelled bool
}

func (r *sampleReader) readFirst(ctx context.Context, file table.SampleFile) (*Table, error) {
	if r.source.Triangle != "" {
		if _, err := table.Open(ctx, r.source.ForSample(file), false, r.survey); err != nil {
			return nil, err
		}
		return r.read(ctx, file)
	}
	source := r.source.ForSample(file)
	plain := sampleReader{source: r.source, settled: true}
	first, err := open(ctx, source, false, func(g *table.Grid) (*Table, error) {
		if g.Delimiter != 0 {
			plain.source.Delimiter = string(rune(g.Delimiter))
		}
		return readGrid(g, source, Want{})
	})
	if err != nil || plain.source.Delimiter == "" || source.Transpose || r.source.Long != nil {
		return first, err
	}
	// Guessing costs a small file more than reading does, so the others are spared it if the first reads the same without.
	plain.source.Header, plain.labelled = &first.named, first.IDs != nil
	again, err := plain.read(ctx, file)
	if err == nil && slices.Equal(again.Lines, first.Lines) && slices.Equal(again.IDs, first.IDs) && slices.Equal(again.Names, first.Names) {
		*r = plain
	}
	return first, nil
}

// checkNumberedRows doubts a first column that has the same distinct whole numbers in two files, as the numbers of genes or regions would.
// As data they would be features, and the rows would not be matched by them.
func (r *sampleReader) checkNumberedRows(ctx context.Context, first *Table, others []table.SampleFile) error {
	c := first.Candidate
	if c == nil || !c.Used() || c.Distinct < max(2, first.Len()) || len(first.Names) < 2 || len(others) == 0 || r.source.Triangle != "" {
		return nil
	}
	second, err := r.read(ctx, others[0])
	if err != nil || second.Sparse != nil || len(second.Values) != len(first.Values) {
		return err
	}
	numbers := func(t *Table) []float64 {
		column := lists.Map(lists.Range(first.Len()), func(i int) float64 { return t.Values[i*len(first.Names)+c.position] })
		slices.Sort(column)
		return column
	}
	if !slices.Equal(numbers(first), numbers(second)) {
		return nil
	}
	return doubtf(r.source, "id", "%s: column %q has the same whole numbers in %s and %s; set `id: %s` if they name the rows, or `id: none` if they are measurements",
		r.source.Pattern(), c.Name, first.File, second.File, asYAML(c.Name))
}

func (r *sampleReader) read(ctx context.Context, file table.SampleFile) (*Table, error) {
	source := r.source.ForSample(file)
	return table.Open(ctx, source, false, func(g *table.Grid) (*Table, error) {
		if r.settled && g.Ragged {
			return r.readSettled(g)
		}
		if err := locate(g); err != nil {
			return nil, err
		}
		return readGrid(g, source, Want{})
	})
}

// contentRows makes a grid give only its rows of content. A square has no titles to find, and its empty or infinite diagonal would mislead that search.
func contentRows(g *table.Grid) error {
	if g.NeedsDelimiter() {
		if err := split(g); err != nil {
			return err
		}
	}
	all := g.Next
	g.Next = func() (table.Row, error) {
		for {
			row, err := all()
			if err != nil || row.IsContent() {
				return row, err
			}
		}
	}
	return nil
}

// survey settles from a square's shape whether it has a header and names of rows.
func (r *sampleReader) survey(g *table.Grid) (*struct{}, error) {
	if !g.Ragged {
		return nil, nil
	}
	if err := contentRows(g); err != nil {
		return nil, err
	}
	if g.Delimiter != 0 {
		r.source.Delimiter = string(rune(g.Delimiter))
	}
	var first table.Row
	height, width := 0, 0
	for ; ; height++ {
		row, err := g.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if height == 0 {
			first = g.HideGaps([]table.Row{row.Clone()})[0]
		}
		width = max(width, row.Extent())
	}
	if height < 2 || len(first.Cells) < 2 {
		return nil, fmt.Errorf("%s holds no square matrix, which `triangle` needs", g.File)
	}
	names := first.Cells[1:]
	if r.source.Header == nil {
		// With names on both axes the table is square too, but has no number in its corner.
		mayHaveBoth := height == width && len(first.Cells[0]) == 0
		switch {
		case slices.ContainsFunc(first.Cells, table.IsWord) && height != width-1, len(first.Cells) < width, height == width+1, mayHaveBoth && countsUp(names):
			r.source.Header = new(true)
		case mayHaveBoth && holdsIntegers(names) && countDistinct(names) == len(names):
			return nil, doubtf(r.source, "header", "%s: %s may hold names or data; set `header` to true or false", g.File, g.Place(first.Number))
		default:
			r.source.Header = new(false)
		}
	}
	if *r.source.Header {
		height--
	}
	r.settled, r.labelled = true, width == height+1
	return nil, nil
}

// countsUp is true of 0, 1, 2 and of 1, 2, 3, by which pandas and R head unnamed columns.
func countsUp(cells [][]byte) bool {
	start, _ := strconv.Atoi(string(cells[0]))
	for k, cell := range cells {
		if string(cell) != strconv.Itoa(start+k) {
			return false
		}
	}
	return start <= 1
}

func (r *sampleReader) readSettled(g *table.Grid) (*Table, error) {
	if err := contentRows(g); err != nil {
		return nil, err
	}
	first, err := g.Next()
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s holds no table: it is empty, or all comments", g.File)
	} else if err != nil {
		return nil, err
	}
	l := &table.Layout{Header: *r.source.Header, ID: -1, AlsoText: -1}
	first = first.Clone()
	if l.Header && r.labelled {
		body, err := g.Peek(func(table.Row) bool { return true })
		if err != nil {
			return nil, err
		}
		if len(body) > 0 && body[0].Extent() == len(first.Cells)+1 {
			first = withRowNames(first)
		}
	}
	width := first.Extent()
	if !l.Header && r.source.Triangle == "" {
		width = len(first.Cells) // The last cell may be a gap.
	}
	l.Names, l.Used = table.NumberedNames(width), lists.Range(width)
	if l.Header {
		l.Names = lists.Map(first.Cells[:width], table.TextOf)
	}
	if r.labelled {
		l.ID, l.Used = 0, l.Used[1:]
	}
	g.Crop(table.Bounds{First: first, Width: width})
	read, _, err := g.Read(l)
	return &Table{Table: read, named: l.Header}, err
}
