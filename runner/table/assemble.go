package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccaflow/ccaflow/internal/heap"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// Wanted says which features to take.
type Wanted struct {
	// Features, if not nil, take the place of the source's choice.
	Features []string
	// Some says that the table is one of several, and has only some of the features.
	Some bool
}

// Choose narrows a view that was assembled, and so had no columns to choose from while it was read.
func (t *Table) Choose(source Source, wanted Wanted) error {
	g := &Grid{Source: source, Some: wanted.Some}
	index := newNameIndex(t.Names)
	index.noun = "feature"
	unique := index.numberRepeats()
	chosen, err := g.chooseFrom(index, unique, wanted.Features)
	if err != nil {
		return fmt.Errorf("%s: %w", t.File, err)
	}
	if len(chosen) == 0 {
		return fmt.Errorf("%s has none of the features that are wanted; check `columns` and `exclude`", t.File)
	}
	var numbered []string
	for _, j := range chosen {
		if unique[j] != t.Names[j] {
			numbered = append(numbered, unique[j])
		}
	}
	if numbered != nil {
		t.Warnings = append(t.Warnings, fmt.Sprintf("%s: some features share a name, so the later ones are numbered: %s", t.File, suggest.List(numbered, 5)))
	}
	if !slices.Equal(chosen, lists.Range(len(unique))) {
		t.setNumbers(matrix.Columns(t.numbers(), chosen))
	}
	t.Names = lists.Pick(unique, chosen)
	return nil
}

var repeatNumber = regexp.MustCompile(`\.\d+$`)

// Unnumbered is a feature's name without the number that a repeat of it would get.
func Unnumbered(feature string) string { return repeatNumber.ReplaceAllString(feature, "") }

// CheckNamesakes refuses joined tables in which a name stands more often than among the known features, since only its place tells which is meant.
func (t *Table) CheckNamesakes(features []string) error {
	return CheckNumbered(t.File, newNameIndex(t.Names).numberRepeats(), features)
}

// CheckNumbered is [Table.CheckNamesakes] for names whose repeats have been numbered.
func CheckNumbered(file string, names, features []string) error {
	known, present := lists.Positions(features), lists.Positions(names)
	for _, name := range names {
		first := Unnumbered(name)
		_, expected := known[name]
		_, wanted := known[first]
		_, repeats := present[first]
		if wanted && repeats && !expected {
			return fmt.Errorf("%s: more columns are called %q than the training data had, so it is unclear which is meant; leave out the others with `exclude`", file, first)
		}
	}
	return nil
}

// amongFeatures keeps the columns that may be one of the features. Which one, only all tables of the view can tell.
func amongFeatures(chosen []int, names, features []string) []int {
	wanted := map[string]bool{}
	for _, feature := range features {
		wanted[Fold(feature)] = true
		wanted[Fold(Unnumbered(feature))] = true
	}
	return slices.DeleteFunc(chosen, func(j int) bool { return !wanted[Fold(names[j])] })
}

// Beside joins tables of the same samples, of which rows[k] puts table k in the first one's order.
// The result is sparse if any table is, unless another has gaps. Its features may share names until they are chosen.
func Beside(tables []*Table, rows [][]int) (*Table, error) {
	joined := *tables[0]
	joined.File = strings.Join(lists.Map(tables, func(t *Table) string { return t.File }), " + ")
	joined.Names, joined.Notes, joined.Warnings, joined.Aside = nil, nil, nil, nil
	for k, t := range tables {
		joined.Names = append(joined.Names, t.Names...)
		joined.Notes = append(joined.Notes, t.Notes...)
		joined.Warnings = append(joined.Warnings, t.Warnings...)
		joined.addAside(t.Aside.Take(rows[k]))
	}
	parts := lists.Map(tables, (*Table).numbers)
	anySparse := slices.ContainsFunc(tables, func(t *Table) bool { return t.Sparse != nil })
	if anySparse && lists.Count(parts, matrix.Finite) == len(parts) {
		for k := range parts {
			parts[k] = matrix.Rows(parts[k], rows[k])
		}
		joined.setNumbers(matrix.Beside(parts))
		return &joined, nil
	}
	width := len(joined.Names)
	if err := checkMemory(joined.File, joined.Len(), width, numberSize); err != nil {
		return nil, err
	}
	joined.Values, joined.Sparse = heap.Make[float64](joined.Len()*width), nil
	start := 0
	for k, t := range tables {
		for i, row := range rows[k] {
			dst := joined.Values[i*width+start:][:len(t.Names)]
			if t.Sparse != nil {
				t.Sparse.Rows()[row].Expand(dst)
			} else {
				copy(dst, t.Values[row*len(dst):])
			}
		}
		start += len(t.Names)
	}
	return &joined, nil
}

func (t *Table) addAside(further *Frame) {
	if t.Aside == nil || further == nil {
		t.Aside = cmp.Or(t.Aside, further)
		return
	}
	for _, column := range further.Columns {
		if !t.Aside.Has(column.Name) {
			t.Aside.Columns = append(t.Aside.Columns, column)
		}
	}
}
