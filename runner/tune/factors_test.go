package tune

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestAFoldsFactorsTakeTheWholeModelsOrder(t *testing.T) {
	random := numeric.NewRand(0, "factors", 0)
	factors := mat.NewDense(12, 3, nil)
	factors.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, factors)
	fold := resample.Fold{Train: []int{0, 1, 2, 3, 4, 5, 6, 7, 8}, Test: []int{9, 10, 11}}
	// A cycle differs from its inverse, which a swap does not.
	cycled := numeric.Columns(factors, []int{1, 2, 0})
	train, test := numeric.Rows(cycled, fold.Train), numeric.Rows(cycled, fold.Test)
	scores := make([]foldScore, 1)
	scores[0].Train, scores[0].Test = []*mat.Dense{train, train}, []*mat.Dense{test, test}
	scores[0].OnTest = measures{Correlations: []float64{0.2, 0.3, 0.1}, Pairs: [][]float64{{0.2, 0.3, 0.1}}}

	matchFactors(&results.Fit{Factors: factors}, []resample.Fold{fold}, scores)

	require.True(t, mat.Equal(numeric.Rows(factors, fold.Test), scores[0].Test[1]))
	require.Equal(t, []float64{0.1, 0.2, 0.3}, scores[0].OnTest.Correlations)
	require.Equal(t, [][]float64{{0.1, 0.2, 0.3}}, scores[0].OnTest.Pairs)
}
