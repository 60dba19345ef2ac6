package ridge

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// iterates reports whether Lanczos's method on the views' rows costs less than to form their crosses and decompose those. That is so
// where views have about as many directions as rows. The steps are those that noise takes, and small solvers run at half the speed of products.
func (f Fold) iterates(p Problem) bool {
	const stepsForTwo, stepsForMore = 40, 80
	ranks := f.ranks()
	rows, paired := float64(f.Views[0].rows), pairedSize(ranks)
	order := float64(f.totalRank())
	steps, decomposed := float64(stepsForMore), order
	if len(ranks) == 2 {
		steps, decomposed = stepsForTwo, float64(slices.Min(ranks))
	}
	return float64(p.Dimensions)*steps*2*rows*order < rows*paired+2*decomposed*decomposed*decomposed
}

// whitenedView has a view's whitened training rows Y, and their kernel YY'.
type whitenedView struct {
	y      *mat.Dense
	kernel func() *mat.Dense
}

func newWhitenedView(y *mat.Dense) whitenedView {
	return whitenedView{y, sync.OnceValue(func() *mat.Dense {
		gram := numeric.RowGram(y, nil).RawSymmetric()
		return mat.NewDense(gram.N, gram.N, gram.Data)
	})}
}

func (v whitenedView) rank() int { return v.y.RawMatrix().Cols }

// weights multiplies scores, which are in rows, by Y'.
func (v whitenedView) weights(scores *mat.Dense) *mat.Dense { return numeric.Mul(scores, v.y) }

// mulInto reuses the memory of dst, which is then still in the processor's cache.
func mulInto(dst *mat.Dense, a, b mat.Matrix) *mat.Dense {
	dst.Reset()
	dst.Mul(a, b)
	return dst
}

// operator is MCCA's eigenproblem under each permutation. All share their products with the views, and differ only in the order of scores.
type operator interface {
	order() int
	apply(x *mat.Dense, which []int) *mat.Dense
	// parts returns each view's weights on its whitened rows, given eigenvectors.
	parts(x *mat.Dense, which []int) []*mat.Dense
}

// iterate solves a problem under all permutations at once.
func (f Fold) iterate(ctx context.Context, p Problem, orders []order) Solutions {
	const mostSteps = 300
	views := lists.Map(lists.Range(len(f.Views)), func(i int) whitenedView { return newWhitenedView(f.Views[i].whitened(p.Shrinkage[i])) })
	var problem operator = manyViews{views, orders, make([]mat.Dense, len(views))}
	if len(views) == 2 {
		problem = newTwoViews(views, orders)
	}
	found := numeric.TopEigenOfMany(func(x *mat.Dense, which []int) *mat.Dense {
		if ctx.Err() != nil {
			return mat.NewDense(len(which), problem.order(), nil) // This ends every search.
		}
		return problem.apply(x, which)
	}, len(orders), problem.order(), p.Dimensions, mostSteps)

	vectors := mat.NewDense(len(orders)*p.Dimensions, problem.order(), nil)
	var which []int
	for b, pairs := range found {
		if pairs != nil {
			copy(vectors.RawMatrix().Data[len(which)*problem.order():], pairs.Rows.RawMatrix().Data)
		}
		which = append(which, slices.Repeat([]int{b}, p.Dimensions)...)
	}
	solved := f.newSolutions(p, len(orders))
	solved.Coordinates = problem.parts(vectors, which)
	for i, part := range solved.Coordinates {
		numeric.ScaleColumns(part, f.Views[i].whitening(p.Shrinkage[i]))
	}
	crosses := f.ownCrosses(orders)
	for b, pairs := range found {
		if pairs == nil && ctx.Err() == nil {
			solved.Errs[b] = f.solveOne(p, crosses(b), solved.Coordinates, b)
		}
	}
	if p.Terms && ctx.Err() == nil {
		f.termsByKernels(solved.Terms, p, views, orders)
	}
	return solved
}

