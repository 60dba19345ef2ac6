package infer

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/results"
)

// stack puts the views' tables one under another.
func stack(parts []*mat.Dense) *mat.Dense {
	stacked := parts[0]
	for _, part := range parts[1:] {
		longer := &mat.Dense{}
		longer.Stack(stacked, part)
		stacked = longer
	}
	return stacked
}

// unstack returns one view's rows of a table with all features.
func unstack(stacked *mat.Dense, fit *results.Fit, view int) *mat.Dense {
	from := 0
	for _, earlier := range fit.Views[:view] {
		from += len(earlier.Features)
	}
	return mat.DenseCopyOf(stacked.Slice(from, from+len(fit.Views[view].Features), 0, stacked.RawMatrix().Cols))
}
