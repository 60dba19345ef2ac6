package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/sniff"
	"github.com/ccaflow/ccaflow/runner/suggest"
)

// file is one of a data set's tables.
type file struct{ *sniff.Table }

func tablesOf(files []file) []*sniff.Table {
	return lists.Map(files, func(f file) *sniff.Table { return f.Table })
}

// checkIDs refuses ids that are empty or repeated, and a closing row of totals.
func checkIDs(f file) error {
	if f.IDs == nil {
		return nil
	}
	noun, otherwise := "row", "set `id` to their column or to none; if the rows are visits, list that column under `id` too, or keep one with `where`; if they are features, set `long`"
	if f.Source.Transpose {
		noun, otherwise = "column", "check `skip` and `header`"
	}
	first := lists.Positions(f.IDs)
	if i, ok := first[""]; ok {
		return fmt.Errorf("%s: %s has no id in %s; fill it in or delete the %s", f.File, f.Place(i), f.idPlace(), noun)
	}
	var repeats []string
	for i, id := range f.IDs {
		if len(first) < len(f.IDs) && first[id] != i {
			repeats = append(repeats, fmt.Sprintf("%q (%s and %s)", id, f.Place(first[id]), f.Place(i)))
		}
	}
	if repeats != nil {
		return fmt.Errorf("%s: ids repeat in %s: %s; give each sample one %s or, if these are not the ids, %s",
			f.File, f.idPlace(), suggest.List(repeats, 5), noun, otherwise)
	}
	return f.CheckSummary()
}

func (f file) idPlace() string {
	switch {
	case f.Source.Transpose:
		return "the header"
	case f.IDName == "":
		return "the first column"
	}
	return fmt.Sprintf("column %q", f.IDName)
}

// joinDistinct joins errors, once each, since one file may feed several views.
func joinDistinct(problems []error) error {
	seen := map[string]bool{}
	return errors.Join(slices.DeleteFunc(problems, func(err error) bool {
		if err == nil || seen[err.Error()] {
			return true
		}
		seen[err.Error()] = true
		return false
	})...)
}
