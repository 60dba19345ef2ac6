package resample

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Observed is the index of the permutation that moves nothing.
const Observed = -1

// Permuter draws the shuffles of a permutation test. The first view stays put
// and the others are shuffled independently.
type Permuter struct {
	exchange Exchange
	moving   []scheme
}

// scheme says which of one view's rows may trade places or change sign.
type scheme struct {
	// confounds is the number of the view's confounds.
	confounds int
	// theil is nil without confounds. Otherwise rows are its kept ones. It follows from the confounds, which are in the key of the rows.
	theil *theil `digest:"-"`
	rows  int
	// Within each pool, the units of rows trade places. Each of series is shifted round.
	pools  [][][]int
	series [][]int
	// flips, if not nil, are the units of rows that change sign instead.
	flips [][]int
}

// Plain moves the rows themselves of so many views. Its changes of sign do not keep a view's means.
func (e Exchange) Plain(views int) *Permuter {
	return &Permuter{e, slices.Repeat([]scheme{e.schemeOf(lists.Range(e.Rows))}, views-1)}
}

// Permuter shuffles the residuals of each view's confounds, of which there may be none.
func (e Exchange) Permuter(confounds []Confounds) (*Permuter, error) {
	p := e.Plain(len(confounds))
	for i, c := range confounds[1:] {
		// Theil's method needs true permutations, and is the way to keep the means under changes of sign.
		// But it would mix rows that have a view with rows that lack it.
		if e.Repeats || e.Patterns != nil || c.Count() == 0 && !e.Signs {
			continue
		}
		residuals, err := newTheil(c, e.Rows, e.groups)
		if err != nil {
			return nil, err
		}
		p.moving[i] = e.schemeOf(residuals.kept)
		p.moving[i].confounds = c.Count()
		p.moving[i].theil = residuals
	}
	return p, nil
}

// schemeOf lists what may move among some of the rows, by their places among those (Winkler et al., 2015).
func (e Exchange) schemeOf(rows []int) scheme {
	s := scheme{rows: len(rows)}
	if e.flips != nil {
		s.flips = Members(lists.Pick(e.flips, rows))
		return s
	}
	whole := e.Blocks != nil && e.Whole
	strata := lists.Pick(e.Strata, rows)
	patterns := lists.Pick(e.Patterns, rows)
	blocks := lists.Pick(e.Blocks, rows)
	if blocks == nil {
		blocks = strata
	}
	members := inTimeOrder(len(rows), blocks, lists.Pick(e.Time, rows))
	switch {
	case e.Signs:
		s.flips = members
		return s
	case e.AnySize:
		s.pools = [][][]int{members}
		return s
	case whole:
		s.pools = alike(members, strata, patterns)
	}
	switch {
	case whole && !e.Inside:
	case e.Time != nil:
		s.series = members
	default:
		for _, block := range members {
			s.pools = append(s.pools, alike(slices.Collect(slices.Chunk(block, 1)), nil, patterns)...)
		}
	}
	return s
}

// Given reports whether the permutations are the user's own.
func (p *Permuter) Given() bool { return p.exchange.Table != nil }

// KeepsFolds reports whether rows move only inside strata, and so never leave their folds.
func (p *Permuter) KeepsFolds() bool { return p.exchange.Strata != nil }

// Strata lists the rows of each, and is nil unless the permuter keeps the folds.
func (p *Permuter) Strata() [][]int {
	if !p.KeepsFolds() {
		return nil
	}
	return Members(p.exchange.Strata)
}

// alike sorts blocks into pools by their size, by any strata, and by any patterns of their rows.
func alike(blocks [][]int, strata, patterns []int) (pools [][][]int) {
	kinds := lists.Map(blocks, func(rows []int) []int {
		return slices.Concat([]int{len(rows)}, lists.Pick(strata, rows[:1]), lists.Pick(patterns, rows))
	})
	order := lists.Range(len(blocks))
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(kinds[a], kinds[b]) })
	for at, block := range order {
		if at == 0 || !slices.Equal(kinds[block], kinds[order[at-1]]) {
			pools = append(pools, nil)
		}
		pools[len(pools)-1] = append(pools[len(pools)-1], blocks[block])
	}
	return pools
}

