package kernel

import (
	"math"
	"sync/atomic"
)

// spare counts the cores that are lent and not in use. It is negative while one that was taken back is still busy.
var spare atomic.Int64

// Lend adds to the cores that large products may use besides their caller's.
func Lend(cores int) { spare.Add(int64(cores)) }

// borrow takes the spare cores that so many multiplications can keep busy.
func borrow(multiplications float64) int {
	const perCore = 1 << 24
	free := spare.Load()
	if take := min(free, int64(multiplications/perCore)-1); take > 0 && spare.CompareAndSwap(free, free-take) {
		return int(take)
	}
	return 0
}

// firstRow divides m rows into shares with about as many entries of the part each.
func (p Part) firstRow(share, shares, m int) int {
	before := float64(share) / float64(shares)
	switch p {
	case Upper:
		before = 1 - math.Sqrt(1-before)
	case Lower:
		before = math.Sqrt(before)
	}
	return int(before * float64(m))
}
