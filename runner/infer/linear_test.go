package infer

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

var inStrata = resample.Splitter{Folds: 5, Repeats: 2, Shuffle: true, Strata: true}

func TestSolvingPermutationsTogetherChangesNoStatistic(t *testing.T) {
	standardised := func(s study) study {
		s.recipe = prep.Recipe{&prep.Standardize{}}
		return s
	}
	reduced := newStudy(1, 100, 0.6, 30, 8).withConfounds(1)
	reduced.recipe = prep.Recipe{&prep.PCA{Components: 4}}
	for name, s := range map[string]study{
		"tall, with confounds": newStudy(1, 600, 0.3, 24, 14).withConfounds(2),
		"tall, standardised":   standardised(newStudy(1, 600, 0.3, 24, 14)),
		"wide":                 standardised(newStudy(1, 100, 0.6, 85, 80, 90)),
		"components":           reduced,
		"families":             newStudy(1, 200, 0.6, 5, 4).withBlocks(2, true),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			splitter := inStrata
			splitter.Groups = s.exchange.Blocks
			run := func(s study) []float64 {
				test, err := s.newTest(options{method: CrossValidated{}, search: s.planOn(t, splitter)})
				check(t, err)
				test.Overall, test.Permutations = true, 5
				got, err := test.Run(t.Context(), s.model(t))
				check(t, err)
				if !got.InFolds {
					t.Fatal("the permutations leave their folds")
				}
				return append(got.NullLargest, got.Overall.First, got.Overall.All)
			}
			expectClose(t, "statistics", run(s), run(s.fittedOneByOne()))
		})
	}
}

func TestRefitsInStrataAgreeWithANaiveLoop(t *testing.T) {
	for name, s := range map[string]study{"small": newStudy(1, 100, 0.6, 5, 4, 3), "tall": newStudy(1, 600, 0.3, 24, 14).withConfounds(2)} {
		t.Run(name, func(t *testing.T) {
			search := s.planOn(t, inStrata)
			got := s.run(t, options{method: CrossValidated{}, search: search, features: true, keepNullLoadings: true})
			views := regressOut(t, s.views, s.confounds)
			observed := stack(lists.Map(s.model(t).Fit.Views, func(v results.FitView) *mat.Dense { return v.Loadings }))
			permuter := s.exchange.InFolds(search.Folds).Plain(len(views))
			for b := range permutations {
				moved := shuffled(views, permuter, b)
				loadings := naiveLoadings(moved, s.naiveFit(t, moved, 2))
				rotation, err := resample.Procrustes(observed, loadings)
				check(t, err)
				want := flat(numeric.Mul(loadings, rotation))
				own := got.Views[0].NullLoadings.RawRowView(b)
				expectClose(t, "null loadings", own, want[:len(own)])
			}
		})
	}
}
