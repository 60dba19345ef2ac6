package fit

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/table"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Scored is new rows as a saved model sees them. Its lists have an entry for each of the model's views, nil where all rows lack it.
// A single row that does has NaN.
type Scored struct {
	// Inputs are the preprocessed rows, with NaN in any gaps that the recipe left, and in the features that the rows lack.
	Inputs, Scores []*mat.Dense
	// Factors are a factor model's joint ones, and otherwise nil.
	Factors *mat.Dense
	// Views are those that are there.
	Views    []results.ScoredView
	Warnings []string

	saved *model.Model
}

// Score applies a saved model to some rows of a data set, whose views have the names and features of some of the model's.
func Score(ctx context.Context, engines Engines, e *catalog.Estimator, saved *model.Model, set *dataset.Dataset, rows *dataset.Rows) (_ *Scored, err error) {
	s := &Scored{Inputs: make([]*mat.Dense, len(saved.Views)), Scores: make([]*mat.Dense, len(saved.Views)), saved: saved}
	for i, view := range saved.Views {
		given := slices.Index(set.ViewNames(), view.Name)
		if given < 0 || rows.X[given] == nil {
			continue
		}
		own, places := rows.Own(given), rows.Places(nil, given)
		if err := view.Recipe.CheckSamples(own.Samples, own.IDs); err != nil {
			return nil, err
		}
		if err := set.CheckNeeded(given, view.Needed()); err != nil {
			return nil, err
		}
		x, err := Apply(view.Recipe, set, own, given)
		if err != nil {
			return nil, err
		}
		known := withoutLacking(x, view, set.Views[given].Lacking)
		if !e.TakesGaps && !numeric.Finite(x) {
			if err = set.CheckComplete(given); err != nil {
				return nil, fmt.Errorf("%w and fit again, or leave the sample out", err)
			}
		}
		scored := results.ScoredView{Name: view.Name}
		if scored.Scores, scored.Deviation, err = engines(e).Transform(ctx, e, saved.State, i, x); err != nil {
			return nil, err
		}
		scored.Scores = absent.Spread(scored.Scores, places, rows.Len())
		if scored.Deviation != nil {
			scored.Deviation = mat.Col(nil, 0, absent.Spread(mat.NewDense(own.Len(), 1, scored.Deviation), places, rows.Len()))
		}
		s.Inputs[i] = absent.Spread(known, places, rows.Len())
		s.Scores[i] = scored.Scores
		s.Views = append(s.Views, scored)
		s.Warnings = lists.AppendNew(s.Warnings, view.Recipe.Warnings(own.Samples)...)
		s.Warnings = append(s.Warnings, scaleWarnings(view, known)...)
	}
	if !saved.Factored {
		return s, nil
	}
	all := slices.Clone(s.Inputs)
	for i, view := range saved.Views {
		if all[i] == nil {
			all[i] = absent.All(rows.Len(), len(view.Recipe.Names(view.Features)))
		}
	}
	s.Factors, err = jointFactors(ctx, engines, e, saved.State, all)
	return s, err
}

// withoutLacking blanks the preprocessed columns that stand for lacking features. It may return x itself.
func withoutLacking(x *mat.Dense, view model.SavedView, lacking []int) *mat.Dense {
	if lacking == nil {
		return x
	}
	x = mat.DenseCopyOf(x)
	blank := slices.Repeat([]float64{math.NaN()}, x.RawMatrix().Rows)
	for input, feature := range view.Recipe.Origins(len(view.Features)) {
		if _, lacks := slices.BinarySearch(lacking, feature); lacks {
			x.SetCol(input, blank)
		}
	}
	return x
}

