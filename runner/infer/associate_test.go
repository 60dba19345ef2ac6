package infer

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/results"
)

// The effects are those of R's cor and of the R² of its lm.
func TestAssociationsGiveEffectSizesAndHolmsAdjustment(t *testing.T) {
	scores := mat.NewDense(10, 1, []float64{1, 3, 2, 5, 4, 7, 9, 6, 10, 50})
	found, err := Associations{Exchange: resample.Exchange{Rows: 10}, Columns: []*readout.Target{
		{Name: "age", Values: []float64{9, 7, 8, 4, 6, 3, 1, 5, 2, math.NaN()}},
		{Name: "site", Classes: []string{"a", "b", "c"}, Values: []float64{0, 0, 2, 2, 0, 1, 1, 2, 1, math.NaN()}},
	}}.Test(t.Context(), []*mat.Dense{scores, scores})
	require.NoError(t, err)
	assert.InDelta(t, -0.9653939, found[0].Effect, 1e-6)
	assert.InDelta(t, 0.7617647, found[1].Effect, 1e-6)
	assert.Equal(t, "b", found[1].Highest)
	assert.Equal(t, 9, found[1].Samples)
	assert.Equal(t, 2*min(found[0].PValue, found[1].PValue), min(found[0].Adjusted, found[1].Adjusted))
	assert.InDeltaSlice(t, []float64{0.09, 0.04, 0.6, 0.09}, resample.Holm([]float64{0.04, 0.01, 0.6, 0.03}), 1e-12)
}

// Scores and columns both share their blocks' effects, so shuffles that broke the blocks would reject a third of these.
func TestAssociationsRespectBlocks(t *testing.T) {
	const studies, permutations = 200, 99
	for _, c := range []struct {
		kind          string
		whole, varies bool
		size          func(block int) int
	}{
		{results.WithinBlocks, false, true, func(int) int { return 4 }},
		{results.WholeBlocks, false, false, func(int) int { return 4 }},
		{results.SignsOfBlocks, true, true, func(int) int { return 4 }},
		{results.SignsOfBlocks, false, false, func(block int) int { return 1 + block }},
	} {
		rng := rand.New(rand.NewPCG(1, 2))
		var rejected [2]int
		for study := range studies {
			var blocks []int
			var column, scores []float64
			for block := range 20 {
				own, shared := rng.NormFloat64(), rng.NormFloat64()
				for range c.size(block) {
					value := own
					if c.varies {
						value += rng.NormFloat64() / 2
					}
					noise := shared + rng.NormFloat64()/2
					blocks = append(blocks, block)
					column = append(column, value)
					scores = append(scores, noise, noise+2*value)
				}
			}
			test := Associations{Exchange: resample.Exchange{Blocks: blocks, Whole: c.whole, Seed: uint64(study)}}
			found, err := test.test(t.Context(), &readout.Target{Values: column}, mat.NewDense(len(column), 2, scores), permutations)
			require.NoError(t, err)
			require.Equal(t, c.kind, found[0].Exchange)
			for d, a := range found {
				if a.PValue <= results.Level {
					rejected[d]++
				}
			}
		}
		assert.LessOrEqual(t, rejected[0], 18, c.kind)
		assert.Greater(t, rejected[1], 150, c.kind)
	}
}

func TestAssociationsOfFewBlocks(t *testing.T) {
	blocks := lists.Map(lists.Range(30), func(row int) int { return row / 10 })
	of := func(divisor int) []float64 {
		return lists.Map(blocks, func(block int) float64 { return float64(block / divisor) })
	}
	for _, whole := range []bool{false, true} {
		found, err := Associations{Exchange: resample.Exchange{Blocks: blocks, Whole: whole}, Columns: []*readout.Target{
			{Name: "site", Classes: []string{"a", "b", "c"}, Values: of(1)},
			{Name: "country", Classes: []string{"x", "y"}, Values: of(2)},
		}}.Test(t.Context(), []*mat.Dense{mat.NewDense(30, 1, of(1))})
		require.NoError(t, err)
		assert.Less(t, found[0].Adjusted, 0.01, "the blocks themselves can be tested")
		assert.True(t, math.IsNaN(found[1].Adjusted), "three blocks cannot test what belongs to them")
	}
}
