package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// These bound the cost of partial dependence: the inputs that get a curve, the dimensions that choose them,
// the points on each curve, and the rows that each point averages over.
const partialInputs, partialDimensions, partialPoints, partialRows = 6, 4, 25, 30

// addPartialDependence gives curves to the views of a saved model that has neither weights nor curves of its own.
func (s Session) addPartialDependence(ctx context.Context, p Pipeline, result *results.Fit, state []byte, views []*PreparedView) (err error) {
	for i, view := range result.Views {
		if state == nil || view.Weights != nil || view.Shapes != nil {
			continue
		}
		result.Views[i].Partial, err = partialDependence(views[i], view, func(x *mat.Dense) (*mat.Dense, error) {
			scores, _, err := s.Engines(p.Estimator).Transform(ctx, p.Estimator, state, i, x)
			return scores, err
		})
		if err != nil {
			return fmt.Errorf("the partial dependence of view %s: %w", view.Name, err)
		}
	}
	return nil
}

// partialDependence is that of Friedman (2001): the mean score of some training rows when one input of theirs is set to x.
// Each curve is centred on its points. It is nil if no input leads.
func partialDependence(view *PreparedView, fitted results.FitView, score func(*mat.Dense) (*mat.Dense, error)) (*results.PartialDependence, error) {
	inputs := absent.Own(view.OwnTrain())
	leading := leadingInputs(inputs, absent.Own(fitted.Scores), fitted.Importance)
	if len(leading) == 0 {
		return nil, nil
	}
	partial := &results.PartialDependence{OriginalUnits: view.Recipe.Elementwise()}
	shown := numeric.Columns(inputs, leading)
	if partial.OriginalUnits {
		shown = matrix.Dense(matrix.Columns(view.OwnRaw(), lists.Pick(view.Recipe.Origins(len(fitted.Features)), leading)))
	}
	n, width := inputs.Dims()
	// A wide view gets fewer rows, since each costs more to score.
	count := min(n, partialRows, max(1, valuesAtOnce/(partialInputs*partialPoints*width)))
	background := numeric.Rows(inputs, spreadOver(n, count))
	var settings []setting
	for at, input := range leading {
		values := mat.Col(nil, at, shown)
		rows := quantileRows(values)
		partial.Curves = append(partial.Curves, results.PartialCurve{Input: fitted.Inputs[input], X: lists.Pick(values, rows)})
		for _, row := range rows {
			settings = append(settings, setting{input, inputs.At(row, input)})
		}
	}
	means, err := meanScores(background, settings, score)
	if err != nil {
		return nil, err
	}
	for i, curve := range partial.Curves {
		values := mat.NewDense(len(curve.X), len(means[0]), slices.Concat(means[:len(curve.X)]...))
		partial.Curves[i].Values = absent.Centered(values)
		means = means[len(curve.X):]
	}
	return partial, nil
}

// leadingInputs go by the model's own importance, which may be nil, or else by [readout.Dependence]. Loadings would miss a square or a cosine.
func leadingInputs(inputs, scores, importance *mat.Dense) []int {
	const mostRows, mostInputs = 1000, 2000
	if importance == nil {
		n, width := inputs.Dims()
		if width > mostInputs {
			return nil // Searching so many can take as long as the fit.
		}
		var rows []int
		if n > mostRows {
			rows = spreadOver(n, mostRows)
		}
		importance = readout.Dependence(numeric.Rows(inputs, rows), numeric.Rows(scores, rows))
	}
	p, k := importance.Dims()
	sizes := lists.Map(lists.Range(p), func(j int) float64 { return floats.Max(importance.RawRowView(j)[:min(k, partialDimensions)]) })
	leading := slices.DeleteFunc(lists.Range(p), func(j int) bool { return sizes[j] <= 0 })
	slices.SortStableFunc(leading, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	return leading[:min(len(leading), partialInputs)]
}

// spreadOver cuts n places into so many equal parts, and returns the middle of each.
func spreadOver(n, count int) []int {
	return lists.Map(lists.Range(count), func(i int) int { return (2*i + 1) * n / (2 * count) })
}

// quantileRows are those at evenly spaced quantiles of the values, without gaps or ties. If those are all alike, they are the least and the greatest.
func quantileRows(values []float64) []int {
	sorted := slices.DeleteFunc(lists.Range(len(values)), func(row int) bool { return math.IsNaN(values[row]) })
	slices.SortStableFunc(sorted, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	rows := slices.CompactFunc(lists.Pick(sorted, spreadOver(len(sorted), partialPoints)), func(a, b int) bool { return values[a] == values[b] })
	if len(rows) == 1 {
		return []int{sorted[0], sorted[len(sorted)-1]}
	}
	return rows
}

// setting is one value for one input.
type setting struct {
	input int
	value float64
}

// meanScores returns those of some rows under each setting. It scores many at a time, since the model is sent with each call.
func meanScores(rows *mat.Dense, settings []setting, score func(*mat.Dense) (*mat.Dense, error)) (means [][]float64, _ error) {
	n, p := rows.Dims()
	for part := range slices.Chunk(settings, max(1, valuesAtOnce/(n*p))) {
		x := numeric.Rows(rows, slices.Repeat(lists.Range(n), len(part)))
		for row := range n * len(part) {
			x.Set(row, part[row/n].input, part[row/n].value)
		}
		scores, err := score(x)
		if err != nil {
			return nil, err
		}
		for own := range slices.Chunk(lists.Range(n*len(part)), n) {
			means = append(means, numeric.Means(numeric.Rows(scores, own)))
		}
	}
	return means, nil
}
