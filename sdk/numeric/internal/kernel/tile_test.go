package kernel

import (
	"math/rand/v2"
	"testing"
)

func TestTunedTileHasThePortableBits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := func(n int) []float64 {
		x := make([]float64, n)
		for i := range x {
			x[i] = random.NormFloat64()
		}
		return x
	}
	for depth := 1; depth < 40; depth++ {
		tuned := tile{depth: depth, a: values(600), b: values(600), aRows: [tileRows]int{0, 1, 2, 3, 5, 5}, aStep: 7, bStep: 9}
		switch depth % 3 {
		case 1:
			tuned.aMeans = values(depth)
		case 2:
			tuned.bMeans = values(tileCols)
		}
		portable := tuned
		multiplyTile(&tuned)
		if multiplyTileGo(&portable); tuned.sums != portable.sums {
			t.Errorf("depth %d gives %v, not %v", depth, tuned.sums, portable.sums)
		}
	}
}
