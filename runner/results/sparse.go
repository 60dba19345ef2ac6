package results

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Chosen is the table whose non-zero entries say which features each dimension chose. After
// deflation that is the directions, since a dimension's weights also undo the earlier ones.
func Chosen(weights, directions *mat.Dense) *mat.Dense { return cmp.Or(directions, weights) }

func (v FitView) chosen() *mat.Dense { return Chosen(v.Weights, v.Directions) }

// Kept counts the features that each dimension chose.
func (v FitView) Kept() []int {
	_, k := v.chosen().Dims()
	counts := make([]int, k)
	for j := range v.Inputs {
		for d, weight := range v.chosen().RawRowView(j) {
			if weight != 0 {
				counts[d]++
			}
		}
	}
	return counts
}

// Selected returns the inputs that any dimension chose, and their rows.
func (v FitView) Selected() (names []string, rows []int) {
	for j, name := range v.Inputs {
		if slices.ContainsFunc(v.chosen().RawRowView(j), func(weight float64) bool { return weight != 0 }) {
			names, rows = append(names, name), append(rows, j)
		}
	}
	return names, rows
}

// selectedTable leaves out the rows that are all zero.
func (v FitView) selectedTable() []File {
	names, rows := v.Selected()
	return ViewTable("selected", v.Name, "feature", names, numeric.Rows(v.chosen(), rows))
}

func (f *Fit) keptByView() object {
	kept := object{}
	for _, v := range f.Views {
		kept[v.Name] = v.Kept()
	}
	return kept
}

func (v FitView) selectionSummary() string {
	names, _ := v.Selected()
	if names == nil {
		return v.Name + " keeps no features"
	}
	return fmt.Sprintf("%s keeps %d of %d: %s", v.Name, len(names), len(v.Inputs), suggest.List(names, 12))
}
