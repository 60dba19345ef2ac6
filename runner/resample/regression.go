package resample

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Regression is least squares on some confounds, learnt on a fold's training rows.
type Regression struct {
	// With the training rows' centred confounds U D Q', train is U and test is D⁻¹Q' times the test rows'.
	// Both are nil if no confound varies in the training rows. Those that lack the view have zeros in U.
	train, test *mat.Dense
}

// Regression learns one on a fold's training rows at some places, or on all for nil.
func (c Confounds) Regression(fold Fold, present []int) (*Regression, error) {
	if c.basis == nil {
		return &Regression{}, nil
	}
	basis, err := numeric.NewBasis(numeric.Rows(numeric.Rows(c.basis, fold.Train), present), true)
	if err != nil || basis.Rank() == 0 {
		return &Regression{}, err
	}
	return &Regression{
		train: absent.Zeroed(absent.Spread(basis.U(), present, len(fold.Train))),
		test:  numeric.ScaleRows(basis.Project(numeric.Rows(c.basis, fold.Test)), numeric.Reciprocals(1, basis.Values)),
	}, nil
}

// Leaves reports whether the regression would take no more than rounding from standardised training rows.
func (r *Regression) Leaves(train *mat.Dense) bool {
	if r.train == nil {
		return true
	}
	along := numeric.CrossProduct(r.train, nil, train, nil).RawMatrix().Data
	return floats.Norm(along, math.Inf(1)) <= 1e-10*math.Sqrt(float64(train.RawMatrix().Rows))
}

// Residuals takes from the test rows' values what the training rows' slopes predict. It leaves the intercept.
func (r *Regression) Residuals(train, test *mat.Dense) *mat.Dense {
	if r.train == nil {
		return test
	}
	residuals := numeric.Mul(r.test.T(), numeric.Mul(r.train.T(), absent.Zeroed(absent.Centered(train))))
	residuals.Sub(test, residuals)
	return residuals
}

// OwnResiduals are those of the training rows themselves. They too keep the intercept.
func (r *Regression) OwnResiduals(train *mat.Dense) *mat.Dense {
	if r.train == nil {
		return train
	}
	residuals := numeric.Mul(r.train, numeric.Mul(r.train.T(), train))
	residuals.Sub(train, residuals)
	return withoutRoundingNoise(residuals, train, numeric.Means(train))
}
