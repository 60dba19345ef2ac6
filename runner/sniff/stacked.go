package sniff

import (
	"context"
	"errors"
	"fmt"
	"os"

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
