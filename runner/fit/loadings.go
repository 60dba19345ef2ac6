package fit

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/matrix"
	"github.com/ccaflow/ccaflow/runner/resample"
)

// features are one view's columns, ready to be correlated with many scores.
type features struct {
	x matrix.Matrix
	// correlate is a [matrix.Correlator].
	correlate func(units *mat.Dense) *mat.Dense
}

func newFeatures(view *PreparedView) (*features, error) {
	x, err := view.Features()
	return featuresOf(x), err
}

func featuresOf(x matrix.Matrix) *features { return &features{x, matrix.Correlator(x)} }

// addLoadings gives some fits to shuffled views their loadings, and on request their cross-loadings. A shuffle is orthogonal,
// so it is undone on the narrow scores and not done on the wide features. All go side by side into one product for each view.
func addLoadings(all []*features, fits []*Result, shuffles [][]resample.Shuffle, withCross bool) {
	units := lists.Map(fits, func(fitted *Result) []*mat.Dense { return lists.Map(fitted.Train, absent.Units) })
	for i, f := range all {
		var scores []*mat.Dense
		for at, own := range units {
			scores = append(scores, shuffleOf(shuffles[at], i).Undo(own[i]))
			if withCross {
				others := absent.Except(SumOfOthers(own, i), absent.Present(fits[at].Train[i]))
				scores = append(scores, shuffleOf(shuffles[at], i).Undo(absent.Units(others)))
			}
		}
		correlations, first := f.correlate(resample.SideBySide(scores...)), 0
		next := func(k int) *mat.Dense {
			first += k
			return mat.DenseCopyOf(correlations.Slice(0, correlations.RawMatrix().Rows, first-k, first))
		}
		for _, fitted := range fits {
			k := fitted.Train[i].RawMatrix().Cols
			fitted.Loadings = append(fitted.Loadings, next(k))
			if withCross {
				fitted.CrossLoadings = append(fitted.CrossLoadings, next(k))
			}
		}
	}
}

// Loadings returns the loadings and cross-loadings of some views, given their training scores.
func Loadings(views []*PreparedView, scores []*mat.Dense) (own, cross []*mat.Dense, err error) {
	all := make([]*features, len(views))
	for i, view := range views {
		if all[i], err = newFeatures(view); err != nil {
			return nil, nil, err
		}
	}
	fitted := &Result{Train: scores}
	addLoadings(all, []*Result{fitted}, [][]resample.Shuffle{nil}, true)
	return fitted.Loadings, fitted.CrossLoadings, nil
}

// SumOfOthers adds up the scores that each row has in all views but one.
func SumOfOthers(scores []*mat.Dense, view int) *mat.Dense {
	rows, k := scores[view].Dims()
	sum := mat.NewDense(rows, k, nil)
	for _, z := range slices.Concat(scores[:view], scores[view+1:]) {
		floats.Add(sum.RawMatrix().Data, absent.Zeroed(z).RawMatrix().Data)
	}
	return sum
}

// Halves returns the left and the right half of x's columns, without copying.
func Halves(x *mat.Dense) (left, right *mat.Dense) {
	rows, columns := x.Dims()
	return x.Slice(0, rows, 0, columns/2).(*mat.Dense), x.Slice(0, rows, columns/2, columns).(*mat.Dense)
}
