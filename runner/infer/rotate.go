package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/resample"
	"github.com/ccaflow/ccaflow/runner/ridge"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// leastShrinkage keeps a nearly singular view from having its noise blown up.
const leastShrinkage = 0.05

// rotated is one view of a fold along the principal directions of its training rows. That is all that a linear test needs of it.
type rotated struct {
	*ridge.Directions
	// test has the centred test rows, with NaN for those that lack the view. It is nil if no feature varies.
	test *mat.Dense
	// shrinkage is the overall test's.
	shrinkage float64
}

func (r *rotated) bytes() int64 {
	if r == nil {
		return 0
	}
	return r.Bytes() + fit.Bytes(r.test)
}

// rotatedView has the view as its recipe leaves it, and freed of all confounds and standardised. Either may be nil, and they may be the same.
type rotatedView struct {
	own, standardised *rotated
	// failure is set if the view cannot be decomposed as its recipe leaves it.
	failure error
}

// Bytes implements [fit.Loaded].
func (v *rotatedView) Bytes() int64 {
	if v.own == v.standardised {
		return v.own.bytes()
	}
	return v.own.bytes() + v.standardised.bytes()
}

// Release implements [fit.Loaded].
func (*rotatedView) Release() {}

// rotator is the [fit.Loader] of a [rotatedView] with those parts.
type rotator struct {
	study             *adjusted
	own, standardised bool
	// framed is set if permutations keep the folds, and so can share products among them.
	framed bool
}

func (r rotator) Load(view *fit.PreparedView, _ fit.Use) (fit.Loaded, error) {
	regression, err := r.study.regression(view)
	if err != nil {
		return nil, err
	}
	f := foldView{PreparedView: view, regression: regression}
	if r.framed && !r.study.session.Data.Train.Incomplete() {
		f.frame = r.study.frameOf(view.Raw)
	}
	loaded := &rotatedView{}
	isStandard := r.standardised && isStandardised(view.Train) && regression.Leaves(view.Train)
	if r.own || isStandard {
		loaded.own, loaded.failure = f.asItIs(r.study.scoresKeepConfounds)
	}
	if isStandard && loaded.own != nil {
		loaded.standardised = loaded.own
		loaded.own.shrinkage = shrinkage(view.Train, loaded.own.Values)
	} else if r.standardised {
		loaded.standardised, _ = f.standardised() // Without it, the fold adds nothing to the overall test.
	}
	return loaded, nil
}

// foldView is a view that is being rotated. frame may be nil.
type foldView struct {
	*fit.PreparedView
	regression *resample.Regression
	frame      *ridge.Frame
}

func (f foldView) asItIs(keepsConfounds bool) (*rotated, error) {
	basis, err := f.Bases()(true)
	if err != nil {
		return nil, err
	}
	test := f.MarkTest(f.Test)
	if keepsConfounds {
		test = f.regression.Residuals(f.Train, test)
	}
	return rotate(f.frame.Directions(basis, f.Split.Train, f.rawWeights), basis, test), nil
}

func (f foldView) standardised() (*rotated, error) {
	return rotateStandardised(f.regression.OwnResiduals(f.Train), f.regression.Residuals(f.Train, f.MarkTest(f.Test)), func(basis *numeric.Basis, scales []float64) *ridge.Directions {
		return f.frame.Directions(basis, f.Split.Train, func(weights *mat.Dense) *mat.Dense { return f.rawWeights(numeric.ScaleRows(weights, scales)) })
	})
}

func (f foldView) rawWeights(weights *mat.Dense) *mat.Dense {
	_, features := f.Raw.Dims()
	return f.Recipe.RawWeights(weights, features)
}

func rotate(directions *ridge.Directions, basis *numeric.Basis, test *mat.Dense) *rotated {
	r := &rotated{Directions: directions}
	if basis.Rank() > 0 {
		r.test = absent.Centered(absent.Except(basis.Coordinates(absent.Zeroed(test)), absent.Present(test)))
	}
	return r
}

// rotateStandardised gives directionsOf the basis of the standardised training rows, and the factors that made them so.
func rotateStandardised(train, test *mat.Dense, directionsOf func(*numeric.Basis, []float64) *ridge.Directions) (*rotated, error) {
	means, scales := standardScales(train)
	standardised := func(x *mat.Dense) *mat.Dense {
		x = numeric.Centered(x, means)
		numeric.ScaleColumns(x, scales)
		return x
	}
	train = standardised(train)
	basis, err := numeric.NewBasis(train, true)
	if err != nil {
		return nil, err
	}
	r := rotate(directionsOf(basis, scales), basis, standardised(test))
	r.shrinkage = shrinkage(train, basis.Values)
	return r, nil
}

// standardScales gives a constant column the factor 0.
func standardScales(x *mat.Dense) (means, factors []float64) {
	n, _ := x.Dims()
	means = numeric.Means(x)
	return means, numeric.Reciprocals(math.Sqrt(float64(n-1)), numeric.Norms(x, means))
}

func isStandardised(x *mat.Dense) bool {
	const rounding = 1e-12
	means, factors := standardScales(x)
	return floats.Norm(means, math.Inf(1)) <= rounding && !slices.ContainsFunc(factors, func(f float64) bool { return f != 0 && math.Abs(f-1) > rounding })
}

// shrinkage is [numeric.ShrinkageSums.Shrinkage] for standardised rows A, and at least leastShrinkage.
// |AA'|² is the sum of the fourth powers of A's singular values.
func shrinkage(a *mat.Dense, singularValues []float64) float64 {
	rows, _ := a.Dims()
	sums := numeric.ShrinkageSums{Lengths: make([]float64, rows)}
	for r := range rows {
		row := a.RawRowView(r)
		sums.Lengths[r] = numeric.Dot(row, row)
		for _, v := range row {
			sums.FourthPowers += v * v * v * v
		}
	}
	for _, s := range singularValues {
		sums.GramSquares += s * s * s * s
	}
	return max(leastShrinkage, sums.Shrinkage())
}
