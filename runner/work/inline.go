package work

import (
	"context"

	"github.com/ccaflow/ccaflow/runner/lists"
)

// Inline computes everything on the caller's core, and keeps nothing. It serves
// work that is itself part of a unit, such as the search in one permutation.
type Inline struct{}

// Run implements [Runner].
func (Inline) Run(ctx context.Context, all ...Series) error {
	for _, series := range all {
		err := series.Compute(ctx, lists.Range(series.Units), func(unit int, value any) error {
			series.Take(unit, value)
			return nil
		})
		if series.Release != nil {
			series.Release()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Do implements [Runner].
func (Inline) Do(_ context.Context, compute func() error) error { return compute() }