// twoViews is M'M for M = Y_wide'Y_narrow. Its eigenvectors are the narrower view's weights.
type twoViews struct {
	wide, narrow whitenedView
	wideIsFirst  bool
	// beside has, for each permutation, the narrow view's row beside each of the wide one's.
	beside [][]int
	// These are the memory of each step's scores.
	narrowScores, wideScores, wideWeights, through mat.Dense
}

func newTwoViews(views []whitenedView, orders []order) *twoViews {
	wide, narrow := 0, 1
	if views[0].rank() < views[1].rank() {
		wide, narrow = 1, 0
	}
	rows := views[0].y.RawMatrix().Rows
	beside := lists.Map(orders, func(o order) []int { return partners(o.train[wide], o.train[narrow], rows) })
	return &twoViews{wide: views[wide], narrow: views[narrow], wideIsFirst: wide == 0, beside: beside}
}

func (t *twoViews) order() int { return t.narrow.rank() }

// besideWide returns the narrow view's scores, in the wide one's order.
func (t *twoViews) besideWide(x *mat.Dense, which []int) *mat.Dense {
	mulInto(&t.narrowScores, x, t.narrow.y.T())
	t.wideScores.Reset()
	t.wideScores.ReuseAs(t.narrowScores.Dims())
	for i, b := range which {
		from, to := t.narrowScores.RawRowView(i), t.wideScores.RawRowView(i)
		for row, partner := range t.beside[b] {
			to[row] = from[partner]
		}
	}
	return &t.wideScores
}

func (t *twoViews) apply(x *mat.Dense, which []int) *mat.Dense {
	scores := t.besideWide(x, which)
	if rows, rank := t.wide.y.Dims(); 2*rank > rows {
		mulInto(&t.through, scores, t.wide.kernel())
	} else {
		mulInto(&t.through, mulInto(&t.wideWeights, scores, t.wide.y), t.wide.y.T())
	}
	for i, b := range which {
		from, to := t.through.RawRowView(i), t.narrowScores.RawRowView(i)
		for row, partner := range t.beside[b] {
			to[partner] = from[row]
		}
	}
	return t.narrow.weights(&t.narrowScores)
}

func (t *twoViews) parts(x *mat.Dense, which []int) []*mat.Dense {
	wide := t.wide.weights(t.besideWide(x, which))
	if t.wideIsFirst {
		return []*mat.Dense{wide, x}
	}
	return []*mat.Dense{x, wide}
}

// manyViews has the blocks Y_i'Y_l, and zeros on its diagonal.
type manyViews struct {
	views  []whitenedView
	orders []order
	// scores are the memory of each view's in a step.
	scores []mat.Dense
}

func (m manyViews) order() (sum int) {
	for _, view := range m.views {
		sum += view.rank()
	}
	return sum
}

func (m manyViews) parts(x *mat.Dense, which []int) (parts []*mat.Dense) {
	first := 0
	for _, view := range m.views {
		parts = append(parts, x.Slice(0, len(which), first, first+view.rank()).(*mat.Dense))
		first += view.rank()
	}
	return parts
}

// apply gives each view the sum of the other views' scores.
func (m manyViews) apply(x *mat.Dense, which []int) *mat.Dense {
	scores := m.parts(x, which)
	for i, view := range m.views {
		scores[i] = mulInto(&m.scores[i], scores[i], view.y.T())
	}
	total := make([]float64, scores[0].RawMatrix().Cols)
	for at, b := range which {
		clear(total)
		for i, order := range m.orders[b].train {
			addInOrder(total, scores[i].RawRowView(at), order)
		}
		for i, order := range m.orders[b].train {
			leaveOthers(scores[i].RawRowView(at), total, order)
		}
	}
	product := mat.NewDense(len(which), m.order(), nil)
	for i, part := range m.parts(product, which) {
		blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, scores[i].RawMatrix(), m.views[i].y.RawMatrix(), 1, part.RawMatrix())
	}
	return product
}

func addInOrder(total, own []float64, order []int) {
	for place := range total {
		total[place] += own[at(order, place)]
	}
}

// leaveOthers replaces a view's scores by the total less those.
func leaveOthers(own, total []float64, order []int) {
	for place, sum := range total {
		row := at(order, place)
		own[row] = sum - own[row]
	}
}
