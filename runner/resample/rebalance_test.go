package resample

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
)

func TestRebalancingScalesOnlyTheMeansOfBlocks(t *testing.T) {
	// Five pairs. One confound is a pair's own, and takes a quarter of the four degrees of freedom between them.
	blocks := Members(lists.Map(lists.Range(10), func(row int) int { return row / 2 }))
	confounds, err := NewConfounds(mat.NewDense(10, 1, []float64{1, 1, 0, 0, 0, 0, 0, 0, 0, 0}))
	require.NoError(t, err)
	residuals := confounds.Remove(mat.NewDense(10, 1, []float64{9, 7, 4, 2, -2, -4, 1, -1, 0, 0}))
	assert.InDeltaSlice(t, []float64{1, -1, 5, 3, -3, -5, 1, -1, 0, 0}, confounds.Rebalance(residuals, blocks).RawMatrix().Data, 1e-12)
}
