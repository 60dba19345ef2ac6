package infer

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/ridge"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// The overall test asks whether the views share anything linear, whatever the estimator. It combines
// a statistic for one strong dimension, like Roy's largest root, with one for many weak ones, like Wilks' lambda.

// largestOverall is the most rows and features, both at once, that the overall test will decompose in every fold.
const largestOverall = 2000

// wantsOverall reports whether the test is wanted, and can be afforded. If it cannot, there is a warning.
func (in Input) wantsOverall() (wanted bool, warnings []string) {
	for _, view := range in.Fit.Views {
		if in.Overall && min(len(in.Fit.IDs), len(view.Inputs)) > largestOverall {
			return false, []string{fmt.Sprintf("the overall test is left out, since view %s has over %d rows and over %[2]d features; "+
				"reduce it with pca, or set overall: false", view.Name, largestOverall)}
		}
	}
	return in.Overall, nil
}

// overallInHoldout takes the held-out rows as the only fold, and shuffles nothing else.
func overallInHoldout(ctx context.Context, in Input) (*results.OverallTest, error) {
	data, scheme := in.Session.Data, in.Holdout
	prepared, err := data.Preprocess(in.Pipeline.Recipes)
	if err != nil {
		return nil, err
	}
	confounding, err := newConfounding(in.Pipeline.Recipes, data.Train, nil)
	if err != nil {
		return nil, err
	}
	training, err := newNuisance(confounding.groups, confounding.designs)
	if err != nil {
		return nil, err
	}
	var views []*rotated
	for _, i := range data.Holdout.Present() {
		heldOut, err := prepared[i].HeldOut(data.Dataset)
		if err != nil {
			return nil, err
		}
		view, err := rotateStandardised(absent.Filled(training.remove(prepared[i].OwnTrain())), scheme.residuals(heldOut), func(basis *numeric.Basis, _ []float64) *ridge.Directions {
			return ridge.NewDirections(basis, data.Train.Len())
		})
		if err != nil || view.test == nil {
			return nil, err
		}
		views = append(views, view)
	}
	return shuffleHeldOutRows(ctx, in, views)
}

func shuffleHeldOutRows(ctx context.Context, in Input, views []*rotated) (_ *results.OverallTest, err error) {
	scheme := in.Holdout
	fold := foldOf(resample.Fold{Test: lists.Range(scheme.Rows)}, views)
	tested := fold.Tested
	fold.Tested = lists.Map(tested, absent.Zeroed)
	var first []*mat.Dense
	fold.Problems = []ridge.Problem{{Shrinkage: overallShrinkage(views), Dimensions: 1, Take: func(_ int, solved ridge.Solutions) {
		first, err = scoreRuns(tested, solved)[0], solved.Errs[0]
	}}}
	ridge.Unshuffled(len(views)).Add(ctx, fold)
	pairs := fold.Pairs(overallShrinkage(views))
	var draws []overallStatistic
	for b := resample.Observed; b < in.Permutations && err == nil; b++ {
		shuffles := scheme.plain.Draw(b)
		move := func(view int, x *mat.Dense) *mat.Dense {
			if !shuffles[view].Moves() {
				return x
			}
			return scheme.residuals(shuffles[view].Apply(x))
		}
		part := sharedPart{testScores{rows: fold.Test}, make([]float64, scheme.Rows)}
		for i, scores := range first {
			part.views = append(part.views, standardise(move(i, scores)))
		}
		movePart := func(view int, x *mat.Dense) *mat.Dense {
			return absent.Zeroed(move(view, absent.Except(x, absent.Present(tested[view]))))
		}
		for _, pair := range pairs {
			ridge.Pair{Forward: movePart(pair.I, pair.Forward), Own: movePart(pair.L, pair.Own)}.AddTerms(part.terms, nil, nil)
		}
		draws = append(draws, overallOf([]sharedPart{part}, scheme.units))
		err = ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	return combine(draws), nil
}
