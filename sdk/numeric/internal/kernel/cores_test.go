package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMoreCoresGiveTheSameBits(t *testing.T) {
	const lines, terms = 131, 3000
	data, random := make([]float64, lines*terms), rand.New(rand.NewPCG(1, 2))
	for i := range data {
		data[i] = random.NormFloat64()
	}
	for _, part := range []Part{Whole, Upper, Lower} {
		x, alone, shared := Operand{Data: data, Stride: lines, SumRows: true}, make([]float64, lines*lines), make([]float64, lines*lines)
		AddProduct(part, lines, lines, terms, 1, x, x, alone, lines)
		Lend(2)
		AddProduct(part, lines, lines, terms, 1, x, x, shared, lines)
		if Lend(-2); !slices.Equal(alone, shared) || spare.Load() != 0 {
			t.Errorf("part %d differs on three cores, or keeps one", part)
		}
	}
}
