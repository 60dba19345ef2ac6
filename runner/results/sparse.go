package results

import (
	"fmt"
	"slices"

	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Kept counts the non-zero weights of each dimension.
func (v FitView) Kept() []int {
	_, k := v.Weights.Dims()
	counts := make([]int, k)
	for j := range v.Inputs {
		for d, weight := range v.Weights.RawRowView(j) {
			if weight != 0 {
				counts[d]++
			}
		}
	}
	return counts
}

// Selected returns the inputs that have a weight in any dimension, and their rows.
func (v FitView) Selected() (names []string, rows []int) {
	for j, name := range v.Inputs {
		if slices.ContainsFunc(v.Weights.RawRowView(j), func(weight float64) bool { return weight != 0 }) {
			names, rows = append(names, name), append(rows, j)
		}
	}
	return names, rows
}

// selectedTable is the weights without the rows that are all zero.
func (v FitView) selectedTable() []File {
	names, rows := v.Selected()
	return ViewTable("selected", v.Name, "feature", names, numeric.Rows(v.Weights, rows))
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
