package sparse

import (
	"slices"
	"testing"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

func TestSelectionAgreesWithSorting(t *testing.T) {
	for seed := range 200 {
		random := numeric.NewRand(0, "select", seed)
		values := make([]float64, 1+random.IntN(300))
		for i := range values {
			values[i] = float64(random.IntN(1 + seed)) // Early seeds have many ties.
		}
		want, count := slices.Sorted(slices.Values(values)), 1+random.IntN(len(values))
		moveLargestLast(values, count)
		place := len(values) - count
		if values[place] != want[place] || !slices.Equal(slices.Sorted(slices.Values(values[place:])), want[place:]) {
			t.Fatalf("seed %d: the largest %d are %v", seed, count, values[place:])
		}
	}
}
