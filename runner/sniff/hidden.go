package sniff

import (
	"math"
	"strconv"
	"strings"

	"github.com/ccaflow/ccaflow/runner/table"
)

// CheckHiddenIDs refuses a feature that has the same name and the same distinct
// numbers in two files: ids such as 1.2, or ids that are not in the first
// column. If the files have ids already, only a name such as IID is suspect.
func CheckHiddenIDs(views []*Table, haveIDs bool) error {
	type place struct{ view, column int }
	seen := map[string]place{}
	for v, f := range views {
		if f.Source.ID != "" || f.Sparse != nil {
			continue
		}
		for j, name := range f.Names {
			name = table.Fold(name)
			if haveIDs && !strings.HasSuffix(name, "id") {
				continue
			}
			at, ok := seen[name]
			if !ok {
				seen[name] = place{v, j}
			} else if other := views[at.view]; other.Source.Path != f.Source.Path && sameDistinctValues(other, at.column, f, j) {
				return doubtf(f.Source, "id", "column %q has the same distinct numbers in %s and %s, so it may hold ids; set `id` on each file to its column of ids or to none, or leave this one out with `exclude`",
					other.Names[at.column], other.File, f.File)
			}
		}
	}
	return nil
}

// sameDistinctValues reports whether column i of a repeats no value, and column
// j of b has nearly all of them.
func sameDistinctValues(a *Table, i int, b *Table, j int) bool {
	// No id has a measurement's many decimals, and this spares a large table the search.
	if _, decimals, _ := strings.Cut(strconv.FormatFloat(a.Values[i], 'f', -1, 64), "."); len(decimals) > 10 {
		return false
	}
	unseen := map[float64]bool{}
	for ; i < len(a.Values); i += len(a.Names) {
		if unseen[a.Values[i]] || math.IsNaN(a.Values[i]) {
			return false
		}
		unseen[a.Values[i]] = true
	}
	for ; j < len(b.Values); j += len(b.Names) {
		delete(unseen, b.Values[j])
	}
	return nearlyAll(a.Len()-len(unseen), min(a.Len(), b.Len()))
}
