package ridge

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Pair has what two views add to [Solutions.Terms]: the inner product of a test row of view I in Forward, and of view L in Own.
type Pair struct {
	I, L         int
	Forward, Own *mat.Dense
}

// Pairs are those of the unshuffled training rows.
func (f Fold) Pairs(shrinkage []float64) (all []Pair) {
	crosses := f.ownCrosses(Unshuffled(len(f.Views)).ordersIn(f, 0, 1))(0)
	for i, l := range pairsOf(len(f.Views)) {
		all = append(all, f.pair(shrinkage, i, l, crosses[numeric.Pair(i, l)], &mat.Dense{}, &mat.Dense{}))
	}
	return all
}

// pair overwrites m and forward. If M is zero, so are the terms.
func (f Fold) pair(shrinkage []float64, i, l int, cross, m, forward *mat.Dense) Pair {
	left, right := f.Views[i].whitening(shrinkage[i]), f.Views[l].whitening(shrinkage[l])
	rightValues := floats.MulTo(make([]float64, len(right)), right, f.Views[l].Values)
	m.Reset()
	m.ReuseAs(cross.Dims())
	squares := 0.0
	for d, value := range f.Views[i].Values {
		row := m.RawRowView(d)
		numeric.Axpy(row, left[d]*value, cross.RawRowView(d))
		numeric.ScaleColumns(mat.NewDense(1, len(row), row), rightValues)
		squares += numeric.Dot(row, row)
		floats.Scale(left[d], row)
	}
	// The test rows' whitening goes into the small matrix too.
	numeric.ScaleColumns(m, floats.ScaleTo(rightValues, numeric.Reciprocals(1, []float64{math.Sqrt(squares)})[0], right))
	if len(left) >= len(right) {
		return Pair{i, l, mulInto(forward, f.Tested[i], m), f.Tested[l]}
	}
	return Pair{l, i, mulInto(forward, f.Tested[l], m.T()), f.Tested[i]}
}

// AddTerms takes the orders of the two views' test rows, which may be nil.
func (p Pair) AddTerms(terms []float64, orderI, orderL []int) {
	for place := range terms {
		terms[place] += numeric.Dot(p.Forward.RawRowView(at(orderI, place)), p.Own.RawRowView(at(orderL, place)))
	}
}

// termsByKernels fills in the terms without forming M. With K = YY' and A = yY' in each view, |M|² is the
// inner product of the two K, and y_i' M y_l that of two rows of A, once the training rows are side by side.
func (f Fold) termsByKernels(terms *mat.Dense, p Problem, views []whitenedView, orders []order) {
	tested := lists.Map(lists.Range(len(views)), func(i int) *mat.Dense {
		y := mat.DenseCopyOf(f.Tested[i])
		numeric.ScaleColumns(y, f.Views[i].whitening(p.Shrinkage[i]))
		return numeric.Mul(y, views[i].y.T())
	})
	for b, order := range orders {
		for i, l := range pairsOf(len(views)) {
			beside := partners(order.train[i], order.train[l], f.Views[i].rows)
			left, right := views[i].kernel(), views[l].kernel()
			squares := 0.0
			for row, partner := range beside {
				own, other := left.RawRowView(row), right.RawRowView(partner)
				squares += 2*dotAt(own[:row], other, beside) + own[row]*other[partner]
			}
			for place := 0; place < len(f.Test) && squares > 0; place++ {
				product := dotAt(tested[i].RawRowView(at(order.test[i], place)), tested[l].RawRowView(at(order.test[l], place)), beside)
				terms.RawRowView(b)[place] += product / math.Sqrt(squares)
			}
		}
	}
}

// dotAt is the inner product of a with the entries of b at the first places.
func dotAt(a, b []float64, places []int) float64 {
	// Separate sums let the processor work on several at once.
	var s0, s1, s2, s3 float64
	for ; len(a) >= 4 && len(places) >= 4; a, places = a[4:], places[4:] {
		s0 += float64(a[0] * b[places[0]])
		s1 += float64(a[1] * b[places[1]])
		s2 += float64(a[2] * b[places[2]])
		s3 += float64(a[3] * b[places[3]])
	}
	for j, v := range a {
		s0 += float64(v * b[places[j]])
	}
	return (s0 + s1) + (s2 + s3)
}
