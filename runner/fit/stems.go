package fit

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// stems lets the recipes of one split share what they learn before each of their forks.
type stems struct {
	memo  *Memo
	forks []int
}

func (s stems) grow(view int, recipe prep.Recipe, samples *table.Frame, rows func() *mat.Dense) (*prep.Stem, error) {
	if len(s.forks) == 0 {
		return prep.NewStem(rows()).Grow(recipe, samples)
	}
	last := len(s.forks) - 1
	start := recipe[:s.forks[last]]
	stem, err := MemoizeErr(s.memo, fmt.Sprint(view, start), func() (*prep.Stem, error) {
		return stems{s.memo, s.forks[:last]}.grow(view, start, samples, rows)
	})
	if err != nil {
		return nil, err
	}
	return stem.Grow(recipe[len(start):], samples)
}

// apply preprocesses a view's test rows with what it has learnt.
func (s stems) apply(view int, v *View, test []int) (*mat.Dense, error) {
	if len(s.forks) == 0 {
		return v.Recipe.Apply(numeric.Rows(v.Raw, test), v.testSamples)
	}
	fork := s.forks[len(s.forks)-1]
	started, err := MemoizeErr(s.memo, fmt.Sprint("test rows ", view, v.operations[:fork]), func() (*mat.Dense, error) {
		return v.Recipe[:fork].Apply(numeric.Rows(v.Raw, test), v.testSamples)
	})
	if err != nil {
		return nil, err
	}
	return v.Recipe.Resume(fork, started, v.Raw, v.testSamples)
}
