package resample

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Exchange says which rows may trade places under the null hypothesis.
type Exchange struct {
	Rows int
	// Blocks, if not nil, has a code for each row. Rows are shuffled inside
	// their blocks or, with Whole, blocks of equal size trade places. With Inside too, they do both.
	Blocks        []int `digest:"blocks"`
	Whole, Inside bool  `digest:"exchange"`
	// Signs gives each whole block a random sign in place of moving it, which suits blocks of any size.
	Signs bool `digest:"exchange"`
	// AnySize has each whole block take the first row of another, which suits a value that is constant inside blocks.
	AnySize bool `digest:"exchange"`
	// Time, if not nil, has each row's place in a series. Rows are then shifted round in a circle, and never shuffled.
	Time []int `digest:"time"`
	// Strata, if not nil, has a code for each row. Rows and blocks trade places only inside a stratum.
	Strata []int `digest:"cv"`
	// Patterns, if not nil, has a code for each row, which is the same for rows that lack the same views. Only those trade places.
	// It follows from the rows.
	Patterns []int `digest:"-"`
	// Table, if not nil, holds the user's own permutations, used in turn. With Repeats, they may take a row several times.
	Table   [][]int `digest:"permutations"`
	Repeats bool    `digest:"permutations"`
	Seed    uint64  `digest:"random_state"`
	// flips, if not nil, has a code for each row; see [Exchange.Flipping].
	flips []int
	// groups are the rows that share a code, if they have lost their means.
	groups [][]int
}

// Take returns the exchange of some of the rows. It leaves any table as it is.
func (e Exchange) Take(rows []int) Exchange {
	e.Rows = len(rows)
	e.Blocks = lists.Pick(e.Blocks, rows)
	e.Time = lists.Pick(e.Time, rows)
	e.Patterns = lists.Pick(e.Patterns, rows)
	return e
}

// Within reports whether there are blocks, and rows move only inside them.
func (e Exchange) Within() bool { return e.Blocks != nil && !e.Whole }

// Shifts reports whether rows are shifted in time.
func (e Exchange) Shifts() bool {
	return e.Time != nil && e.Table == nil && (e.Blocks == nil || !e.Whole || e.Inside && !e.Signs)
}

// Units has a code for each row, which is the same for rows that a statistic must count as one: those of a whole block, or of a run in time.
func (e Exchange) Units() []int {
	switch {
	case e.Blocks != nil && e.Whole:
		return e.Blocks
	case e.Time != nil:
		return Runs(e.Time, e.Blocks)
	}
	return lists.Range(e.Rows)
}

// Swappable reports whether blocks have enough others of their size and patterns to trade places
// with: all are alike, or nine tenths of the rows lie in blocks of which five are.
func (e Exchange) Swappable() bool {
	const fewest = 5
	pools := alike(Members(e.Blocks), nil, e.Patterns)
	movable := 0
	for _, blocks := range pools {
		if len(blocks) >= fewest {
			movable += len(blocks[0]) * len(blocks)
		}
	}
	return len(pools) == 1 || 10*movable >= 9*e.Rows
}

// Flipping returns an exchange that changes the signs of Theil residuals in place
// of reordering them, so that each row keeps its own spread. Each view and
// confound must first go through demean. A table stays as it is, and so do shifts in time.
//
// Rows or whole blocks that would trade places each get a sign, and demean does
// nothing. Where rows would do so inside blocks, only their differences are null.
// So each block is split into groups, which lose their means and get a sign each.
func (e Exchange) Flipping() (flipping Exchange, demean func(*mat.Dense) *mat.Dense) {
	demean = func(x *mat.Dense) *mat.Dense { return x }
	switch {
	case e.FlipsGroups():
		e.flips = e.splitIntoGroups()
		e.groups = Members(e.flips)
		demean = func(x *mat.Dense) *mat.Dense { return Demean(x, e.groups) }
	case e.Table == nil && (e.Time == nil || e.Blocks != nil && e.Whole):
		e.flips = e.Units()
	}
	return e, demean
}

// FlipsGroups reports whether [Exchange.Flipping] splits the rows into groups.
func (e Exchange) FlipsGroups() bool { return e.Table == nil && e.Time == nil && e.Within() }

// splitIntoGroups cuts large blocks into groups at random, and returns each row's
// group. Each group costs a row and adds a sign, so their size is about 2√m/3,
// where m rows share their block with another.
func (e Exchange) splitIntoGroups() (codes []int) {
	sharing := e.Rows
	for _, rows := range Members(e.Blocks) {
		if len(rows) == 1 {
			sharing--
		}
	}
	size := max(2, int(math.Ceil(2*math.Sqrt(float64(sharing))/3)))
	random := numeric.NewRand(e.Seed, "groups", 0)
	codes = make([]int, e.Rows)
	first := 0
	for _, rows := range Members(e.Blocks) {
		groups := max(1, min(len(rows)/2, (len(rows)+size-1)/size))
		for turn, at := range random.Perm(len(rows)) {
			codes[rows[at]] = first + turn%groups
		}
		first += groups
	}
	return codes
}

// Demean subtracts from each row of x, which may be nil, the mean of its group. Absent rows stay so.
func Demean(x *mat.Dense, groups [][]int) *mat.Dense {
	if x == nil {
		return nil
	}
	if present := absent.Present(x); present != nil {
		return absent.Around(x, func(own *mat.Dense) *mat.Dense {
			return Demean(own, Members(lists.Pick(codesOf(groups, x.RawMatrix().Rows), present)))
		})
	}
	within := mat.DenseCopyOf(x)
	for _, rows := range groups {
		means := numeric.Means(numeric.Rows(x, rows))
		for _, row := range rows {
			numeric.Axpy(within.RawRowView(row), -1, means)
		}
	}
	return withoutRoundingNoise(within, x, numeric.Means(x))
}
