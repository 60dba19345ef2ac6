package sniff

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/table"
)

// readStack returns the lines above a file's data if it takes `names` to read them, and otherwise nil.
// What is wrong with the file, a full reading reports.
func readStack(ctx context.Context, source table.Source) *stack {
	info, err := os.Stat(source.Path)
	if err != nil || !info.Mode().IsRegular() || source.Header != nil && !*source.Header {
		return nil // A pipe cannot be read twice.
	}
	s, _ := table.Open(ctx, source, false, func(g *table.Grid) (*stack, error) {
		if g.NeedsDelimiter() {
			if err := split(g); err != nil {
				return nil, err
			}
		}
		if !g.Ragged {
			return nil, errors.ErrUnsupported
		}
		return findStack(g)
	})
	if s == nil || !s.needsKey() {
		return nil
	}
	return s
}

// blameStack adds to the error of a reading that `names` would mend it, if that seems so.
func blameStack(ctx context.Context, source table.Source, err error) error {
	if err == nil || source.Names != "" {
		return err
	}
	s := readStack(ctx, source)
	if s == nil {
		return err
	}
	return fmt.Errorf("%w; lines %d to %d all seem to describe the columns, so set `names` to the one that names them, as in `names: %q`, or list the others under `%s`",
		err, s.lines[0].Number, s.lines[len(s.lines)-1].Number, s.keyOf(s.likeliest()), map[bool]string{false: "exclude_samples", true: "exclude"}[source.Transpose])
}

// takeNames sets `names` to a line of the stack.
func (in *Proposal) takeNames(line table.Row, reason string) {
	in.Names = in.stack.keyOf(line)
	in.Why["names"] = []string{fmt.Sprintf("several lines stand above the data, and line %d %s", line.Number, reason)}
}

// findIDsInStack takes for the header the line that holds another file's ids, as one of a sideways file's may.
func (in *Proposal) findIDsInStack(ctx context.Context, others []*Proposal) error {
	if in.stack == nil || in.Why["names"] == nil {
		return nil
	}
	holdsIDs := func(cells []string) bool {
		return slices.ContainsFunc(others, func(other *Proposal) bool {
			patterns, _ := findPatterns(cells, other.Samples(), false)
			return other != in && areDistinct(cells) && (patterns != nil || overlap(cells, other.Samples()))
		})
	}
	_, rows := in.firstColumn()
	if holdsIDs(rows) {
		return nil
	}
	for _, line := range in.stack.lines {
		if holdsIDs(lists.Map(in.stack.above(line), table.TextOf)) {
			in.takeNames(line, "holds another file's ids")
			return in.readOutline(ctx)
		}
	}
	return nil
}

// besideStack names the columns that stand before the label of the line of names. They describe the rows, whatever they hold.
func (in *Proposal) besideStack() (names []string) {
	if in.stack == nil {
		return nil
	}
	line, found := in.stack.find(in.Names)
	if !found {
		return nil
	}
	header := in.stack.header(line)
	_, label := labelOf(line)
	if table.IsFilled(header.Cells[label]) {
		return nil
	}
	id, _ := in.firstColumn()
	return slices.DeleteFunc(lists.Map(header.Cells[:label], table.TextOf), func(name string) bool {
		return name == id || !slices.Contains(in.outline.Names, name)
	})
}
