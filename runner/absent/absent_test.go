package absent

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

func TestFilledKeepsMeansAndCovariance(t *testing.T) {
	random := numeric.NewRand(1, "test", 0)
	own := mat.NewDense(7, 3, lists.Map(lists.Range(21), func(int) float64 { return 5 + random.NormFloat64() }))
	filled := Filled(Spread(own, []int{0, 2, 3, 5, 8, 9, 11}, 12))
	var got, want mat.SymDense
	stat.CovarianceMatrix(&got, filled, nil)
	stat.CovarianceMatrix(&want, own, nil)
	assert.True(t, mat.EqualApprox(&got, &want, 1e-12))
	assert.InDeltaSlice(t, numeric.Means(own), filled.RawRowView(1), 1e-12)
}

func TestCorrelationsTakeTheSharedRows(t *testing.T) {
	nan := math.NaN()
	a, b := column(1, 2, nan, 4, 9, 3), column(2, 1, 7, 5, nan, 3)
	assert.InDelta(t, stat.Correlation([]float64{1, 2, 4, 3}, []float64{2, 1, 5, 3}, nil), Correlations(a, b)[0], 1e-12)
	assert.True(t, math.IsNaN(Correlations(a, column(1, 2, 3, nan, nan, nan))[0]), "two rows always correlate at ±1")
}

func TestAlikeLeavesOutRowsWithoutAView(t *testing.T) {
	nan := math.NaN()
	assert.Equal(t, [][]int{{0, 4}, {1}, {3}}, Alike([]*mat.Dense{column(1, nan, nan, 1, 1), column(1, 1, nan, nan, 1)}))
}
