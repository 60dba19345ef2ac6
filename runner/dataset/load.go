package dataset

import (
	"context"
	"errors"

	"github.com/ccaflow/ccaflow/runner/table"
)

// Load reads a data set's files, up to jobs at a time.
func Load(ctx context.Context, spec Spec, seed uint64, jobs int) (*Dataset, error) {
	return nil, errors.ErrUnsupported
}

// ReadNew reads further rows of views whose features are known.
func ReadNew(ctx context.Context, views []ViewSpec, features [][]string, samples *table.Source, jobs int) (*Rows, error) {
	return nil, errors.ErrUnsupported
}
