package ridge

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Fold is some views of the same training rows, and what is asked of them. Each view must have a direction for every dimension.
type Fold struct {
	resample.Fold
	Views []*Directions
	// Tested is nil, or has each view's centred test rows along its directions Q.
	Tested   []*mat.Dense
	Problems []Problem
}

// Problem is one setting of MCCA.
type Problem struct {
	// Shrinkage has each view's c.
	Shrinkage  []float64
	Dimensions int
	// Terms asks for [Solutions.Terms].
	Terms bool
	// Take receives the solutions of some permutations, from first on.
	Take func(first int, solved Solutions)
}

// Solutions are those of a run of permutations. A permutation that could not be solved has an error, and zeros.
type Solutions struct {
	// Coordinates has, for each view, a row for each permutation and dimension, with the weights on the directions Q.
	Coordinates []*mat.Dense
	// Terms has a row for each permutation, and a column for each shuffled test row. With Y and y the whitened training
	// and test rows, a term adds up y_i' M y_l / |M| over the pairs of views, where M = Y_i'Y_l.
	Terms *mat.Dense
	Errs  []error
}

func (f Fold) newSolutions(p Problem, count int) Solutions {
	s := Solutions{Errs: make([]error, count)}
	for _, view := range f.Views {
		s.Coordinates = append(s.Coordinates, mat.NewDense(count*p.Dimensions, view.Rank(), nil))
	}
	if p.Terms {
		s.Terms = mat.NewDense(count, len(f.Test), nil)
	}
	return s
}

// Solver solves folds under some permutations. No solution depends on which others are asked for.
type Solver struct {
	// shuffles has each permutation's, by view. strata lists the rows that they reorder among themselves, and is nil if they move nothing.
	shuffles [][]resample.Shuffle
	strata   [][]int
	// pooled are the folds that wait for [Solver.Flush].
	pooled []Fold
	// m and forward are memory that each [Pair] uses again.
	m, forward mat.Dense
}

// NewSolver takes permutations that keep every row in its stratum. Each stratum must lie wholly inside or outside any fold's training rows.
func NewSolver(shuffles [][]resample.Shuffle, strata [][]int) *Solver {
	return &Solver{shuffles: shuffles, strata: strata}
}

// Unshuffled is the solver of a single permutation, which moves nothing in so many views.
func Unshuffled(views int) *Solver {
	return NewSolver([][]resample.Shuffle{make([]resample.Shuffle, views)}, nil)
}

// Add solves a fold's problems by the way that takes the fewest operations. If that is to share products with other folds, they wait for Flush.
func (s *Solver) Add(ctx context.Context, f Fold) {
	if s.pools(f) {
		s.pooled = append(s.pooled, f)
		return
	}
	orders := s.ordersIn(f, 0, len(s.shuffles))
	var formed []Problem
	for _, p := range f.Problems {
		if s.strata != nil && f.iterates(p) {
			p.Take(0, f.iterate(ctx, p, orders))
		} else {
			formed = append(formed, p)
		}
	}
	if formed != nil {
		f.Problems = formed
		s.solve(ctx, f, 0, orders, f.ownCrosses(orders))
	}
}

// order is how one permutation reorders each view's training and test rows, as in [resample.Reorder].
type order struct{ train, test [][]int }

func (s *Solver) ordersIn(f Fold, first, end int) []order {
	among := func(shuffles []resample.Shuffle, rows []int) [][]int {
		return lists.Map(shuffles, func(shuffle resample.Shuffle) []int {
			order, _ := shuffle.Among(rows).Order()
			return order
		})
	}
	return lists.Map(s.shuffles[first:end], func(shuffles []resample.Shuffle) order {
		return order{among(shuffles, f.Train), among(shuffles, f.Test)}
	})
}

// at is the row that an order puts at a place.
func at(order []int, place int) int {
	if order == nil {
		return place
	}
	return order[place]
}

// partners has, for each of n rows of one view, the row of another view that two orders put beside it.
func partners(own, other []int, n int) []int {
	rows := make([]int, n)
	for place := range n {
		rows[at(own, place)] = at(other, place)
	}
	return rows
}

// pairsOf yields the pairs i < l of so many views, in the order of [numeric.Pair].
func pairsOf(views int) func(yield func(i, l int) bool) {
	return func(yield func(i, l int) bool) {
		for l := range views {
			for i := range l {
				if !yield(i, l) {
					return
				}
			}
		}
	}
}

// crosses gives U_i'U_l of each pair of views, for one of a run of permutations.
type crosses func(permutation int) []*mat.Dense

