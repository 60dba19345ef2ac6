package table

import (
	"fmt"

	"github.com/ccaflow/ccaflow/runner/suggest"
)

// Choose gives the grid's columns their names. It returns an index of those, and the columns that hold the given features
// or, if those are nil, that `columns` and `exclude` leave. Among a view's unique names, repeats are numbered: A, A.1, A.2.
func (g *Grid) Choose(names, features []string) (index NameIndex, unique []string, chosen []int, err error) {
	index, unique = newNameIndex(names), names
	index.noun, index.number = g.FeatureNoun(), g.FeatureNumber
	if !g.frame {
		unique = index.numberRepeats()
	}
	chosen, err = g.chooseFrom(index, unique, features)
	return index, unique, chosen, err
}

func (g *Grid) chooseFrom(index NameIndex, unique, features []string) ([]int, error) {
	if features != nil && !g.Some {
		return findFeatures(index, unique, features)
	}
	chosen, err := choose(g, index, g.Source)
	if features != nil {
		chosen = amongFeatures(chosen, index.names, features)
	}
	return chosen, err
}

// choose returns the columns that `columns` and `exclude` leave.
func choose(g *Grid, names NameIndex, source Source) ([]int, error) {
	var chosen []int
	settled := make([]bool, len(names.names))
	for _, pattern := range source.Exclude {
		found, err := names.match(pattern)
		if err != nil && g.hasHeading(pattern) {
			return nil, fmt.Errorf("`exclude` leaves out the %ss of a transposed file, and %q is a column; list it under `exclude_samples`", names.noun, pattern)
		}
		if err != nil {
			return nil, fmt.Errorf("`exclude`: %w", err)
		}
		for _, j := range found {
			settled[j] = true
		}
	}
	for _, pattern := range source.Columns {
		found, err := names.match(pattern)
		if err != nil {
			return nil, fmt.Errorf("`columns`: %w", err)
		}
		for _, j := range found {
			if !settled[j] {
				chosen, settled[j] = append(chosen, j), true
			}
		}
	}
	for j := range settled {
		if len(source.Columns) == 0 && !settled[j] {
			chosen = append(chosen, j)
		}
	}
	return chosen, nil
}

// FindFeatures returns the places of known features among the names of a table that has been read.
func FindFeatures(names, features []string) ([]int, error) {
	return findFeatures(newNameIndex(names), names, features)
}

// findFeatures looks for known features among the unique names.
func findFeatures(names NameIndex, unique, features []string) ([]int, error) {
	var found []int
	var lacking []string
	taken := make([]bool, len(names.names))
	for _, feature := range features {
		like := names.All(feature)
		if len(like) == 0 {
			lacking = append(lacking, feature)
			continue
		}
		j := like[0]
		if unique[j] != feature {
			if _, err := names.Find(feature); err != nil {
				return nil, err
			}
		}
		// One column cannot stand for features that differ in case alone.
		if taken[j] {
			lacking = append(lacking, feature)
		}
		found, taken[j] = append(found, j), true
	}
	if lacking != nil {
		return nil, &LackingError{lacking, names.noun}
	}
	return found, nil
}

// LackingError names the known features that a table does not have.
type LackingError struct {
	Features []string
	noun     string
}

func (e *LackingError) Error() string {
	return fmt.Sprintf("it lacks %ss of the training data: %s", e.noun, suggest.List(e.Features, 8))
}
