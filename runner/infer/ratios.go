package infer

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/results"
)

// ratios follows the spread of each weight over the resamples.
type ratios struct {
	// observed stacks all views' weights on their own features. The sums are of the differences from those, so that little cancels.
	observed      *mat.Dense
	sums, squares []sum
	count         float64
}

func newRatios(observed *results.Fit) *ratios {
	r := &ratios{observed: stack(lists.Map(observed.Views, weightsOfAllFeatures))}
	r.sums = make([]sum, len(r.observed.RawMatrix().Data))
	r.squares = make([]sum, len(r.sums))
	return r
}

// weightsOfAllFeatures has zeros for the features that have no weight.
func weightsOfAllFeatures(view results.FitView) *mat.Dense {
	all := mat.NewDense(len(view.Features), view.Loadings.RawMatrix().Cols, nil)
	names, weights := view.FeatureWeights()
	if weights == nil {
		return all
	}
	rows := lists.Positions(view.Features)
	for j, name := range names {
		all.SetRow(rows[name], weights.RawRowView(j))
	}
	return all
}

// add takes a resample's weights, which are nil if it has none.
func (r *ratios) add(weights []float64) {
	if weights == nil {
		return
	}
	r.count++
	for i, observed := range r.observed.RawMatrix().Data {
		difference := weights[i] - observed
		r.sums[i].add(difference)
		r.squares[i].add(float64(difference * difference)) // The conversion forbids a fused product, which add could not follow.
	}
}

// table has each observed weight over the standard deviation of its resamples (McIntosh and Lobaugh, 2004).
// A weight of 0 has the ratio 0. Any other has NaN if it varies by rounding alone.
func (r *ratios) table() *mat.Dense {
	const rounding = 1e-6
	table := mat.DenseCopyOf(r.observed)
	entries := table.RawMatrix().Data
	for i, weight := range entries {
		total := r.sums[i].value()
		deviation := math.Sqrt((r.squares[i].value() - total*total/r.count) / (r.count - 1))
		switch {
		case weight == 0:
		case r.count > 1 && deviation > rounding*math.Abs(weight):
			entries[i] = weight / deviation
		default:
			entries[i] = math.NaN()
		}
	}
	return table
}

// sum keeps twice the usual digits (Ogita, Rump and Oishi, 2005), so that the order in which resamples arrive does not reach its value.
type sum struct{ high, low float64 }

func (s *sum) add(v float64) {
	high := s.high + v
	taken := high - s.high
	s.low += (s.high - (high - taken)) + (v - taken)
	s.high = high
}

func (s *sum) value() float64 { return s.high + s.low }
