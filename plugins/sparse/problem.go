package sparse

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// problem is the input of one fit.
//
// The solvers depend on the columns only through their inner products. So when
// features are few and no outcome is met, the columns are replaced by short ones with the same
// products, and no solver touches the rows. They must count samples by n, never
// by a column's length, and never centre a score.
type problem struct {
	*joined
	n, k  int
	names []string
	// anySign is as in the request.
	anySign bool
	// turns is the order of the views in a fit of all dimensions at once.
	turns []int
}

// joined is some views side by side, which is all the same for every candidate.
type joined struct {
	states []*prepared
	// given are the request's orders, and orders those that the views are put in.
	given, orders [][]int
	// views have their rows in the fit's order, or are compressed.
	views      []design
	compressed bool

	mutex   sync.Mutex
	crosses [][]*mat.Dense
	starts  map[[2]int]*start
}

func newProblem(req sdk.PreparedRequest) (*problem, error) {
	pr := &problem{k: req.Params.Dimensions(), names: req.Names, anySign: req.AnySign}
	limits := make([]sdk.Limit, len(req.Views))
	for i, view := range req.Views {
		state := view.State.(*prepared)
		limits[i] = sdk.FeatureLimit(state.features())
		pr.n = state.length()
	}
	if err := sdk.CheckLimits(req.Names, limits, pr.k); err != nil {
		return nil, err
	}
	if pr.k >= pr.n {
		return nil, fmt.Errorf("latent_dimensions is %d, but there are %d training rows; lower latent_dimensions to %d", pr.k, pr.n, pr.n-1)
	}
	pr.joined = join(req)
	return pr, nil
}

func join(req sdk.PreparedRequest) *joined {
	j := &joined{starts: map[[2]int]*start{}}
	total, widest := 0, 0
	for i, view := range req.Views {
		j.states = append(j.states, view.State.(*prepared))
		j.given = append(j.given, slices.Clone(view.Order)) // The request's buffers may be used again.
		total += j.states[i].features()
		if j.states[i].features() > j.states[widest].features() {
			widest = i
		}
	}
	newest := slices.MaxFunc(j.states, func(a, b *prepared) int { return cmp.Compare(a.serial, b.serial) })
	if last := newest.last.Load(); last != nil && slices.Equal(last.states, j.states) && slices.EqualFunc(last.given, j.given, slices.Equal) {
		return last
	}
	j.orders = j.given
	if x := j.states[widest]; req.Outcome == nil && x.features() > x.length() {
		j.orders = relativeTo(j.orders, widest)
	}
	for i, state := range j.states {
		j.views = append(j.views, design{reorder(state.columns, j.orders[i]), state.norms})
	}
	if 2*total <= j.views[0].length() && req.Outcome == nil {
		j.compress(total)
	}
	newest.last.Store(j)
	return j
}

// relativeTo pairs the views' rows as the orders do, but leaves one view as it is stored, which spares its copy.
func relativeTo(orders [][]int, still int) [][]int {
	if orders[still] == nil {
		return orders
	}
	relative := make([][]int, len(orders))
	for i, order := range orders {
		if i == still {
			continue
		}
		relative[i] = make([]int, len(orders[still]))
		for sample, row := range orders[still] {
			relative[i][row] = sample
			if order != nil {
				relative[i][row] = order[sample]
			}
		}
	}
	return relative
}

// reorder permutes the entries of each row, in a copy unless order is nil.
func reorder(columns *mat.Dense, order []int) *mat.Dense {
	if order == nil {
		return columns
	}
	p, n := columns.Dims()
	out := mat.NewDense(p, n, nil)
	for j := range p {
		from, to := columns.RawRowView(j), out.RawRowView(j)
		for s, row := range order {
			to[s] = from[row]
		}
	}
	return out
}

// compress replaces the columns by a square root of all their cross-products.
func (j *joined) compress(total int) {
	products := mat.NewDense(total, total, nil)
	offsets := make([]int, len(j.views)+1)
	block := func(i, l int) *mat.Dense {
		return products.Slice(offsets[i], offsets[i+1], offsets[l], offsets[l+1]).(*mat.Dense)
	}
	for i, x := range j.views {
		offsets[i+1] = offsets[i] + x.features()
		block(i, i).Copy(j.states[i].gram())
		for l, earlier := range j.views[:i] {
			block(i, l).Mul(x.columns, earlier.columns.T())
			block(l, i).Copy(block(i, l).T())
		}
	}
	root := squareRoot(products)
	_, rank := root.Dims()
	for i := range j.views {
		j.views[i].columns = mat.DenseCopyOf(root.Slice(offsets[i], offsets[i+1], 0, rank))
	}
	j.compressed = true
}

// squareRoot returns L with LL' = a, for a positive semidefinite a, by Cholesky
// with pivoting. L has a column per direction of a, and at least one. Pivots
// are judged against their own diagonal entry, so units do not matter, and
// equal rows of a give equal rows of L, so ties stay ties.
func squareRoot(a *mat.Dense) *mat.Dense {
	const spent, perPiece = 1e-14, 1 << 17
	order, _ := a.Dims()
	entries := make([]float64, order*order)
	root := mat.NewDense(order, order, entries)
	diagonal, left := make([]float64, order), make([]float64, order)
	var unspent []int
	for j := range order {
		diagonal[j] = a.At(j, j)
		if diagonal[j] > 0 {
			left[j] = 1
			unspent = append(unspent, j)
		}
	}
	products := make([]float64, order)
	rank := 0
	for ; rank < order; rank++ {
		pivot := floats.MaxIdx(left)
		if left[pivot] <= spent {
			break
		}
		own, pivotRow, scale := a.RawRowView(pivot), root.RawRowView(pivot)[:rank], 1/math.Sqrt(left[pivot]*diagonal[pivot])
		numeric.SpreadRange(len(unspent), 1+perPiece/(1+rank), func(from, to int) {
			numeric.DotRows(products[from:to], root, unspent[from:to], pivotRow)
			for at, j := range unspent[from:to] {
				entry := (own[j] - products[from+at]) * scale
				entries[j*order+rank] = entry
				left[j] -= entry * entry / diagonal[j]
			}
		})
		used := math.Abs(left[pivot])
		unspent = slices.DeleteFunc(unspent, func(j int) bool {
			if left[j] <= used {
				left[j] = 0
			}
			return left[j] == 0
		})
	}
	return root.Slice(0, order, 0, max(rank, 1)).(*mat.Dense)
}
