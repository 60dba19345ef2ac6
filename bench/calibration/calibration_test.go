package calibration

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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
		{effects: []effect{families(4)}},
		{effects: []effect{ownFactor(2)}},
		{noise: logNormal},
	} {
		p.rows, p.views, p.features, p.support = 40_000, 2, 5, 2
		views := p.draw(numeric.NewRand(0, "population", 0)).views
		var cca stat.CC
		require.NoError(t, cca.CanonicalCorrelations(views[0], views[1], nil))
		want := make([]float64, p.features)
		copy(want, p.factors)
		// The largest of five null correlations is near 2·√(5/rows) = 0.022, and a third more with families.
		assert.InDeltaSlice(t, want, cca.CorrsTo(nil), 0.04, "%+v", p)
	}
}

func TestMutedViewSharesNothing(t *testing.T) {
	p := population{rows: 10_000, views: 3, features: 1, support: 1, factors: []float64{0.7}, muted: 1}
	views := p.draw(numeric.NewRand(0, "muted", 0)).views
	first := mat.Col(nil, 0, views[0])
	assert.InDelta(t, 0.7, stat.Correlation(first, mat.Col(nil, 0, views[1]), nil), 0.04)
	assert.InDelta(t, 0, stat.Correlation(first, mat.Col(nil, 0, views[2]), nil), 0.04)
}

// These rows are hard only if the views are dependent, and null only if they are uncorrelated.
func TestUnequalSpreadLinksOnlyTheSquares(t *testing.T) {
	for name, unequal := range map[string]effect{
		"sites": unequalSites, "motion": motion(0.3), "poor": poorSamples(1200, 4), "heavy": heavyTails(5),
	} {
		random := numeric.NewRand(0, name, 0)
		drawn := unrelated(40_000, 1, 1).draw(random)
		unequal(drawn, random)
		x := mat.Col(nil, 0, drawn.views[0])
		y := mat.Col(nil, 0, drawn.views[1])
		assert.InDelta(t, 0, stat.Correlation(x, y, nil), 0.04, name)
		floats.Mul(x, x)
		floats.Mul(y, y)
		assert.Greater(t, stat.Correlation(x, y, nil), 0.05, name)
	}
}

func TestClaimsReadTheirOwnPValues(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"result.json":                `{"p_values": [0.025, 0.075], "view_p_values": {"view0": [0.5], "view1": [0.05]}}`,
		"feature_p_values_view0.csv": "feature,dim1\nreal,0.5\nnoise,0.5\n",
		"feature_p_values_view1.csv": "feature,dim1\nreal,0.025\nnoise,1\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	null := related(10, 2, 1, 0.5)
	made := func(read reading, p population) bool {
		found, err := read.made(dir, p)
		require.NoError(t, err)
		return found
	}
	assert.True(t, made(furtherDimension(0.5).wrong, unrelated(10, 2, 1)))
	assert.False(t, made(furtherDimension(0.5).wrong, null))
	assert.True(t, made(lastView(1).wrong, null))
	assert.False(t, made(anyFeature.wrong, null))
	assert.True(t, made(anyFeature.right, null))

	// A missing p-value must not pass for a test that holds its level.
	null.views = 3
	_, err := lastView(1).wrong.made(dir, null)
	assert.ErrorContains(t, err, "lacks a p-value")
}

func TestUnknownRowIsRefused(t *testing.T) {
	_, err := Scenarios("tuned", "tuner")
	assert.ErrorContains(t, err, `unknown row "tuner"`)
}
