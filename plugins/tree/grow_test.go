package tree

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func growerFor(t *testing.T, x *mat.Dense, gradient []float64, given settings) (*grower, *binned) {
	t.Helper()
	params, err := treeCCA{}.Spec().Resolve(given, 2, 0)
	require.NoError(t, err)
	data, err := newBinned(t.Context(), x)
	require.NoError(t, err)
	n, p := x.Dims()
	g := newGrower(params, n, p)
	g.output = make([]float64, n)
	require.True(t, g.setGradient(gradient))
	return g, data
}

func TestWorkedExampleAtAnyScale(t *testing.T) {
	// The second feature mirrors the first, so it ties and must lose.
	x := mat.NewDense(8, 2, []float64{1, 8, 2, 7, 3, 6, 4, 5, 5, 4, 6, 3, 7, 2, 8, 1})
	for style, want := range map[string][2]float64{xgboost: {25.6, 0.16}, lightgbm: {32, 0.2}} {
		for _, s := range []float64{1, 1e-30} {
			gradient := []float64{-3 * s, -2 * s, -2 * s, -s, s, s, 2 * s, 4 * s}
			g, data := growerFor(t, x, gradient, settings{backend: style, maxDepth: 1, minChildWeight: 1})
			gains := make([]float64, 2)
			grown := g.grow(data, []int32{0, 1}, []int32{0, 1, 2, 3, 4, 5, 6, 7}, nil, gains)
			require.Equal(t, node{Left: 1, Value: 4.5}, grown[0])
			require.InEpsilon(t, want[0]*s*s, gains[0], 1e-12)
			require.InEpsilon(t, want[1]*s, grown[1].Value, 1e-12)
			require.InEpsilon(t, -want[1]*s, grown[2].Value, 1e-12)
		}
	}
}

func TestCuts(t *testing.T) {
	require.Empty(t, chooseCuts([]float64{2, 2}))
	require.Equal(t, []float64{1.5, 4}, chooseCuts([]float64{1, 2, 2, 6}))
	require.Equal(t, []float64{math.Nextafter(1, 2)}, chooseCuts([]float64{1, math.Nextafter(1, 2)}))
	ramp := make([]float64, 385)
	for i := range ramp {
		ramp[i] = float64(i)
	}
	midpoints, quantiles := chooseCuts(ramp[:256]), chooseCuts(ramp)
	for q := range 255 {
		require.Equal(t, float64(q)+0.5, midpoints[q])
		require.Equal(t, 1.5*float64(q+1), quantiles[q])
	}
}

// plainLeaf and plainSplit grow a tree by trying every cut on the raw values.
type plainLeaf struct {
	rows        []int32
	depth       int
	value, gain float64
	sides       [2][]int32
}

func plainSplit(x *mat.Dense, cuts [][]float64, gradient []float64, rows []int32, depth int, lambda float64) plainLeaf {
	sum := func(rows []int32) (g float64) {
		for _, row := range rows {
			g += gradient[row]
		}
		return g
	}
	score := func(rows []int32) float64 { return math.Pow(sum(rows), 2) / (float64(len(rows)) + lambda) }
	best := plainLeaf{rows: rows, depth: depth, value: -0.1 * sum(rows) / (float64(len(rows)) + lambda)}
	for j := range cuts {
		for _, cut := range cuts[j] {
			var sides [2][]int32
			for _, row := range rows {
				side := indicator(x.At(int(row), j) >= cut)
				sides[side] = append(sides[side], row)
			}
			gain := score(sides[0]) + score(sides[1]) - score(rows)
			if depth < 8 && min(len(sides[0]), len(sides[1])) >= 5 && gain > best.gain {
				best.gain, best.sides = gain, sides
			}
		}
	}
	return best
}

func TestTreesMatchExhaustiveSearch(t *testing.T) {
	const n = 700
	rng := numeric.NewRand(1, "test", 0)
	x, gradient := mat.NewDense(n, 3, nil), make([]float64, n)
	for i := range n {
		x.SetRow(i, []float64{rng.NormFloat64(), float64(rng.IntN(7)), rng.Float64()})
		gradient[i] = x.At(i, 0)*x.At(i, 1) + rng.NormFloat64()
	}
	for style, lambda := range map[string]float64{xgboost: 1, lightgbm: 0} {
		g, data := growerFor(t, x, gradient, settings{backend: style, maxDepth: 8})
		var drawn sample
		newSampler(n, 0.8, nil).draw(numeric.NewRand(2, "test", 0), &drawn)
		sampled, others := drawn.chosen, drawn.others
		require.Len(t, sampled, 560)
		leaves := []plainLeaf{plainSplit(x, data.cuts, gradient, slices.Clone(sampled), 0, lambda)}
		for style == xgboost || len(leaves) < 31 {
			slices.SortFunc(leaves, func(a, b plainLeaf) int { return indicator(a.gain < b.gain) - indicator(a.gain > b.gain) })
			top := leaves[0]
			if top.gain == 0 {
				break
			}
			leaves[0] = plainSplit(x, data.cuts, gradient, top.sides[0], top.depth+1, lambda)
			leaves = append(leaves, plainSplit(x, data.cuts, gradient, top.sides[1], top.depth+1, lambda))
		}
		features, gains := []int32{0, 1, 2}, make([]float64, 3)
		grown := g.grow(data, features, sampled, others, gains)
		require.Len(t, grown, 2*len(leaves)-1)
		for _, l := range leaves {
			for _, row := range l.rows {
				require.InDelta(t, l.value, g.output[row], 1e-10)
			}
		}
		for i := range n {
			require.Equal(t, g.output[i], grown.predict(x.RawRowView(i)))
		}
		require.Equal(t, 1.0, testing.AllocsPerRun(3, func() { g.grow(data, features, sampled, others, gains) }))
	}
}
