package fit

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/catalog"
	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Scored is new rows as a saved model sees them. Its lists have an entry for each of the model's views, nil where that is absent.
type Scored struct {
	// Inputs are the preprocessed rows.
	Inputs, Scores []*mat.Dense
	// Views are those that are there.
	Views    []results.ScoredView
	Warnings []string

	saved *model.Model
}

// Score applies a saved model to some rows of a data set, whose views have the names and features of some of the model's.
func Score(ctx context.Context, engines Engines, e *catalog.Estimator, saved *model.Model, set *dataset.Dataset, rows *dataset.Rows) (*Scored, error) {
	s := &Scored{Inputs: make([]*mat.Dense, len(saved.Views)), Scores: make([]*mat.Dense, len(saved.Views)), saved: saved}
	for i, view := range saved.Views {
		given := slices.Index(set.ViewNames(), view.Name)
		if given < 0 || rows.X[given] == nil {
			continue
		}
		x, err := Apply(view.Recipe, set, rows, given)
		if err != nil {
			return nil, err
		}
		if !numeric.Finite(x) {
			if err = set.CheckComplete(given); err != nil {
				return nil, fmt.Errorf("%w and fit again, or leave the sample out", err)
			}
		}
		scored := results.ScoredView{Name: view.Name}
		if scored.Scores, scored.Deviation, err = engines(e).Transform(ctx, e, saved.State, i, x); err != nil {
			return nil, err
		}
		s.Inputs[i] = x
		s.Scores[i] = scored.Scores
		s.Views = append(s.Views, scored)
		s.Warnings = lists.AppendNew(s.Warnings, view.Recipe.Warnings(rows.Samples)...)
	}
	return s, nil
}

// PredictView predicts one of the model's views from the others, of which one must be there.
func (s *Scored) PredictView(index int) results.PredictedView {
	view := s.saved.Views[index]
	predicted := results.PredictedView{Name: view.Name, Features: view.Recipe.Names(view.Features), Values: view.Readout.Predict(s.Scores)}
	if s.Inputs[index] != nil {
		predicted.Q2 = view.Readout.ColumnQ2(predicted.Values, s.Inputs[index])
	}
	return predicted
}