// factors give a view's U as rows times weights. Without weights, the rows are U.
type factors struct{ rows, weights *mat.Dense }

// factorsOf does not form the U of a frame that is much wider than the other views, since that would cost more than its crosses.
func (f Fold) factorsOf(view int) factors {
	const wider = 4
	own := f.Views[view]
	if own.frame == nil || own.Rank() < wider*(f.totalRank()-own.Rank()) {
		return factors{rows: own.u()}
	}
	return factors{own.frame.take(f.Train), own.weights}
}

// ownCrosses multiplies the fold's own rows.
func (f Fold) ownCrosses(orders []order) crosses {
	views := sync.OnceValue(func() []factors { return lists.Map(lists.Range(len(f.Views)), f.factorsOf) })
	// Packing repays itself from the second permutation.
	packed := make([]*numeric.Packed, len(f.Views))
	return func(b int) (all []*mat.Dense) {
		for i, l := range pairsOf(len(f.Views)) {
			left, right := views()[i], views()[l]
			rows := partners(orders[b].train[i], orders[b].train[l], f.Views[i].rows)
			var cross *mat.Dense
			if len(orders) == 1 {
				cross = numeric.CrossProduct(left.rows, nil, right.rows, rows)
			} else {
				if packed[i] == nil {
					packed[i] = new(numeric.Pack(left.rows))
				}
				cross = packed[i].Cross(right.rows, rows)
			}
			if left.weights != nil {
				cross = numeric.Mul(left.weights.T(), cross)
			}
			if right.weights != nil {
				cross = numeric.Mul(cross, right.weights)
			}
			all = append(all, cross)
		}
		return all
	}
}

// solve answers all problems from each permutation's crosses.
func (s *Solver) solve(ctx context.Context, f Fold, first int, orders []order, crossesOf crosses) {
	all := lists.Map(f.Problems, func(p Problem) Solutions { return f.newSolutions(p, len(orders)) })
	for b := 0; b < len(orders) && ctx.Err() == nil; b++ {
		crosses := crossesOf(b)
		for at, p := range f.Problems {
			all[at].Errs[b] = f.solveOne(p, crosses, all[at].Coordinates, b)
			if !p.Terms {
				continue
			}
			for i, l := range pairsOf(len(f.Views)) {
				pair := f.pair(p.Shrinkage, i, l, crosses[numeric.Pair(i, l)], &s.m, &s.forward)
				pair.AddTerms(all[at].Terms.RawRowView(b), orders[b].test[pair.I], orders[b].test[pair.L])
			}
		}
	}
	for at, p := range f.Problems {
		p.Take(first, all[at])
	}
}

// solveOne fills in the coordinates of permutation b.
func (f Fold) solveOne(p Problem, crosses, coordinates []*mat.Dense, b int) error {
	views := numeric.Multiview{
		Variances: lists.Map(f.Views, func(view *Directions) []float64 { return view.variances }),
		Cross:     func(i, l int) *mat.Dense { return crosses[numeric.Pair(i, l)] },
	}
	components, err := views.MCCA(p.Shrinkage, p.Dimensions)
	for i, own := range components.Coordinates {
		for d := range p.Dimensions {
			mat.Col(coordinates[i].RawRowView(b*p.Dimensions+d), d, own)
		}
	}
	return err
}

func (f Fold) ranks() []int { return lists.Map(f.Views, (*Directions).Rank) }

func (f Fold) totalRank() (sum int) {
	for _, view := range f.Views {
		sum += view.Rank()
	}
	return sum
}

// pairedSize adds up the product of two sizes over the pairs of views.
func pairedSize(sizes []int) (sum float64) {
	for i, l := range pairsOf(len(sizes)) {
		sum += float64(sizes[i]) * float64(sizes[l])
	}
	return sum
}

// pools reports whether the frames' products, shared among some folds, and their turning into directions cost less than the fold's own.
func (s *Solver) pools(f Fold) bool {
	const sharing, least = 3, 1e5
	if s.strata == nil || slices.ContainsFunc(f.Views, func(view *Directions) bool { return view.frame == nil }) {
		return false
	}
	widths := lists.Map(f.Views, func(view *Directions) int { return view.frame.width() })
	rows := f.Views[0].rows
	own := float64(rows) * pairedSize(f.ranks())
	shared := pairedSize(widths) * float64(rows/sharing+slices.Max(widths)+slices.Min(widths)+2*len(s.strata))
	// The strata's products should be no larger than the data.
	return own > max(least, shared) && len(s.strata)*slices.Min(widths) <= rows
}
