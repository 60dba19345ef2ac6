package infer

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

// overallStatistic has z of MCCA's first dimension, and z of all that the training rows share.
type overallStatistic struct{ First, All float64 }

// sharedPart is what a fold's training rows say of its test rows.
type sharedPart struct {
	// testScores are those of MCCA's first dimension, and terms as in [ridge.Solutions]. A fold with a constant view has neither.
	testScores
	terms []float64
}

// overallOf adds up each unit's terms over the folds, as [studentised] does.
func overallOf(parts []sharedPart, units []int) overallStatistic {
	if parts == nil {
		return overallStatistic{}
	}
	e := make([]float64, len(units))
	for _, part := range parts {
		for at, term := range part.terms {
			e[units[part.rows[at]]] += term
		}
	}
	first := lists.Map(parts, func(part sharedPart) testScores { return part.testScores })
	return overallStatistic{studentised(first, 1, units).All, selfNormalised(e)}
}

// combine is Tippett's: among the observed rows, which come first, and all permutations, each z gets its share of values
// that are at least as large, and each draw keeps its smaller share. The p-value is the share of draws that are as extreme as the observed one.
func combine(draws []overallStatistic) *results.OverallTest {
	shares := func(of func(overallStatistic) float64) []float64 {
		values := lists.Map(draws, of)
		sorted := slices.Sorted(slices.Values(values))
		return lists.Map(values, func(z float64) float64 { return resample.PValueAmongSorted(sorted, z) })
	}
	first := shares(func(z overallStatistic) float64 { return z.First })
	all := shares(func(z overallStatistic) float64 { return z.All })
	extremes := lists.Map(lists.Range(len(draws)), func(b int) float64 { return -min(first[b], all[b]) })
	return &results.OverallTest{First: draws[0].First, All: draws[0].All, PValue: resample.PValueAmong(extremes[1:], extremes[0])}
}
