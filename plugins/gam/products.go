package gam

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const (
	// blockRows is how many rows of a basis exist at a time.
	blockRows = 512
	// sparseFrom is the number of columns per feature from which skipping the
	// zeros beats a vectorised product of whole blocks.
	sparseFrom = 20
)

// ordered is a view whose sample s is row order[s], or row s if order is nil.
type ordered struct {
	*prepared
	order []int
}

func (v ordered) sample(s int) []float64 {
	if v.order != nil {
		s = v.order[s]
	}
	return v.x.RawRowView(s)
}

// expand overwrites the first rows of buffer with the uncentred basis at the
// samples from from up to, but without, to, and returns those rows.
func (v ordered) expand(buffer *mat.Dense, from, to int) *mat.Dense {
	for s := from; s < to; s++ {
		row := buffer.RawRowView(s - from)
		clear(row)
		addSplines(row, v.basis.splines, v.sample(s))
	}
	return buffer.Slice(0, to-from, 0, v.basis.columns).(*mat.Dense)
}

// blockProduct returns the product of two centred bases over some samples.
type blockProduct func(from, to int) *mat.Dense

// gram returns F'F for a view's centred basis F.
func gram(ctx context.Context, view *prepared) (*mat.SymDense, error) {
	v, d := ordered{prepared: view}, view.basis.columns
	var product blockProduct
	if view.isSparse() {
		product = sparseProduct(v, v, true)
	} else {
		buffer := mat.NewDense(blockRows, d, nil)
		product = func(from, to int) *mat.Dense {
			return mat.NewDense(d, d, numeric.Gram(v.expand(buffer, from, to), v.means).RawSymmetric().Data)
		}
	}
	sum, err := sumBlocks(ctx, v, v, product)
	if err != nil {
		return nil, err
	}
	return mat.NewSymDense(d, sum.RawMatrix().Data), nil
}

// crossProduct returns A'B for two views' centred bases.
func crossProduct(ctx context.Context, a, b ordered) (*mat.Dense, error) {
	if a.isSparse() && b.isSparse() {
		return sumBlocks(ctx, a, b, sparseProduct(a, b, false))
	}
	left, right := mat.NewDense(blockRows, a.basis.columns, nil), mat.NewDense(blockRows, b.basis.columns, nil)
	return sumBlocks(ctx, a, b, func(from, to int) *mat.Dense {
		views, blocks := [2]ordered{a, b}, [2]*mat.Dense{left, right}
		numeric.Spread(2, func(_, i int) { blocks[i] = views[i].expand(blocks[i], from, to) })
		return numeric.Scatter(blocks[0], a.means, blocks[1], b.means, nil)
	})
}

func (p *prepared) isSparse() bool { return p.basis.columns >= sparseFrom*len(p.basis.splines) }

func sumBlocks(ctx context.Context, a, b ordered, product blockProduct) (*mat.Dense, error) {
	n, _ := a.x.Dims()
	sum := mat.NewDense(a.basis.columns, b.basis.columns, nil)
	for from := 0; from < n; from += blockRows {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		numeric.Axpy(sum.RawMatrix().Data, 1, product(from, min(n, from+blockRows)).RawMatrix().Data)
	}
	return sum, nil
}

// nonZeros are one feature's B-splines at one sample.
type nonZeros struct {
	values        [support]float64
	column, count int
}

// sparseBlock is a view's basis at some samples, feature by feature.
type sparseBlock struct {
	features [][]nonZeros
	sums     []float64
}

func newSparseBlock(b basis) sparseBlock {
	block := sparseBlock{make([][]nonZeros, len(b.splines)), make([]float64, b.columns)}
	for j := range block.features {
		block.features[j] = make([]nonZeros, blockRows)
	}
	return block
}

func (b sparseBlock) fill(v ordered, from, to int) {
	clear(b.sums)
	for s := from; s < to; s++ {
		for j, x := range v.sample(s) {
			entry := &b.features[j][s-from]
			entry.column, entry.count = v.basis.splines[j].at(x, &entry.values)
			for r, value := range entry.values[:entry.count] {
				b.sums[entry.column+r] += value
			}
		}
	}
}

// sparseProduct multiplies only non-zeros. It corrects for the means after
// every block, so that rounding in long sums cannot pass for a direction. If
// upper is set, only the upper triangle is meaningful.
func sparseProduct(a, b ordered, upper bool) blockProduct {
	left, right := newSparseBlock(a.basis), newSparseBlock(b.basis)
	// Spare columns take the zeros of a last gap or a constant feature.
	stride := b.basis.columns + support
	raw, product := make([]float64, a.basis.columns*stride), mat.NewDense(a.basis.columns, b.basis.columns, nil)
	return func(from, to int) *mat.Dense {
		left.fill(a, from, to)
		right.fill(b, from, to)
		clear(raw)
		for j, own := range left.features {
			partners := right.features
			if upper {
				partners = partners[j:]
			}
			for _, partner := range partners {
				addOuterProducts(raw, stride, own[:to-from], partner)
			}
		}
		for c, mean := range a.means {
			row := product.RawRowView(c)
			floats.AddScaledTo(row, raw[c*stride:][:len(row)], -mean, right.sums)
			numeric.Axpy(row, float64(to-from)*mean-left.sums[c], b.means)
		}
		return product
	}
}

func addOuterProducts(dst []float64, stride int, left, right []nonZeros) {
	for s := range left {
		a, b := &left[s], &right[s]
		at, b0, b1, b2, b3 := a.column*stride+b.column, b.values[0], b.values[1], b.values[2], b.values[3]
		for _, value := range a.values[:a.count] {
			to := (*[support]float64)(dst[at:])
			to[0] += value * b0
			to[1] += value * b1
			to[2] += value * b2
			to[3] += value * b3
			at += stride
		}
	}
}
