package resample

import (
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Subsampler draws subsamples of a given size without replacement: random rows, whole blocks, or a stretch of a series.
type Subsampler struct {
	// units are blocks, or single rows. Those of a series are in the order of time.
	units    [][]int
	rows     int
	isSeries bool
	seed     uint64
}

// NewSubsampler samples n rows. blocks and time may be nil, and time counts only without blocks.
func NewSubsampler(n int, blocks, time []int, seed uint64) Subsampler {
	s := Subsampler{rows: n, isSeries: blocks == nil && time != nil, seed: seed}
	if blocks != nil {
		s.units = Members(blocks)
		return s
	}
	s.units = slices.Collect(slices.Chunk(inTimeOrder(n, nil, time)[0], 1))
	return s
}

// Units counts the things that are drawn.
func (s Subsampler) Units() int { return len(s.units) }

// Largest is the greatest size that leaves rows enough to test on.
func (s Subsampler) Largest() int { return s.rows - 2*s.gap() - MinTestRows }

// gap counts the rows on either side of a stretch that resemble it, as in [leaveGaps].
func (s Subsampler) gap() int {
	if !s.isSeries {
		return 0
	}
	return s.rows / 50
}

// Draw returns two subsamples that share no row, or one if the size is above half the rows. Each is tested on the rest.
// A draw's smaller subsamples lie inside its larger ones, so that a curve over the sizes is smooth.
func (s Subsampler) Draw(size, index int) []Fold {
	order := s.order(index)
	if size > s.rows/2 {
		return []Fold{s.fold(order, s.nearest(order, size))}
	}
	middle := s.nearest(order, s.rows/2)
	first, second := order[:middle], order[middle:]
	return []Fold{s.fold(order, s.nearest(first, size)), s.fold(slices.Concat(second, first), s.nearest(second, size))}
}

// order shuffles the units. A series only gets a random start, and wraps round.
func (s Subsampler) order(index int) [][]int {
	random := numeric.NewRand(s.seed, "subsample", index)
	if s.isSeries {
		start := random.IntN(len(s.units))
		return slices.Concat(s.units[start:], s.units[:start])
	}
	return lists.Pick(s.units, random.Perm(len(s.units)))
}

// nearest counts the leading units whose rows come nearest to the size. It takes at least one, and no further one that would leave too few rows to test on.
func (s Subsampler) nearest(units [][]int, size int) int {
	count, rows := 1, len(units[0])
	for _, unit := range units[1:] {
		if 2*rows+len(unit) > 2*size || rows+len(unit) > s.Largest() {
			break
		}
		count++
		rows += len(unit)
	}
	return count
}

// fold trains on the leading units.
func (s Subsampler) fold(order [][]int, count int) Fold {
	rowsOf := func(units [][]int) []int { return slices.Sorted(slices.Values(slices.Concat(units...))) }
	return Fold{Train: rowsOf(order[:count]), Test: rowsOf(order[count+s.gap() : len(order)-s.gap()])}
}
