package prep

import (
	"fmt"
	"slices"
)

// Property is a set of things about the data that one operation may go by, and another erase.
type Property int

const (
	// Gaps are the missing values.
	Gaps Property = 1 << iota
	// Zeros stand for nothing found.
	Zeros
	// Ratios mean that half of a value is half of the amount.
	Ratios
	// Variances tell the features apart.
	Variances

	// origin is what goes with any shift of the values.
	origin = Zeros | Ratios
)

// erasures say what it means to erase each property.
var erasures = []struct {
	property Property
	words    string
}{
	{Gaps, "leaves no gaps"},
	{Zeros, "leaves no zeros to count"},
	{Ratios, "leaves values that are no longer amounts"},
	{Variances, "makes all variances alike"},
}

// CheckOrder refuses an operation that goes by something which an earlier one has erased.
// It would do nothing, or something else than its name says.
func (r Recipe) CheckOrder() error {
	erasers := map[Property]Operation{}
	for _, op := range r {
		traits := op.Traits()
		for _, erasure := range erasures {
			eraser := erasers[erasure.property]
			if traits.Needs&erasure.property != 0 && eraser != nil {
				return fmt.Errorf("%s %s, so %s must come before it", eraser.Name(), erasure.words, title(op))
			}
			if traits.Erases&erasure.property != 0 && eraser == nil {
				erasers[erasure.property] = op
			}
		}
		if !traits.KeepsFeatures {
			delete(erasers, Variances) // New columns have variances of their own.
		}
	}
	return nil
}

// title is the operation's name, with the option that decides what it needs.
func title(op Operation) string {
	impute, ok := op.(*Impute)
	if ok {
		return "impute: " + impute.Strategy
	}
	return op.Name()
}

// GapFilters are the operations that choose features by their gaps.
func (r Recipe) GapFilters() Recipe {
	return slices.DeleteFunc(slices.Clone(r), func(op Operation) bool {
		traits := op.Traits()
		return traits.Needs&Gaps == 0 || traits.Missing == Fills
	})
}

// CheckGuesses refuses, for a view with gaps, to centre groups once the guesses are mixed into new columns.
// A guess lacks its group's mean, and could no longer be told from a measurement.
func (r Recipe) CheckGuesses() error {
	at := slices.IndexFunc(r, func(op Operation) bool { return !op.Traits().KeepsFeatures })
	if at < 0 || !r.Guesses() || !slices.ContainsFunc(r[at:], IsA[*CenterWithin]) {
		return nil
	}
	return fmt.Errorf("%s mixes the filled gaps into all columns, so center_within must come before it", r[at].Name())
}
