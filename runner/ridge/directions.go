// Package ridge solves MCCA, of which CCA, rCCA and PLS are cases, in many folds under many permutations. A shuffle that keeps a
// fold's rows leaves each view's principal directions alone, so a permutation costs only the products that link the views.
package ridge

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Directions are a view's centred training rows X = U diag(Values) Q'. They keep neither X nor Q.
type Directions struct {
	Values    []float64
	variances []float64
	rows      int
	// u forms U anew if there is a frame. All folds' U together are many times the data, and [Directions.Bytes] leaves them out.
	u func() *mat.Dense
	// frame is nil, or gives U as its training rows times weights.
	frame   *Frame
	weights *mat.Dense
}

// NewDirections keeps a basis's U.
func NewDirections(basis *numeric.Basis, rows int) *Directions {
	u := basis.U()
	return &Directions{Values: basis.Values, variances: basis.Variances(), rows: rows, u: func() *mat.Dense { return u }}
}

// Rank is the number of directions.
func (d *Directions) Rank() int { return len(d.Values) }

// Bytes is the memory that they take.
func (d *Directions) Bytes() int64 {
	if d.frame != nil {
		return int64(8 * d.frame.width() * d.Rank())
	}
	return int64(8 * d.rows * d.Rank())
}

// whitening has, for each direction, 1/√((1-c)v + c) of its variance v.
func (d *Directions) whitening(c float64) []float64 {
	return lists.Map(d.variances, func(v float64) float64 { return 1 / math.Sqrt((1-c)*v+c) })
}

// whitened returns the training rows' coordinates times [Directions.whitening].
func (d *Directions) whitened(c float64) *mat.Dense {
	y := mat.DenseCopyOf(d.u())
	numeric.ScaleColumns(y, d.Values)
	numeric.ScaleColumns(y, d.whitening(c))
	return y
}

// Frame is all rows of a view before a linear recipe, beside an intercept and the confounds. Every fold's
// directions are combinations of its columns, so one product of two frames serves all folds.
type Frame struct {
	x, others *mat.Dense
	means     func() []float64
}

// NewFrame takes others with the intercept.
func NewFrame(x, others *mat.Dense) *Frame {
	return &Frame{x, others, sync.OnceValue(func() []float64 { return numeric.Means(x) })}
}

func (f *Frame) width() int { return f.x.RawMatrix().Cols + f.others.RawMatrix().Cols }

// copyRow fills dst with one row.
func (f *Frame) copyRow(dst []float64, row int) {
	own := copy(dst, f.x.RawRowView(row))
	numeric.Axpy(dst[:own], -1, f.means())
	copy(dst[own:], f.others.RawRowView(row))
}

// take returns a copy of some rows.
func (f *Frame) take(rows []int) *mat.Dense {
	taken := mat.NewDense(len(rows), f.width(), nil)
	for at, row := range rows {
		f.copyRow(taken.RawRowView(at), row)
	}
	return taken
}

// times returns some rows times weights.
func (f *Frame) times(rows []int, weights *mat.Dense) *mat.Dense {
	features, k := len(f.means()), weights.RawMatrix().Cols
	product := numeric.CenteredMul(f.x, f.means(), weights.Slice(0, features, 0, k).(*mat.Dense))
	product.Add(product, numeric.Mul(f.others, weights.Slice(features, f.width(), 0, k)))
	return numeric.Rows(product, rows)
}

// cross returns the transpose of some rows times z: the features' part, and then the others'.
func (f *Frame) cross(rows []int, z *mat.Dense) [2]*mat.Dense {
	return [2]*mat.Dense{numeric.CenteredCrossOver(f.x, f.means(), rows, z), numeric.CrossProduct(f.others, rows, z, nil)}
}

// Directions is [NewDirections] for the basis of some of the frame's rows after a recipe. pullBack turns weights on the recipe's
// columns into weights on the frame's features, or gives nil. If the view is tall, and the frame gives its U to rounding, U is not kept.
// The frame may be nil.
func (f *Frame) Directions(basis *numeric.Basis, rows []int, pullBack func(*mat.Dense) *mat.Dense) *Directions {
	if f == nil || basis.Rank() == 0 || 3*f.width() > len(rows) || f.width() > 2*basis.Rank()+32 {
		return NewDirections(basis, len(rows))
	}
	weights := f.express(basis, rows, pullBack)
	if weights == nil || !f.gives(basis, rows, weights) {
		return NewDirections(basis, len(rows))
	}
	return &Directions{
		Values: basis.Values, variances: basis.Variances(), rows: len(rows), frame: f, weights: weights,
		u: func() *mat.Dense { return f.times(rows, weights) },
	}
}

// express regresses on the other columns what the features' weights leave of U.
func (f *Frame) express(basis *numeric.Basis, rows []int, pullBack func(*mat.Dense) *mat.Dense) *mat.Dense {
	own := pullBack(basis.Expand(mat.DenseCopyOf(mat.NewDiagDense(basis.Rank(), numeric.Reciprocals(1, basis.Values)))))
	others, err := numeric.NewBasis(numeric.Rows(f.others, rows), false)
	if own == nil || err != nil {
		return nil
	}
	left := numeric.Mul(numeric.CenteredCrossOver(f.x, f.means(), rows, others.U()).T(), own)
	left.Sub(basis.Along(others.U()).T(), left)
	weights := &mat.Dense{}
	weights.Stack(own, others.Expand(numeric.ScaleRows(left, numeric.Reciprocals(1, others.Values))))
	return weights
}

// gives tries the weights on a random combination of the directions. That also fails if they cancel so much that products would lose digits.
func (f *Frame) gives(basis *numeric.Basis, rows []int, weights *mat.Dense) bool {
	const tolerance = 1e-12
	random := numeric.NewRand(0, "probe", 0)
	probe := mat.NewDense(basis.Rank(), 1, lists.Map(basis.Values, func(float64) float64 { return random.NormFloat64() }))
	difference := f.times(rows, numeric.Mul(weights, probe))
	size := mat.Norm(probe, 2)
	difference.Sub(difference, basis.Scores(numeric.ScaleRows(probe, numeric.Reciprocals(1, basis.Values))))
	return mat.Norm(difference, 2) <= tolerance*size
}
