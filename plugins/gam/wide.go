package gam

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

const (
	// heldBasis is the most entries (32 MiB) of a wide basis that is held whole, for quick refits.
	heldBasis = 1 << 22
	// blockFeatures is how many features' splines are used at a time, so that they stay in the cache.
	blockFeatures = 256
	// trustedShare is the least eigenvalue, relative to the largest, that FF' gives accurately enough.
	trustedShare = 1e-6
)

// decomposeWide serves a basis with more columns than rows.
func (p *prepared) decomposeWide(ctx context.Context) error {
	n, _ := p.x.Dims()
	if n*p.basis.columns <= heldBasis {
		return p.decomposeWhole()
	}
	return p.decomposeInBlocks(ctx)
}

func (p *prepared) decomposeWhole() error {
	svd, err := numeric.NewBasis(p.wholeBasis(), true)
	if err != nil {
		return err
	}
	n, _ := p.x.Dims()
	p.means = svd.Means
	p.variances = significant(svd.Variances())
	p.u = func() *mat.Dense { return svd.U().Slice(0, n, 0, len(p.variances)).(*mat.Dense) }
	p.weights = func(coordinates *mat.Dense) *mat.Dense {
		_, k := coordinates.Dims()
		padded := mat.NewDense(svd.Rank(), k, nil)
		padded.Copy(coordinates)
		return svd.Expand(padded)
	}
	return nil
}

// decomposeInBlocks finds U from FF', without holding F, unless that would lose precision.
func (p *prepared) decomposeInBlocks(ctx context.Context) error {
	n, _ := p.x.Dims()
	p.means = make([]float64, p.basis.columns)
	products := mat.NewSymDense(n, nil)
	for start, block := range p.columnBlocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		means := numeric.Means(block)
		copy(p.means[start:], means)
		products.AddSym(products, numeric.RowGram(block, means))
	}
	squares, vectors, err := numeric.TopEigen(products, n)
	if err != nil {
		return err
	}
	squares = significant(squares[:n-1])
	if squares[len(squares)-1] < trustedShare*squares[0] {
		return p.decomposeWhole()
	}
	factors := p.setVariances(squares)
	u := vectors.Slice(0, n, 0, len(squares)).(*mat.Dense)
	p.u = func() *mat.Dense { return u }
	p.weights = func(coordinates *mat.Dense) *mat.Dense {
		return p.crossBasis(numeric.Mul(u, numeric.ScaleRows(mat.DenseCopyOf(coordinates), factors)))
	}
	return nil
}

// setVariances takes the squared singular values s², and returns 1/s.
func (p *prepared) setVariances(squares []float64) []float64 {
	n, _ := p.x.Dims()
	factors := make([]float64, len(squares))
	for c, square := range squares {
		p.variances = append(p.variances, square/float64(n-1))
		factors[c] = 1 / math.Sqrt(square)
	}
	return factors
}

// crossBasis returns F'z.
func (p *prepared) crossBasis(z *mat.Dense) *mat.Dense {
	_, k := z.Dims()
	product := mat.NewDense(p.basis.columns, k, nil)
	for start, block := range p.columnBlocks {
		_, width := block.Dims()
		part := numeric.CenteredCross(block, p.means[start:start+width], z)
		copy(product.RawMatrix().Data[start*k:], part.RawMatrix().Data)
	}
	return product
}

// columnBlocks yields the uncentred basis of some features at a time, with its
// first column. Each block overwrites the last.
func (p *prepared) columnBlocks(yield func(start int, block *mat.Dense) bool) {
	n, features := p.x.Dims()
	// Narrower blocks would cost more to add to FF' than to multiply.
	step := max(blockFeatures, n/4)
	var block mat.Dense
	for from := 0; from < features; from += step {
		to := min(features, from+step)
		splines := p.basis.splines[from:to]
		start, end := splines[0].start, splines[len(splines)-1].end
		if start == end {
			continue
		}
		block.Reset()
		block.ReuseAs(n, end-start)
		for i := range n {
			addSplines(block.RawRowView(i), splines, p.x.RawRowView(i)[from:to])
		}
		if !yield(start, &block) {
			return
		}
	}
}
