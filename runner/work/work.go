// Package work describes long computations as units that can be kept and spread
// over cores, without saying how. work/local and slurm do that.
package work

import (
	"context"
)

// Runner computes units of work, or finds them done.
type Runner interface {
	// Run hands every unit of each series to its Take, or returns an error.
	Run(ctx context.Context, all ...Series) error
	// Do runs a short computation that is not worth keeping, once a core is free.
	Do(ctx context.Context, compute func() error) error
}

// Series is a list of units that share their set-up, such as the permutations of a test.
type Series struct {
	Units int
	// ID is a digest of all that a unit's value depends on.
	ID func(unit int) string
	// Fits has the number of fits in each unit. It starts again after its last.
	Fits []int
	// Batch is the most units for one call of Compute, where they are spread over cores.
	Batch int
	// Together, if above 1, is the length of each run of units that share work, and so belong in one batch.
	Together int
	// Spreads is set if Compute can use idle cores; see [SpareCores].
	Spreads bool
	// Compute works out some units, and emits a pointer to each one's value. A value
	// must not depend on which other units come with it.
	Compute func(ctx context.Context, units []int, emit func(unit int, value any) error) error
	// New returns a pointer to an empty value.
	New func() any
	// Take receives each unit once, in no set order but one at a time.
	Take func(unit int, value any)
	// Release, if set, frees the set-up once nothing more will be computed.
	Release func()
}

// FitsOf counts those of one unit.
func (s Series) FitsOf(unit int) int { return s.Fits[unit%len(s.Fits)] }

// AllFits counts those of all units, which are a multiple of the entries of Fits.
func (s Series) AllFits() (count int) {
	for _, fits := range s.Fits {
		count += fits * (s.Units / len(s.Fits))
	}
	return count
}

type spareCoresKey struct{}

// WithSpareCores tells a computation of the cores that are held for it besides its own.
func WithSpareCores(ctx context.Context, cores int) context.Context {
	return context.WithValue(ctx, spareCoresKey{}, cores)
}

// SpareCores returns the number that [WithSpareCores] set, or 0.
func SpareCores(ctx context.Context) int {
	cores, _ := ctx.Value(spareCoresKey{}).(int)
	return cores
}
