package calibration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// The figures are Newcombe's (1998, Statistics in Medicine 17, 857-872), given to four decimals.
func TestWilsonInterval(t *testing.T) {
	for rate, want := range map[Rate][]float64{
		{81, 263}: {0.2553, 0.3662},
		{15, 148}: {0.0624, 0.1605},
		{0, 20}:   {0, 0.1611},
		{1, 29}:   {0.0061, 0.1718},
	} {
		low, high := rate.Interval()
		assert.InDeltaSlice(t, want, []float64{low, high}, 5e-5, "%d of %d", rate.Hits, rate.Trials)
	}
}

// 500 trials at 5% give 25 hits with a standard deviation of 4.87, and 25 + 1.96·4.87 = 34.6.
func TestAboveLevel(t *testing.T) {
	assert.False(t, Rate{34, 500}.AboveLevel())
	assert.True(t, Rate{35, 500}.AboveLevel())
}

func TestPopulationsHaveTheirCanonicalCorrelations(t *testing.T) {
	for _, p := range []population{
		{factors: []float64{0.8, 0.45}},
		{factors: []float64{0.8}, binary: true, spread: 3},
		{familySize: 4},
	} {
		p.rows, p.views, p.features, p.support = 40_000, 2, 5, 2
		views, _ := p.draw(numeric.NewRand(0, "population", 0))
		var cca stat.CC
		require.NoError(t, cca.CanonicalCorrelations(views[0], views[1], nil))
		want := make([]float64, p.features)
		copy(want, p.factors)
		// The largest of five null correlations is near 2·√(5/rows) = 0.022, and a third more with families.
		assert.InDeltaSlice(t, want, cca.CorrsTo(nil), 0.04, "%+v", p)
	}
}

func TestUnknownRowIsRefused(t *testing.T) {
	_, err := Scenarios("tuned", "tuner")
	assert.ErrorContains(t, err, `unknown row "tuner"`)
}
