package kernel

import (
	"math"
	"sync"
	"sync/atomic"
)

// spare counts the cores that are lent and not in use. It is negative while one that was taken back is still busy.
var spare atomic.Int64

// Lend adds to the cores that [Spread] and large products may use besides their caller's.
func Lend(cores int) { spare.Add(int64(cores)) }

// Spread calls do(worker, item) for each item below count, on the caller's core
// and on spare ones. Workers are numbered from 0, and are at most count.
// A panic in do reaches the caller.
func Spread(count int, do func(worker, item int)) {
	spread(borrow(count-1), count, do)
}

// spread returns each of the borrowed cores as soon as it has nothing left to do.
func spread(borrowed, count int, do func(worker, item int)) {
	if borrowed == 0 {
		for item := range count {
			do(0, item)
		}
		return
	}
	var (
		next    atomic.Int64
		fault   atomic.Pointer[any]
		workers sync.WaitGroup
	)
	work := func(worker int) {
		defer Lend(1)
		defer func() {
			if cause := recover(); cause != nil {
				fault.Store(&cause)
			}
		}()
		for item := int(next.Add(1)) - 1; item < count; item = int(next.Add(1)) - 1 {
			do(worker, item)
		}
	}
	for worker := range borrowed {
		workers.Go(func() { work(1 + worker) })
	}
	work(0)
	workers.Wait()
	Lend(-1) // The caller lent its own core while it waited.
	if cause := fault.Load(); cause != nil {
		panic(*cause)
	}
}

// borrow takes up to the given number of spare cores.
func borrow(wanted int) int {
	free := spare.Load()
	if take := min(free, int64(wanted)); take > 0 && spare.CompareAndSwap(free, free-take) {
		return int(take)
	}
	return 0
}

// firstRow divides m rows into shares of whole tiles, with about as many entries of the part each.
func (p Part) firstRow(share, shares, m int) int {
	if share == shares {
		return m
	}
	before := float64(share) / float64(shares)
	switch p {
	case Upper:
		before = 1 - math.Sqrt(1-before)
	case Lower:
		before = math.Sqrt(before)
	}
	return int(before*float64(m)) / tileRows * tileRows
}
