// Package resample draws folds and permutations, and holds the statistics
// that are computed from them. Each draw depends only on the seed, its
// purpose and its index.
package resample

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// MinTestRows is the least size of a test fold: two rows always correlate at ±1.
const MinTestRows = 3

// Fold lists training and test rows, each in increasing order.
type Fold struct {
	Train, Test []int
}

// Splitter says how rows are cut into folds.
type Splitter struct {
	Folds   int
	Shuffle bool
	// Groups, if not nil, has a code from 0 for each row. Rows with one code stay together.
	Groups []int
	Seed   uint64
}

// Split cuts n rows into folds.
func (s Splitter) Split(n int) ([]Fold, error) {
	if n/s.Folds < MinTestRows {
		return nil, fmt.Errorf("%d folds of %d rows leave a test fold under %d rows, which is too few for a correlation; %s",
			s.Folds, n, MinTestRows, advice(n/MinTestRows))
	}
	if s.Groups == nil {
		return foldsOf(s.consecutive(n), s.Folds)
	}
	groups := Members(s.Groups)
	if len(groups) < s.Folds {
		return nil, fmt.Errorf("%d folds need as many groups, but there are %d; %s", s.Folds, len(groups), advice(len(groups)))
	}
	return foldsOf(s.grouped(groups, n), s.Folds)
}

func advice(mostFolds int) string {
	if mostFolds < 2 {
		return "these data are too few to cross-validate"
	}
	return fmt.Sprintf("use at most %d folds", mostFolds)
}

func (s Splitter) order(n int) []int {
	if s.Shuffle {
		return numeric.NewRand(s.Seed, "folds", 0).Perm(n)
	}
	return Identity(n)
}

// consecutive gives the first n mod Folds folds one row more than the rest.
func (s Splitter) consecutive(n int) []int {
	assigned, rows := make([]int, n), s.order(n)
	for fold := range s.Folds {
		size := n / s.Folds
		if fold < n%s.Folds {
			size++
		}
		for _, row := range rows[:size] {
			assigned[row] = fold
		}
		rows = rows[size:]
	}
	return assigned
}

// grouped gives each group, largest first, to the fold with fewest rows so far.
func (s Splitter) grouped(groups [][]int, n int) []int {
	order := s.order(len(groups))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(groups[b]), len(groups[a])) })
	assigned, sizes := make([]int, n), make([]int, s.Folds)
	for _, group := range order {
		fold := slices.Index(sizes, slices.Min(sizes))
		sizes[fold] += len(groups[group])
		for _, row := range groups[group] {
			assigned[row] = fold
		}
	}
	return assigned
}

// foldsOf turns each row's test fold into lists of rows.
func foldsOf(assigned []int, count int) ([]Fold, error) {
	folds := make([]Fold, count)
	for i := range folds {
		fold := &folds[i]
		for row, testFold := range assigned {
			if testFold == i {
				fold.Test = append(fold.Test, row)
			} else {
				fold.Train = append(fold.Train, row)
			}
		}
		if len(fold.Test) < MinTestRows {
			return nil, fmt.Errorf("a test fold would have %d rows, and a correlation needs %d; use fewer folds", len(fold.Test), MinTestRows)
		}
	}
	return folds, nil
}

// Members lists the rows that have each code, leaving out unused codes.
func Members(codes []int) [][]int {
	members := make([][]int, slices.Max(codes)+1)
	for row, code := range codes {
		members[code] = append(members[code], row)
	}
	return slices.DeleteFunc(members, func(rows []int) bool { return rows == nil })
}

// Identity returns 0, 1, ..., n-1.
func Identity(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}
