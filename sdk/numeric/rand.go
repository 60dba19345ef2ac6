package numeric

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
)

// NewRand returns a random stream that depends on its arguments alone, so
// that a draw is the same whatever ran before it or beside it.
func NewRand(seed uint64, purpose string, index int) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %q %d", seed, purpose, index))))
}
