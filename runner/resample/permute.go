package resample

import (
	"math"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Permuter draws the row orders of a permutation test.
type Permuter struct {
	rows   int
	blocks [][]int
	seed   uint64
}

// NewPermuter shuffles n rows inside their blocks. Nil codes make one block of all rows.
func NewPermuter(n int, blockCodes []int, seed uint64) *Permuter {
	if blockCodes == nil {
		blockCodes = make([]int, n)
	}
	return &Permuter{rows: n, blocks: Members(blockCodes), seed: seed}
}

// Orders returns one permutation's order for each view. The first view stays
// put, with a nil order, and the others are shuffled independently.
func (p *Permuter) Orders(index, views int) [][]int {
	random := numeric.NewRand(p.seed, "permutation", index)
	orders := make([][]int, views)
	for view := 1; view < views; view++ {
		order := Identity(p.rows)
		for _, rows := range p.blocks {
			random.Shuffle(len(rows), func(i, j int) {
				order[rows[i]], order[rows[j]] = order[rows[j]], order[rows[i]]
			})
		}
		orders[view] = order
	}
	return orders
}

// Distinct counts the different permutations; it may be infinite.
func (p *Permuter) Distinct(views int) float64 {
	count := 1.0
	for _, rows := range p.blocks {
		count *= math.Gamma(float64(len(rows) + 1))
	}
	return math.Round(math.Pow(count, float64(views-1)))
}
