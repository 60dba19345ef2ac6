package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/results"
)

func (d *Data) summarise(p Pipeline, fitted *Result, shapes []*results.Shapes) *results.Fit {
	result := &results.Fit{
		Estimator:    p.Estimator.Name,
		Params:       p.Params,
		IDs:          d.Train.IDs,
		Correlations: fitted.Correlations,
		Pairs:        d.countPairs(results.NamePairs(d.ViewNames(), PairwiseCorrelations(fitted.Train))),
		Sparse:       p.Estimator.Selects(p.Params, len(p.Recipes)),
		Objective:    fitted.Objective,
		Converged:    !fitted.Unconverged,
		Iterations:   fitted.Iterations,
		Warnings:     append(d.ConfoundWarnings(p.Recipes), fitted.Warnings...),
	}
	for i, view := range d.Views {
		details := fitted.Details[i]
		part := results.FitView{
			Name: view.Name, Features: view.Features, Inputs: fitted.Views[i].Recipe.Names(view.Features),
			Scores: fitted.Train[i], Loadings: fitted.Loadings[i], Weights: fitted.Weights[i],
			Directions: details.Directions, Importance: details.Importance,
			Deviation: details.TrainDeviation,
		}
		if k := len(details.Shares) - 1; k > 0 {
			part.Shares, part.TotalShare = details.Shares[:k], details.Shares[k]
		}
		part.Reduction = reduction(fitted.Views[i].Recipe, view.Features, part.Weights)
		if details.Shapes != nil {
			part.Shapes = shapes[i]
			part.Shapes.Values = details.Shapes
		}
		result.Views = append(result.Views, part)
	}
	return result
}

// countPairs adds the number of training rows behind each pair, if some are incomplete.
func (d *Data) countPairs(pairs []results.Pair) []results.Pair {
	names := d.ViewNames()
	for i := 0; i < len(pairs) && d.Train.Incomplete(); i++ {
		pairs[i].Samples = d.Train.Count(nil, slices.Index(names, pairs[i].Views[0]), slices.Index(names, pairs[i].Views[1]))
	}
	return pairs
}

// reduction is nil unless the recipe makes new columns.
func reduction(recipe prep.Fitted, features []string, weights *mat.Dense) *results.Reduction {
	before, rest := recipe.SplitAtProjection()
	if rest == nil {
		return nil
	}
	return &results.Reduction{Features: before.Names(features), Components: recipe.Components(), Weights: recipe.FeatureWeights(weights, len(features))}
}

// save returns the model file.
func (d *Data) save(p Pipeline, state []byte, views []model.SavedView, learnt *readout.Readout, factored bool) ([]byte, error) {
	saved := model.Model{Family: p.Estimator.Family.Name, Estimator: p.Estimator.Name, Params: p.Params, Views: views, State: state, Factored: factored}
	saved.Plugin = p.Estimator.Family.ThirdPartyIdentity()
	if learnt != nil {
		saved.Outcome = &model.Outcome{Name: d.Target.Name, Classes: d.Target.Classes, Survival: d.Target.Survival, Readout: learnt, Blocks: d.Blocks}
	}
	return saved.Encode()
}

// addHoldout adds what the held-out rows' views allow. learnt is nil without an outcome.
func (d *Data) addHoldout(result *results.Fit, fitted *Result, learnt *readout.Readout) {
	result.HoldoutIDs = d.Holdout.IDs
	present := d.Holdout.Present()
	scores := make([]*mat.Dense, len(d.Views))
	for _, i := range present {
		scores[i] = fitted.Test[i]
		result.Views[i].HoldoutScores = scores[i]
		result.Views[i].HoldoutDeviation = fitted.Details[i].TestDeviation
	}
	if correlations := Correlations(lists.Map(lists.Pick(scores, present), fitted.Leftover.Remove)); !math.IsNaN(correlations[0]) {
		result.HoldoutCorrelations = correlations
	}
	if learnt != nil {
		var warnings []string
		result.HoldoutPredictions, warnings = PredictNew(learnt, scores, d.HoldoutTarget, d.ResamplingUnits(d.Holdout), d.Holdout.IDs, d.ViewNames())
		result.Warnings = append(result.Warnings, warnings...)
	}
}
