package table

import (
	"fmt"
	"path/filepath"

	"github.com/ccaflow/ccaflow/runner/suggest"
)

// AnnotationError reports columns of a transposed file that hold numbers, but
// seem to describe the features and not to be samples.
type AnnotationError struct {
	Path string
	// Columns are the names to put under `exclude_samples`.
	Columns []string
}

func (e *AnnotationError) Error() string {
	return fmt.Sprintf("%s: these columns may describe the features, and not be samples: %s; list them under `exclude_samples` or, if they are samples, set `sample_pattern: \"*\"`",
		filepath.Base(e.Path), suggest.List(e.Columns, 30))
}
