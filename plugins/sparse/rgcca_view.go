package sparse

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// linkedView is what all of RGCCA's fits of one view share. Each part is computed when a fit first needs it.
type linkedView struct {
	features  func() (*prepared, error)
	principal func() (principal, error)
	// shrinkage is the estimate for the undeflated view.
	shrinkage func() (float64, error)
}

// principal is a view along its principal directions, which is all that a fit without an L1 bound needs.
type principal struct {
	basis *numeric.Basis
	rank  int
	// coordinates is nil at rank 0.
	coordinates *prepared
}

func newLinkedView(req sdk.PrepareRequest) *linkedView {
	scaled := func(x *mat.Dense, center bool) (*prepared, error) {
		v, err := prepare(sdk.PrepareRequest{View: x, Params: sdk.Params{sdk.Center: center}}, false)
		if err == nil && req.Params.Bool(scaleViews) {
			v.scaleToUnitVariance()
		}
		return v, err
	}
	center := req.Params.Bool(sdk.Center)
	v := &linkedView{}
	v.features = sync.OnceValues(func() (*prepared, error) { return scaled(req.View, center) })
	v.principal = sync.OnceValues(func() (principal, error) {
		basis, err := numeric.NewBasis(req.View, center)
		if err != nil || basis.Rank() == 0 {
			return principal{}, err
		}
		x := mat.DenseCopyOf(basis.U())
		numeric.ScaleColumns(x, basis.Values)
		coordinates, err := scaled(x, false)
		return principal{basis, basis.Rank(), coordinates}, err
	})
	v.shrinkage = sync.OnceValues(func() (float64, error) {
		features, err := v.features()
		if err != nil {
			return 0, err
		}
		return estimateShrinkage(mat.DenseCopyOf(features.columns)), nil
	})
	return v
}

// scaleToUnitVariance makes the columns' variances sum to 1. It must come before any fit.
func (v *prepared) scaleToUnitVariance() {
	factor := resize(v.norms, math.Sqrt(float64(v.length()-1)))
	floats.Scale(factor, v.factors)
	floats.Scale(factor, v.columns.RawMatrix().Data)
}

// shrinkage returns view i's tau in dimension d. An estimate is taken afresh from the deflated features.
func (f *linked) shrinkage(i, d int) (float64, error) {
	if given, ok := f.inputs[i].params[tau].(float64); ok {
		return given, nil
	}
	if d == 0 {
		return f.views[i].shrinkage()
	}
	features, err := f.views[i].features()
	if err != nil {
		return 0, err
	}
	// The fit's own scores may be reordered or compressed, so these come from the stored rows.
	residuals := design{mat.DenseCopyOf(features.columns), features.norms}
	z, slopes := make([]float64, features.length()), make([]float64, features.features())
	for _, weights := range leadingRows(f.weights[i], d) {
		f.pr.states[i].score(z, weights)
		residuals.deflate(slopes, z)
	}
	return estimateShrinkage(residuals.columns), nil
}

// estimateShrinkage is [numeric.ShrinkageSums.Shrinkage] for a row per feature. It standardises them in place.
func estimateShrinkage(columns *mat.Dense) float64 {
	p, n := columns.Dims()
	sums := numeric.ShrinkageSums{Lengths: make([]float64, n)}
	squares := make([]float64, n)
	for j := range p {
		column := columns.RawRowView(j)
		floats.AddConst(-floats.Sum(column)/float64(n), column)
		resize(column, math.Sqrt(float64(n-1)))
		floats.MulTo(squares, column, column)
		numeric.Axpy(sums.Lengths, 1, squares)
		sums.FourthPowers += numeric.Dot(squares, squares)
	}
	// AA' and A'A have the same sum of squares.
	smaller := numeric.RowGram
	if p > n {
		smaller = numeric.Gram
	}
	gram := smaller(columns, nil).RawSymmetric().Data // Both triangles are filled.
	sums.GramSquares = numeric.Dot(gram, gram)
	return sums.Shrinkage()
}

// varianceShare is the share of the columns' total variance that a score explains.
func (x design) varianceShare(z []float64) float64 {
	products, entries := make([]float64, x.features()), x.columns.RawMatrix().Data
	x.project(products, z)
	whole := norm(z) * norm(entries)
	if whole == 0 {
		return 0
	}
	root := norm(products) / whole
	return root * root
}
