package sparse

import (
	"fmt"
	"math"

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
	n, k  int
	names []string
	// views have their rows in the fit's order, or are compressed.
	views      []design
	compressed bool
	states     []*prepared
	orders     [][]int
	// turns is the order of the views in a fit of all dimensions at once.
	turns []int
}

func newProblem(req sdk.PreparedRequest) (*problem, error) {
	pr := &problem{k: req.Params.Dimensions(), names: req.Names}
	total := 0
	limits := make([]sdk.Limit, len(req.Views))
	for i, view := range req.Views {
		state := view.State.(*prepared)
		limits[i] = sdk.FeatureLimit(state.features())
		pr.n, total = state.length(), total+state.features()
		pr.states, pr.orders = append(pr.states, state), append(pr.orders, view.Order)
		pr.views = append(pr.views, design{reorder(state.columns, view.Order), state.norms})
	}
	if err := sdk.CheckLimits(req.Names, limits, pr.k); err != nil {
		return nil, err
	}
	if pr.k >= pr.n {
		return nil, fmt.Errorf("latent_dimensions is %d, but there are %d training rows; lower latent_dimensions to %d", pr.k, pr.n, pr.n-1)
	}
	if 2*total <= pr.n && req.Outcome == nil {
		pr.compress(total)
	}
	return pr, nil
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
func (pr *problem) compress(total int) {
	products := mat.NewDense(total, total, nil)
	offsets := make([]int, len(pr.views)+1)
	block := func(i, l int) *mat.Dense {
		return products.Slice(offsets[i], offsets[i+1], offsets[l], offsets[l+1]).(*mat.Dense)
	}
	for i, x := range pr.views {
		offsets[i+1] = offsets[i] + x.features()
		block(i, i).Copy(pr.states[i].gram())
		for l, earlier := range pr.views[:i] {
			block(i, l).Mul(x.columns, earlier.columns.T())
			block(l, i).Copy(block(i, l).T())
		}
	}
	root := squareRoot(products)
	_, rank := root.Dims()
	for i := range pr.views {
		pr.views[i].columns = mat.DenseCopyOf(root.Slice(offsets[i], offsets[i+1], 0, rank))
	}
	pr.compressed = true
}

// squareRoot returns L with LL' = a, for a positive semidefinite a, by Cholesky
// with pivoting. L has a column per direction of a, and at least one. Pivots
// are judged against their own diagonal entry, so units do not matter, and
// equal rows of a give equal rows of L, so ties stay ties.
func squareRoot(a mat.Matrix) *mat.Dense {
	const spent, perPiece = 1e-14, 1 << 17
	order, _ := a.Dims()
	root := mat.NewDense(order, order, nil)
	diagonal, left := make([]float64, order), make([]float64, order)
	for j := range order {
		if diagonal[j] = a.At(j, j); diagonal[j] > 0 {
			left[j] = 1
		}
	}
	rank := 0
	for ; rank < order; rank++ {
		pivot := floats.MaxIdx(left)
		if left[pivot] <= spent {
			break
		}
		pivotRow, length := root.RawRowView(pivot)[:rank], math.Sqrt(left[pivot]*diagonal[pivot])
		numeric.SpreadRange(order, 1+perPiece/(1+rank), func(from, to int) {
			for j := from; j < to; j++ {
				if left[j] > 0 {
					row := root.RawRowView(j)
					row[rank] = (a.At(pivot, j) - numeric.Dot(row[:rank], pivotRow)) / length
					left[j] -= row[rank] * row[rank] / diagonal[j]
				}
			}
		})
		for j, used := 0, math.Abs(left[pivot]); j < order; j++ {
			if left[j] <= used {
				left[j] = 0
			}
		}
	}
	return root.Slice(0, order, 0, max(rank, 1)).(*mat.Dense)
}
