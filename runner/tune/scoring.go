package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/absent"
	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/runner/readout"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// measures are those of one set of rows.
type measures struct {
	// Correlations has a value per dimension, averaged over the pairs of views.
	Correlations []float64
	// Pairs has them for each pair.
	Pairs [][]float64
	// Loss is the Eckart-Young loss of the centred scores; see [numeric.EY].
	Loss float64
	// Metrics are those of the outcome's predictions.
	Metrics readout.Metrics
}

func measure(scores []*mat.Dense, withLoss bool) measures {
	m := measures{Pairs: fit.PairwiseCorrelations(scores)}
	m.Correlations = fit.MeanOverPairs(m.Pairs, scores[0].RawMatrix().Cols)
	if !withLoss {
		return m
	}
	var ey numeric.EY
	ey.Set(lists.Map(scores, func(z *mat.Dense) *mat.Dense { return absent.Filled(absent.Centered(z)) }))
	m.Loss = ey.Loss()
	if !(m.Loss < math.MaxFloat32) {
		m.Loss = math.MaxFloat32 // Huge scores overflow, and are the worst there is.
	}
	return m
}

const negativeLoss = "neg_ey_loss"

// chance has what each metric of an outcome scores on rows that leave it undefined. That is alike for all candidates.
var chance = readout.Metrics{readout.BalancedAccuracy: 0, readout.AUC: 0.5, readout.Q2: 0, readout.Concordance: 0.5}

// ScoresOutcome reports whether the scoring is by the outcome.
func (s Settings) ScoresOutcome() bool {
	_, is := chance[s.Scoring]
	return is
}

// outputs are those that the scoring needs.
func (s Settings) outputs() outputs {
	return outputs{Loss: s.Scoring == negativeLoss, Metrics: s.ScoresOutcome()}
}

// tuned picks the correlations of the dimensions that are being tuned.
func (s Settings) tuned(correlations []float64) []float64 {
	if s.Sequential {
		return correlations[len(correlations)-1:]
	}
	return correlations
}

// empty is true if the tuned dimensions' correlations are all exactly 0, as when a penalty keeps no feature.
func (s Settings) empty(m measures) bool {
	return m.Pairs != nil && !slices.ContainsFunc(slices.Concat(lists.Map(m.Pairs, s.tuned)...), func(r float64) bool { return r != 0 })
}

// score is what a search maximises. A failed fit has no measures.
func (s Settings) score(m measures) float64 {
	switch {
	case m.Correlations == nil:
		return s.ErrorScore
	case s.ScoresOutcome() && math.IsNaN(m.Metrics[s.Scoring]):
		return chance[s.Scoring]
	case s.ScoresOutcome():
		return m.Metrics[s.Scoring]
	case s.Scoring == "first_correlation":
		return s.tuned(m.Correlations)[0]
	case s.Scoring == "sum_correlation":
		return floats.Sum(s.tuned(m.Correlations))
	case s.Scoring == negativeLoss:
		return -m.Loss
	}
	return stat.Mean(s.tuned(m.Correlations), nil)
}
