package numeric

import "testing"

func TestAStreamDependsOnEachArgumentAndNothingElse(t *testing.T) {
	seen := map[uint64]bool{}
	// These would collide if the arguments were simply joined.
	for _, seed := range []uint64{1, 11} {
		for _, purpose := range []string{"", "1", "1 1"} {
			for _, index := range []int{1, 11} {
				draw := NewRand(seed, purpose, index).Uint64()
				if seen[draw] || draw != NewRand(seed, purpose, index).Uint64() {
					t.Errorf("stream %d, %q, %d is shared or does not repeat", seed, purpose, index)
				}
				seen[draw] = true
			}
		}
	}
}
