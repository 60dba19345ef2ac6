// Package sniff holds every guess at what a file means: its delimiter, header, ids, counters, annotations and codes for gaps.
//
// [Read] looks at a file's first rows, proposes a layout for whatever the source leaves unsaid, and has package table read that.
// Where a wrong guess could change a result, it returns a [Doubt]. A run refuses on a doubt, and a first workflow settles it
// in a [Proposal], whose keys the user can check.
package sniff

import (
	"context"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/table"
)

// Want says what a table is read for. Its zero value asks for a view's numbers.
type Want struct {
	// Frame asks for sample descriptions, which may be text.
	Frame bool
	// Features, if known, are the columns to read, in place of the source's choice.
	Features []string
	// ID names the id column of a like file, which is used if this file has it too.
	ID string
	// Some says that the table is one of a view's several, and has only some of the Features.
	Some bool
	// Aside names the columns that are no features if a view has them. They are kept as text, to choose its rows by.
	Aside []string
}

func (w Want) wanted() table.Wanted { return table.Wanted{Features: w.Features, Some: w.Some} }

// Table is a file as read, with what is still to be decided about it.
type Table struct {
	*table.Table
	Source table.Source
	// Candidate is a column that may hold the ids; only other files can tell.
	Candidate *Candidate

	// knownFeatures says that the columns were chosen by the training data.
	knownFeatures bool
	// shifted says that the ids count the rows, but from another start than those of a table beside it.
	shifted bool
	// named says that the file has a header.
	named bool
	// ahead counts the first of Names that stand before the ids in the file.
	ahead int
	// checked says that the values were checked in the tables that they came from.
	checked bool
	// wanted is what to take of a long table, once it is wide.
	wanted table.Wanted
}

// Read reads a table. Errors name the file, the place, and the key that would help.
func Read(ctx context.Context, source table.Source, want Want) (*Table, error) {
	if source.Pattern() != "" {
		return readPerSample(ctx, source, want)
	}
	if source.Long != nil {
		return open(ctx, source, want.Frame, func(g *table.Grid) (*Table, error) { return readLong(g, want) })
	}
	t, err := open(ctx, source, want.Frame, func(g *table.Grid) (*Table, error) { return readGrid(g, source, want) })
	if !want.Frame && mayBeLong(source, t, err) {
		// What else may go wrong in a second reading says less than the first did.
		long, _ := open(ctx, source, false, func(g *table.Grid) (*Doubt, error) { return findLong(g, want.Aside) })
		if long != nil {
			return nil, long
		}
	}
	return t, blameStack(ctx, source, err)
}

// open is [table.Open], but gives use a grid whose rows are all the table's.
func open[T any](ctx context.Context, source table.Source, frame bool, use func(*table.Grid) (*T, error)) (*T, error) {
	return table.Open(ctx, source, frame, func(g *table.Grid) (*T, error) {
		if err := locate(g); err != nil {
			return nil, err
		}
		return use(g)
	})
}

// locate leaves a grid only the rows of its table.
func locate(g *table.Grid) error {
	if g.NeedsDelimiter() {
		if err := split(g); err != nil {
			return err
		}
	}
	if g.Ragged {
		if err := crop(g); err != nil {
			return err
		}
	}
	return nil
}

func readGrid(g *table.Grid, source table.Source, want Want) (*Table, error) {
	if g.Source.Transpose {
		if err := transpose(g, want); err != nil {
			return nil, err
		}
	}
	g.Some = want.Some
	l, err := findLayout(g, want)
	if err != nil {
		return nil, err
	}
	if err := g.AddRoles(&l.Layout, want.Aside); err != nil {
		return nil, err
	}
	read, candidates, err := g.Read(&l.Layout)
	if err != nil {
		return nil, err
	}
	t := &Table{Table: read, Source: source, knownFeatures: want.Features != nil, named: l.Header}
	t.Warnings = l.warnings
	for t.ahead < len(l.Used) && l.Used[t.ahead] < l.ID {
		t.ahead++
	}
	if l.candidate >= 0 {
		t.Candidate = newCandidate(l.Names[l.candidate], l.Header, candidates, slices.Index(l.Used, l.candidate))
	}
	if want.Frame {
		t.doubtCodes(g.Source)
	}
	return t, nil
}

// findLayout guesses only where the file does not say what its columns are.
func findLayout(g *table.Grid, want Want) (*layout, error) {
	if !g.StatesLayout() {
		return proposeLayout(g, want)
	}
	stated, names, err := g.StatedLayout(want.Features)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", g.File, err)
	}
	l := &layout{Layout: stated, index: -1, candidate: -1}
	if want.Frame {
		l.index = l.ID // A description may share its name with the index.
	}
	if err := l.checkRepeats(g, names, want); err != nil {
		return nil, fmt.Errorf("%s: %w", g.File, err)
	}
	return l, nil
}

// Keep is [table.Table.Keep]. The ids must be settled, so no candidate remains.
func (t *Table) Keep(rows []int) *Table {
	kept := *t
	kept.Table, kept.Candidate = t.Table.Keep(rows), nil
	return &kept
}

// CheckValues doubts a view's numbers that seem to be no measurements: further ids, and codes for gaps in the given rows.
// The ids must be settled.
func (t *Table) CheckValues(rows []int) error {
	if t.Sparse != nil || t.checked {
		return nil
	}
	if !t.knownFeatures {
		if err := t.checkSecondIDs(); err != nil {
			return err
		}
	}
	return t.checkCodes(rows)
}
