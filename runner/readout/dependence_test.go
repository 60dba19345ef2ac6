package readout

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"
)

func TestDependenceSeesACurveAndNoNoise(t *testing.T) {
	const n = 100
	rng := rand.New(rand.NewPCG(1, 2))
	x, scores := mat.NewDense(n, 3, nil), mat.NewDense(n, 1, nil)
	for i := range n {
		x.SetRow(i, []float64{float64(i), rng.NormFloat64(), 7})
		scores.Set(i, 0, float64(max(i/10-4, 5-i/10)+i%2))
	}
	// The deciles' means have variance 2, and the rest 1/4.
	assert.InDeltaSlice(t, []float64{1 - (0.25/2.25)*99/90, 0, 0}, Dependence(x, scores).RawMatrix().Data, 1e-12)
}
