package numeric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

// repeats lists a matrix's different rows. A bootstrap's resample has only 63% of them, so their Gram matrix costs 40%.
type repeats struct {
	// distinct has each different row's first place, and counts how often it occurs. of has each row's place among those.
	distinct, of []int
	counts       []float64
}

// findRepeats returns nil if all rows differ.
func findRepeats(x *mat.Dense) *repeats {
	n, _ := x.Dims()
	r := &repeats{of: make([]int, n)}
	for i := range n {
		r.of[i] = slices.IndexFunc(r.distinct, func(earlier int) bool { return slices.Equal(x.RawRowView(earlier), x.RawRowView(i)) })
		if r.of[i] < 0 {
			r.of[i] = len(r.distinct)
			r.distinct = append(r.distinct, i)
			r.counts = append(r.counts, 0)
		}
		r.counts[r.of[i]]++
	}
	if len(r.distinct) == n {
		return nil
	}
	return r
}

// gram is [RowGram] of the distinct rows, each times the root of its count. It has the same eigenvalues as that of all rows.
func (r *repeats) gram(x *mat.Dense, means []float64) *mat.SymDense {
	const together = 1024 // Columns whose copy stays in the cache.
	n, p := len(r.distinct), len(means)
	gram := mat.NewSymDense(n, nil)
	block := mat.NewDense(n, min(p, together), nil)
	for from := 0; from < p; from += together {
		to := min(p, from+together)
		for at, row := range r.distinct {
			copy(block.RawRowView(at), x.RawRowView(row)[from:to])
			Axpy(block.RawRowView(at)[:to-from], -1, means[from:to])
		}
		part := kernel.Operand{Data: block.RawMatrix().Data, Stride: block.RawMatrix().Stride}
		kernel.AddProduct(kernel.Upper, n, n, to-from, 1, part, part, gram.RawSymmetric().Data, n)
	}
	roots := squareRoots(r.counts)
	ScaleColumns(ScaleRows(mirrored(gram.RawSymmetric()), roots), roots)
	return gram
}

// spread turns the eigenvectors of [repeats.gram], in rows, into those of all rows.
func (r *repeats) spread(vectors *mat.Dense) *mat.Dense {
	factors := make([]float64, len(r.counts))
	for i, count := range r.counts {
		factors[i] = 1 / math.Sqrt(count)
	}
	ScaleColumns(vectors, factors)
	return Columns(vectors, r.of)
}

// cross is [CenteredCross] for a z whose rows repeat as those of x do.
func (r *repeats) cross(x *mat.Dense, means []float64, z *mat.Dense) *mat.Dense {
	return CenteredCrossOver(x, means, r.distinct, ScaleRows(Rows(z, r.distinct), r.counts))
}
