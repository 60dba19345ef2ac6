package fit

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// covarianceShares are those of a linear model of two views X and Y, with the weights u and v:
//
//	share = (cov(Xu, Yv) / (‖u‖ ‖v‖))² / Σ cov(x_i, y_j)²
//
// For PLS that is a squared singular value of the cross-covariance over the sum of all (McIntosh and Lobaugh, 2004).
// After deflation the lengths are those of the directions. Other models have no shares, and nor have views without a total.
func covarianceShares(views []*PreparedView, fitted *Result) []float64 {
	if len(views) != 2 || fitted.Weights[0] == nil {
		return nil
	}
	total := fitted.SquaredCovariance
	if total == 0 {
		total = squaredCovariance(views[0].Train, views[1].Train)
	}
	if total == 0 {
		return nil
	}
	// These are the scores of the rows as the estimator had them, with any absent ones filled.
	scores := make([]*mat.Dense, len(views))
	for i, view := range views {
		scores[i] = numeric.CenteredMul(view.Train, view.means(), fitted.Weights[i])
		lengths := numeric.Norms(cmp.Or(fitted.Details[i].Directions, fitted.Weights[i]), make([]float64, scores[i].RawMatrix().Cols))
		numeric.ScaleColumns(scores[i], numeric.Reciprocals(1, lengths))
	}
	n, k := scores[0].Dims()
	return lists.Map(lists.Range(k), func(d int) float64 {
		covariance := floats.Dot(mat.Col(nil, d, scores[0]), mat.Col(nil, d, scores[1])) / float64(n-1)
		return covariance * covariance / total
	})
}

// squaredCovariance is ‖X'Y‖² / (n-1)² of the centred views, which for wide ones is quicker as trace(XX'YY') / (n-1)².
// It is 0 if either way would take so many products as to slow a sparse or stochastic fit.
func squaredCovariance(x, y *mat.Dense) float64 {
	const mostProducts = 1e10
	n, p, q := float64(x.RawMatrix().Rows), float64(x.RawMatrix().Cols), float64(y.RawMatrix().Cols)
	byColumns, byRows := n*p*q, n*n*(p+q)/2
	var left, right []float64
	switch {
	case min(byColumns, byRows) > mostProducts:
		return 0
	case byColumns <= byRows:
		left = numeric.Scatter(x, numeric.Means(x), y, numeric.Means(y), nil).RawMatrix().Data
		right = left
	default:
		left = numeric.RowGram(x, numeric.Means(x)).RawSymmetric().Data
		right = numeric.RowGram(y, numeric.Means(y)).RawSymmetric().Data
	}
	return max(0, numeric.Dot(left, right)) / ((n - 1) * (n - 1))
}
