package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/host"
	"github.com/ccaflow/ccaflow/runner/model"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/runner/suggest"
	"github.com/ccaflow/ccaflow/runner/tune"
)

// Curve returns one feature's curve at some values, in the units of shape_<view>.csv.
func (s Scoring) Curve(ctx context.Context, viewName, feature string, values []float64) (_ *results.Shapes, err error) {
	index, err := tune.FindView(viewName, s.Model.ViewNames())
	if err != nil {
		return nil, fmt.Errorf("--view: %w", err)
	}
	if s.Estimator.Linear {
		return nil, fmt.Errorf("%s is linear, so its curves are straight lines; their slopes are in weights_%s.csv", s.Estimator.Name, s.Model.Views[index].Name)
	}
	view := s.Model.Views[index]
	inputs := view.Recipe.Names(view.Features)
	input := slices.Index(inputs, feature)
	switch {
	case input < 0 && slices.Contains(view.Features, feature):
		return nil, fmt.Errorf("the recipe took out %q, so it has no curve; choose from %s", feature, suggest.List(inputs, 12))
	case input < 0:
		return nil, fmt.Errorf("view %s has no feature %q; %s", view.Name, feature, suggest.Hint(feature, inputs))
	}
	points := values
	if !view.Recipe.Elementwise() {
		s.Log.Warn().Msg("the recipe combines several columns or rows, so the values are taken to be in its preprocessed units")
	} else if points, err = preprocessValues(view, input, values); err != nil {
		return nil, err
	}
	plugins := host.New(host.Options{Jobs: 1, Log: s.Log})
	defer func() { err = errors.Join(err, plugins.Close()) }()
	shapes := results.Shapes{X: mat.NewDense(len(values), 1, values)}
	if shapes.Values, err = plugins.Shape(ctx, s.Estimator, s.Model.State, index, input, points); err != nil {
		return nil, err
	}
	return &shapes, nil
}

// preprocessValues takes one input's values through an elementwise recipe. All other features are missing, which every operation passes on or fills.
func preprocessValues(view model.SavedView, input int, values []float64) (points []float64, err error) {
	width := len(view.Features)
	feature := view.Recipe.Origins(width)[input]
	row := mat.NewDense(1, width, slices.Repeat([]float64{math.NaN()}, width))
	for _, value := range values {
		row.Set(0, feature, value)
		x, err := view.Recipe.Apply(row, nil)
		if err != nil {
			return nil, fmt.Errorf("--at: %w", err)
		}
		points = append(points, x.At(0, input))
	}
	return points, nil
}
