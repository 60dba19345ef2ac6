package fit

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/dataset"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/prep"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestPartialDependenceFindsASquareAndACosineInTheFilesUnits(t *testing.T) {
	const rows = 400
	features := []string{"constant", "noise", "cosine", "other", "square"}
	random := numeric.NewRand(1, "features", 0)
	raw := mat.NewDense(rows, len(features), nil)
	raw.Apply(func(_, j int, _ float64) float64 { return float64(min(j, 1)) * math.Expm1(1+4*random.Float64()) }, raw)
	data := NewData(&dataset.Dataset{
		Views: []dataset.View{{Features: features}}, Train: &dataset.Rows{IDs: make([]string, rows), X: []matrix.Matrix{raw}},
	})
	view, err := data.Learn(0, prep.Recipe{&prep.DropConstant{}, &prep.Log1p{}})
	require.NoError(t, err)
	effects := map[string]func(float64) float64{
		"square": func(v float64) float64 { return (v - 3) * (v - 3) },
		"cosine": func(v float64) float64 { return math.Cos(2 * (v - 3)) },
	}
	score := func(x *mat.Dense) (*mat.Dense, error) {
		scores := mat.NewDense(x.RawMatrix().Rows, 1, nil)
		scores.Apply(func(i, _ int, _ float64) float64 {
			return effects["cosine"](x.At(i, 1)) + effects["square"](x.At(i, 3))
		}, scores)
		return scores, nil
	}
	scores, _ := score(view.Train)

	partial, err := partialDependence(view, results.FitView{Features: features, Inputs: features[1:], Scores: scores}, score)
	require.NoError(t, err)
	require.Equal(t, []string{"square", "cosine"}, lists.Map(partial.Curves, func(c results.PartialCurve) string { return c.Input }))
	for _, curve := range partial.Curves {
		sorted := slices.Sorted(slices.Values(mat.Col(nil, slices.Index(features, curve.Input), raw)))
		assert.Equal(t, sorted[rows/2], curve.X[partialPoints/2])
		want := lists.Map(curve.X, func(x float64) float64 { return effects[curve.Input](math.Log1p(x)) })
		mean := stat.Mean(want, nil)
		assert.InDeltaSlice(t, lists.Map(want, func(v float64) float64 { return v - mean }), mat.Col(nil, 0, curve.Values), 1e-9)
	}
}

func TestARareFeatureStillGetsACurve(t *testing.T) {
	values := make([]float64, 200)
	values[5], values[9] = math.NaN(), 1
	assert.Equal(t, []float64{0, 1}, lists.Pick(values, quantileRows(values)))
}