// scaleWarnings speak up if a view's new rows, once preprocessed, are nothing like its training rows.
// x has the rows that have the view. Its columns without any value do not count.
func scaleWarnings(view model.SavedView, x *mat.Dense) []string {
	const advice = "so their scores and predictions mean little; check that they have the training files' units, and are logged only if those were"
	spread, known := view.Spread()
	if !known {
		return nil
	}
	spread.Deviations = slices.Clone(spread.Deviations)
	for j := range spread.Deviations {
		if math.IsNaN(x.At(0, j)) && floats.Count(math.IsNaN, mat.Col(nil, j, x)) == x.RawMatrix().Rows {
			spread.Deviations[j] = 0
		}
	}
	distance := spread.Distance(absent.FillGaps(x, nil))
	found := fmt.Sprintf("in view %s the new samples lie %s standard deviations from the training samples' mean", view.Name, rounded(distance.FromTraining))
	switch {
	case distance.Far():
		return []string{fmt.Sprintf("%s, where about 1 is usual, %s", found, advice)}
	case distance.Huddled():
		return []string{fmt.Sprintf("%s, but only %s from their own, %s", found, rounded(distance.FromOwn), advice)}
	}
	return nil
}

// rounded keeps two digits, without an exponent for everyday numbers.
func rounded(v float64) string {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 2, 64), 64)
	return fmt.Sprint(v)
}

// Correlations returns those of the views that are there, averaged and by pair. They are nil for a single view.
func (s *Scored) Correlations() ([]results.Nullable, []results.Pair) {
	if len(s.Views) < 2 {
		return nil, nil
	}
	scores := lists.Map(s.Views, func(view results.ScoredView) *mat.Dense { return view.Scores })
	names := lists.Map(s.Views, func(view results.ScoredView) string { return view.Name })
	means := lists.Map(Correlations(scores), func(r float64) results.Nullable { return results.Nullable(r) })
	return means, results.NamePairs(names, PairwiseCorrelations(scores))
}

// LoadingTables correlates each preprocessed feature with its view's scores, over the rows that have both.
func (s *Scored) LoadingTables() (files []results.File) {
	for i, view := range s.saved.Views {
		if s.Scores[i] == nil {
			continue
		}
		names := view.Recipe.Names(view.Features)
		rows, k := s.Scores[i].Dims()
		loadings := mat.NewDense(len(names), k, nil)
		repeated := mat.NewDense(rows, k, nil)
		for j := range names {
			feature := mat.Col(nil, j, s.Inputs[i])
			for dimension := range k {
				repeated.SetCol(dimension, feature)
			}
			loadings.SetRow(j, absent.Correlations(repeated, s.Scores[i]))
		}
		files = append(files, results.ViewTable("loadings", view.Name, "feature", names, loadings)...)
	}
	return files
}

// PredictView predicts one of the model's views from the others, of which one must be there. A row that has none of them gets NaN.
func (s *Scored) PredictView(index int) results.PredictedView {
	view := s.saved.Views[index]
	others := slices.Clone(s.Scores)
	others[index] = nil
	predicted := results.PredictedView{Name: view.Name, Features: view.Recipe.Names(view.Features), Values: view.Readout.Predict(others)}
	if own := s.Scores[index]; own != nil && absent.Count(own, predicted.Values) > 0 {
		both := absent.Present(own, predicted.Values)
		predicted.Q2 = view.Readout.ColumnQ2(numeric.Rows(predicted.Values, both), numeric.Rows(s.Inputs[index], both))
	}
	return predicted
}

// InOriginalUnits undoes the view's recipe for a prediction of it. samples may be nil.
func (s *Scored) InOriginalUnits(index int, predicted results.PredictedView, samples *table.Frame) (results.PredictedView, error) {
	view, present := s.saved.Views[index], absent.Present(predicted.Values)
	x, features, err := view.Recipe.Undo(absent.Own(predicted.Values), len(view.Features), samplesAt(samples, present))
	if err != nil {
		return predicted, err
	}
	return results.PredictedView{Name: view.Name, Features: lists.Pick(view.Features, features), Values: absent.Spread(x, present, predicted.Values.RawMatrix().Rows)}, nil
}
