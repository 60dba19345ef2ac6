package prep

import (
	"fmt"
	"strings"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// design is some rows' confounds, as a regression takes them.
type design struct {
	// x has all but an absorbed one as numbers. Either may be nil.
	x        *mat.Dense
	absorbed *absorbed
}

func newDesign(c Confounds, in input) (d design, err error) {
	if c, d.absorbed, err = c.absorb(in); err != nil {
		return d, err
	}
	d.x, err = c.design(in)
	return d, err
}

func (d design) firstRow() design {
	if d.x != nil {
		d.x = numeric.Rows(d.x, []int{0})
	}
	if d.absorbed != nil {
		d.absorbed = &absorbed{d.absorbed.Confound, d.absorbed.first, d.absorbed.levels[:1]}
	}
	return d
}

// subtract takes the confounds' part out of x, in place.
func (d design) subtract(x, coefficients *mat.Dense) {
	if d.absorbed != nil {
		d.absorbed.subtract(x, coefficients)
	}
	if d.x == nil {
		return
	}
	if d.absorbed != nil {
		coefficients = numeric.Rows(coefficients, d.absorbed.otherRows(coefficients))
	}
	blas64.Gemm(blas.NoTrans, blas.NoTrans, -1, d.x.RawMatrix(), coefficients.RawMatrix(), 1, x.RawMatrix())
}

// decomposedDesign is all that a regression needs of its training rows' confounds.
type decomposedDesign struct {
	design
	coding Confounds
	// basis and span are those of x, within any absorbed levels. basis is nil if x is.
	basis *numeric.Basis
	span  func() (resample.Confounds, error)
}

// decompose does its work once for a table, which all views and permutations of a fold share. Totals are a view's own.
func (r *RegressOut) decompose(in input) (*decomposedDesign, error) {
	if r.Totals || in.samples == nil {
		return r.decomposeAnew(in)
	}
	key := [2]any{r, strings.Join(in.done.groupings(), "\n")}
	known, ok := in.samples.Derived.Load(key)
	if ok {
		return known.(*decomposedDesign), nil
	}
	design, err := r.decomposeAnew(in)
	if err == nil {
		in.samples.Derived.Store(key, design)
	}
	return design, err
}

func (r *RegressOut) decomposeAnew(in input) (d *decomposedDesign, err error) {
	d = &decomposedDesign{}
	if d.coding, err = r.reads().coding(in); err != nil {
		return nil, err
	}
	if d.design, err = newDesign(d.coding, in); err != nil {
		return nil, err
	}
	within := d.absorbed.demean(d.x)
	rank := 0
	if within != nil {
		if d.basis, err = numeric.NewBasis(within, true); err != nil {
			return nil, err
		}
		rank = d.basis.Rank()
	}
	if d.absorbed != nil {
		rank += len(d.absorbed.Levels) - 1
	}
	if n, _ := in.x.Dims(); rank > max(0, n-3) {
		return nil, fmt.Errorf("the confounds take %d of the %d rows' degrees of freedom and leave nothing to analyse; "+
			"use fewer columns or fewer levels, and give dates as numbers", rank+1, n)
	}
	d.span = sync.OnceValues(func() (resample.Confounds, error) { return resample.NewConfounds(within) })
	return d, nil
}

// fillGaps gives each NaN the residual 0.
func (d *decomposedDesign) fillGaps(x *mat.Dense) (*mat.Dense, error) {
	span, err := d.span()
	if err != nil {
		return nil, err
	}
	return resample.FillGaps(x, func(v *mat.Dense) *mat.Dense { return span.Remove(d.absorbed.demean(v)) }), nil
}

// leastSquares returns the minimum-norm coefficients of the centred x on the centred design, or nil if that is all zero.
func (d *decomposedDesign) leastSquares(x *mat.Dense, means []float64) (*mat.Dense, error) {
	if d.absorbed != nil {
		return d.absorbed.coefficients(d, x, means)
	}
	return d.slopes(x, means), nil
}

// slopes are V S⁻¹ U' (x - means) for the basis U S V', or nil at rank 0.
func (d *decomposedDesign) slopes(x *mat.Dense, means []float64) *mat.Dense {
	if d.basis.Rank() == 0 {
		return nil
	}
	projected := numeric.CenteredCross(x, means, d.basis.U())
	numeric.ScaleColumns(projected, numeric.Reciprocals(1, d.basis.Values))
	return d.basis.Expand(mat.DenseCopyOf(projected.T()))
}