// Draw returns one permutation's shuffle for each view.
func (p *Permuter) Draw(index int) []Shuffle {
	shuffles := make([]Shuffle, 1+len(p.moving))
	if index == Observed {
		return shuffles
	}
	random := numeric.NewRand(p.exchange.Seed, "permutation", index)
	for i, s := range p.moving {
		shuffle := Shuffle{theil: s.theil, repeats: p.exchange.Repeats}
		switch {
		case p.exchange.Table != nil:
			shuffle.order = s.restrict(p.exchange.Table[index*len(p.moving)+i], p.exchange)
		case s.flips != nil:
			shuffle.signs = s.drawSigns(random)
		case p.exchange.AnySize:
			shuffle.order = s.drawFirstRows(random)
		case p.shiftsOneSeries():
			// Drawn without replacement, so that enough permutations use every shift once. Any more start again, after the shift by nothing.
			shifts := numeric.NewRand(p.exchange.Seed, "shifts", 0).Perm(s.rows - 1)
			shifts = append(shifts, s.rows-1)
			shuffle.order = lists.Range(s.rows)
			shift(shuffle.order, s.series[0], 1+shifts[index%len(shifts)])
		default:
			shuffle.order = s.drawOrder(random)
		}
		shuffles[1+i] = shuffle
	}
	return shuffles
}

func (p *Permuter) shiftsOneSeries() bool {
	return p.exchange.Table == nil && len(p.moving) == 1 && len(p.moving[0].series) == 1
}

// Limit lowers a number of permutations to that of a lone series' shifts, since those then give the exact p-value.
func (p *Permuter) Limit(permutations int) int {
	if p.shiftsOneSeries() {
		return min(permutations, p.moving[0].rows-1)
	}
	return permutations
}

func (s scheme) drawOrder(random *rand.Rand) []int {
	order := lists.Range(s.rows)
	for _, units := range s.pools {
		random.Shuffle(len(units), func(i, j int) {
			for at, a := range units[i] {
				b := units[j][at]
				order[a], order[b] = order[b], order[a]
			}
		})
	}
	for _, rows := range s.series {
		shift(order, rows, random.IntN(len(rows)))
	}
	return order
}

func (s scheme) drawFirstRows(random *rand.Rand) []int {
	blocks := s.pools[0]
	order := make([]int, s.rows)
	for to, from := range random.Perm(len(blocks)) {
		for _, row := range blocks[to] {
			order[row] = blocks[from][0]
		}
	}
	return order
}

func (s scheme) drawSigns(random *rand.Rand) []float64 {
	signs := make([]float64, s.rows)
	for _, unit := range s.flips {
		sign := float64(2*random.IntN(2) - 1)
		for _, row := range unit {
			signs[row] = sign
		}
	}
	return signs
}

// restrict turns a permutation of all rows into one of the kept rows, by
// following each cycle past the rows that were set aside.
func (s scheme) restrict(full []int, e Exchange) []int {
	if s.theil == nil {
		return full
	}
	if e.Whole && e.Blocks != nil {
		return s.restrictBlocks(full, e.Blocks)
	}
	order := make([]int, s.rows)
	for i, row := range s.theil.kept {
		for found := false; !found; {
			row = full[row]
			order[i], found = slices.BinarySearch(s.theil.kept, row)
		}
	}
	return order
}

// restrictBlocks follows each cycle of blocks to the next that kept as many rows.
func (s scheme) restrictBlocks(full, blocks []int) []int {
	source := make([]int, slices.Max(blocks)+1)
	kept := make([][]int, len(source))
	for row, block := range blocks {
		source[block] = blocks[full[row]]
	}
	for i, row := range s.theil.kept {
		kept[blocks[row]] = append(kept[blocks[row]], i)
	}
	order := make([]int, s.rows)
	for block, rows := range kept {
		from := source[block]
		for len(kept[from]) != len(rows) {
			from = source[from]
		}
		for at, row := range rows {
			order[row] = kept[from][at]
		}
	}
	return order
}

// Distinct counts the different permutations; it may be infinite. It is the product
// of k! over pools of k units, of k over series of k rows, and of 2^(k-1) over views that flip k units.
func (p *Permuter) Distinct() float64 {
	if p.exchange.Table != nil {
		return float64(1 + len(p.exchange.Table)/len(p.moving))
	}
	count := 1.0
	for _, s := range p.moving {
		if s.flips != nil {
			count *= math.Exp2(float64(len(s.flips) - 1)) // Changing all of a view's signs changes no fit.
			continue
		}
		for _, units := range s.pools {
			count *= math.Gamma(float64(len(units) + 1))
		}
		for _, rows := range s.series {
			count *= float64(len(rows))
		}
	}
	return math.Round(count)
}

// Stuck counts the rows that no permutation moves.
func (p *Permuter) Stuck() int {
	s := p.moving[0]
	if p.exchange.Table != nil {
		return lists.Count(lists.Range(p.exchange.Rows), func(row int) bool {
			return !slices.ContainsFunc(p.exchange.Table, func(order []int) bool { return order[row] != row })
		})
	}
	free := slices.Concat(s.flips...)
	for _, units := range s.pools {
		if len(units) > 1 {
			free = append(free, slices.Concat(units...)...)
		}
	}
	for _, rows := range s.series {
		if len(rows) > 1 {
			free = append(free, rows...)
		}
	}
	return s.rows - len(lists.Positions(free))
}
