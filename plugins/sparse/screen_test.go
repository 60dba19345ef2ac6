package sparse

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestScreenSkipsOnlyWhatCannotReachTheFloor(t *testing.T) {
	const n, p, steps = 3, 300, 200
	rng := numeric.NewRand(1, "screen", 0)
	x := design{mat.NewDense(p, n, nil), make([]float64, p)}
	x.columns.Apply(func(j, _ int, _ float64) float64 { return rng.NormFloat64() * float64(j%4) }, x.columns)
	x.norms = x.currentNorms()
	s, target, all, computed := newScreen(x), make([]float64, n), make([]float64, p), 0
	for range steps {
		for i := range target {
			target[i] += rng.NormFloat64() / 20
		}
		floor := 1 + rng.Float64()
		features, products := s.project(target, floor)
		computed += len(features)
		x.project(all, target)
		for j, want := range all {
			at, found := slices.BinarySearch(features, j)
			if found && products[at] != want || !found && math.Abs(want) >= floor {
				t.Fatalf("feature %d has the product %v at a floor of %v, and is computed: %v", j, want, floor, found)
			}
		}
	}
	if computed > p*steps/2 {
		t.Errorf("%d of %d products were computed", computed, p*steps)
	}
}
