package infer

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// This file has what the methods that measure test rows share.

// nullStatistic is what one candidate, or the best of several, gives in one permutation.
type nullStatistic struct {
	// Largest is z_1, and LargestOfViews the largest z_1 of a single view, each over all candidates.
	Largest, LargestOfViews float64
	// Correlations are those of the candidate with the largest z_1.
	Correlations []float64
	// Failure is set if every fit failed.
	Failure string
}

func largestOf(z statistic, correlations []float64) nullStatistic {
	null := nullStatistic{Largest: z.All, Correlations: correlations}
	if len(z.ByView) > 0 {
		null.LargestOfViews = slices.Max(z.ByView)
	}
	return null
}

// nullDistribution has the numbers of each permutation's [nullStatistic], without the rest, since there may be millions.
// A permutation that failed has NaN, and so reaches every observed value.
type nullDistribution struct {
	largest, largestOfViews []float64
	correlations            *mat.Dense
}

// newNullDistribution has room for the correlations of k dimensions.
func newNullDistribution(permutations, k int) nullDistribution {
	unknown := func() []float64 { return slices.Repeat([]float64{math.NaN()}, permutations) }
	return nullDistribution{unknown(), unknown(), absent.All(permutations, k)}
}

func (n nullDistribution) set(permutation int, s nullStatistic) {
	copy(n.correlations.RawRowView(permutation), s.Correlations)
	if s.Failure == "" {
		n.largest[permutation] = s.Largest
		n.largestOfViews[permutation] = s.LargestOfViews
	}
}

// testRows is what a method finds in rows that the model has not seen.
type testRows struct {
	views []string
	// observed has z_d for each dimension.
	observed []statistic
	null     nullDistribution
	// size is the mean number of rows in a test fold, and remedy says how to have more.
	size   float64
	remedy string
	// floor gives the least p-value for a z. It may be nil.
	floor func(z float64) float64
}

// evidence holds every z_d against the null distribution of z_1. A shuffled z_d would be too small, since in shuffled
// rows the earlier dimensions are noise too. A view's z_d is held against each permutation's largest over views.
func (t testRows) evidence() *Evidence {
	claim := func(z float64, null []float64) Claim {
		if t.floor == nil {
			return Claim{Observed: z, Null: null}
		}
		return Claim{z, null, t.floor(z)}
	}
	e := &Evidence{NullCorrelations: t.null.correlations}
	testable := max(0, int(t.size)-spareRows)
	for d, z := range t.observed {
		e.Dimensions = append(e.Dimensions, claim(z.All, t.null.largest))
		if d >= testable {
			e.Dimensions[d].Floor = 1
		}
	}
	for i, name := range t.views {
		view := ViewClaims{Name: name}
		for _, z := range t.observed {
			view.Dimensions = append(view.Dimensions, claim(z.ofView(i), t.null.largestOfViews))
		}
		e.Views = append(e.Views, view)
	}
	if testable < len(t.observed) {
		e.Warnings = append(e.Warnings, fmt.Sprintf("dimension %d and any later one cannot be tested on %.3g test rows, since that takes %d; %s",
			testable+1, t.size, testable+1+spareRows, t.remedy))
	}
	return e
}

// betweenBlocksCaveats speak up if a test concerns differences within blocks, and a dimension of the model does not.
func betweenBlocksCaveats(m Model, scheme *Scheme, scores []*mat.Dense) []string {
	for d := 0; d < m.dimensions() && scheme.Within(); d++ {
		if m.Fit.Correlations[d] != 0 && scheme.betweenBlocks(scores, d) {
			return []string{fmt.Sprintf("the model's dimension %d lies mostly between blocks, and the test concerns differences within them, "+
				"so its dimensions need not be the model's; use exchange: whole, or remove the blocks' means with center_within", d+1)}
		}
	}
	return nil
}

// replicated lists the dimensions whose scores correlate beyond doubt: the floor of their z, times their number, is within the level.
func replicated(folds []testScores, k int, units []int) []int {
	return slices.DeleteFunc(lists.Range(k), func(d int) bool {
		own := lists.Map(folds, func(fold testScores) testScores {
			return testScores{fold.rows, lists.Map(fold.views, func(z *mat.Dense) *mat.Dense { return numeric.Columns(z, []int{d}) })}
		})
		return float64(k)*normalFloor(studentised(own, 1, units).All) > results.Level
	})
}

// testRowWords describe what the methods do alike.
func testRowWords(r *results.Permtest) (details []results.Sentence) {
	if len(r.PValues) > 1 {
		details = append(details, results.Sentence{Text: "Dimension d was tested by the weakest link between the views' first d scores, against the permutation distribution of dimension 1"})
	}
	if len(r.ByView) > 2 {
		details = append(details, results.Sentence{Text: "Each view was tested by its own share of the statistic, against each permutation's largest over views"})
	}
	return details
}
