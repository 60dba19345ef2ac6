package table

import (
	"fmt"
	"path/filepath"
)

// LongError reports a table that has a row for each sample and feature.
type LongError struct {
	Path string
	// keys are the two columns that together tell the rows apart.
	keys [2]string
}

func (e *LongError) Error() string {
	return fmt.Sprintf("%s is a long table, with a row for each %q and %q; reshape it to one row for each sample, as pandas' pivot and R's pivot_wider do",
		filepath.Base(e.Path), e.keys[0], e.keys[1])
}
