package infer

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

// nullStatistic is what one permutation gives under cv or holdout.
type nullStatistic struct {
	// Largest is z_1, and LargestOfViews the largest z_1 of a single view, each over all candidates.
	Largest, LargestOfViews float64
	// Correlations are those of the candidate with the largest z_1.
	Correlations []float64
	// Failure is set if every fit failed. Such a permutation reaches every observed value.
	Failure string
}

func (n nullStatistic) orNaN(z float64) float64 {
	if n.Failure != "" {
		return math.NaN()
	}
	return z
}

func largestOf(z statistic, correlations []float64) nullStatistic {
	null := nullStatistic{Largest: z.All, Correlations: correlations}
	if len(z.ByView) > 0 {
		null.LargestOfViews = slices.Max(z.ByView)
	}
	return null
}

// judge compares every observed z_d with the null distribution of z_1. A shuffled z_d would be too small, since
// in shuffled rows the earlier dimensions are noise too. A view's z_d is compared with the largest over views.
// No p-value of a later dimension or of a view is below floor(z), and m is the mean size of a test fold.
func judge(r *results.Permtest, views []string, observed []statistic, null []nullStatistic, m float64, floor func(z float64) float64) {
	r.NullLargest = lists.Map(null, func(n nullStatistic) float64 { return n.orNaN(n.Largest) })
	largestOfViews := lists.Map(null, func(n nullStatistic) float64 { return n.orNaN(n.LargestOfViews) })
	judgeByLargest(r, views, observed, largestOfViews, m, floor)
}

// judgeByLargest is [judge] for a result that has its NullLargest.
func judgeByLargest(r *results.Permtest, views []string, observed []statistic, largestOfViews []float64, m float64, floor func(z float64) float64) {
	testable := max(0, int(m)-spareRows)
	for d, z := range observed {
		p := resample.PValueAmong(r.NullLargest, z.All)
		if d > 0 {
			p = max(p, floor(z.All), r.PValues[d-1])
		}
		if d >= testable {
			p = 1
		}
		r.Statistics = append(r.Statistics, z.All)
		r.PValues = append(r.PValues, p)
	}
	for i, name := range views {
		view := results.TestedView{Name: name, Statistics: make([]float64, len(observed))}
		for d, z := range observed {
			if len(z.ByView) > 0 {
				view.Statistics[d] = z.ByView[i]
			}
			own := view.Statistics[d]
			view.PValues = append(view.PValues, max(resample.PValueAmong(largestOfViews, own), floor(own), r.PValues[d]))
		}
		r.ByView = append(r.ByView, view)
	}
	if testable < len(observed) {
		advice := map[string]string{CrossValidated: "use fewer folds, as the test's own cv can, or more rows", HeldOut: "hold out more rows"}[r.Method]
		r.Warnings = append(r.Warnings, fmt.Sprintf("dimension %d and any later one cannot be tested on %.3g test rows, since that takes %d; %s",
			testable+1, m, testable+1+spareRows, advice))
	}
}

// normalFloor is 1 - Φ(z/√2). Folds train on each other's test rows, which about doubles the variance of z. A
// permutation null allows for that in dimension 1, but can be narrower, as when a strong penalty empties most fits.
func normalFloor(z float64) float64 { return distuv.UnitNormal.Survival(z / math.Sqrt2) }

func noFloor(float64) float64 { return 0 }
