package fit

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// SharedGaps describes rows in which two or more views have had gaps filled by a guess. A guess can be off in a way that
// is alike for all rows with those gaps: it lacks a new site's offset, or shifts the row's sum or mean. Where the same
// rows have gaps in several views, as after a missed visit, those errors make the views agree.
type SharedGaps struct {
	// shares has each row's share of gaps, for each view that has any. It is nil unless two have.
	shares [][]float64
	// Incomplete is 1 for a row that lacks over a tenth of the features in two views, and else 0. It is nil if all rows are alike in that.
	Incomplete []int
}

// FindSharedGaps looks at the views that some rows have. A row that lacks a view has no gaps in it.
func FindSharedGaps(recipes []prep.Recipe, rows *dataset.Rows) SharedGaps {
	var shares [][]float64
	for view, recipe := range recipes {
		if rows.Has(view) && recipe.GapsShift() {
			shares = append(shares, lists.Spread(prep.GapShares(rows.Own(view).X[view]), rows.Places(nil, view), rows.Len()))
		}
	}
	return sharedGapsOf(shares)
}

// sharedGapsOf takes nil for a view without gaps.
func sharedGapsOf(byView [][]float64) (g SharedGaps) {
	const many = 0.1
	g.shares = slices.DeleteFunc(byView, func(shares []float64) bool { return shares == nil })
	if len(g.shares) < 2 {
		return SharedGaps{}
	}
	incomplete := make([]int, len(g.shares[0]))
	for row := range incomplete {
		views := 0
		for _, shares := range g.shares {
			if shares[row] > many {
				views++
			}
		}
		if views > 1 {
			incomplete[row] = 1
		}
	}
	if slices.Min(incomplete) < slices.Max(incomplete) {
		g.Incomplete = incomplete
	}
	return g
}

// Any reports whether two views have gaps.
func (g SharedGaps) Any() bool { return g.shares != nil }

// Designs span such errors: each view's share of gaps, and the incomplete rows' own mean and own slopes on some confounds.
// Any of the confounds may be nil.
func (g SharedGaps) Designs(confounds []*mat.Dense) (designs []*mat.Dense) {
	for _, shares := range g.shares {
		designs = append(designs, mat.NewDense(len(shares), 1, shares))
	}
	if g.Incomplete == nil {
		return designs
	}
	indicator := make([]float64, len(g.Incomplete))
	for row, incomplete := range g.Incomplete {
		indicator[row] = float64(incomplete)
	}
	designs = append(designs, mat.NewDense(len(indicator), 1, indicator))
	for _, design := range confounds {
		if design != nil {
			designs = append(designs, numeric.ScaleRows(mat.DenseCopyOf(design), indicator))
		}
	}
	return designs
}
