package tune

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ccaflow/ccaflow/runner/fit"
	"github.com/ccaflow/ccaflow/runner/lists"
	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// measures are those of one set of rows.
type measures struct {
	// Correlations has a value per dimension, averaged over the pairs of views.
	Correlations []float64
	// Empty is set if every correlation is exactly 0, as when a penalty keeps no feature.
	Empty bool
	// Pairs has them for each pair.
	Pairs [][]float64
	// Loss is the Eckart-Young loss of the centred scores; see [numeric.EY].
	Loss float64
}

func measure(scores []*mat.Dense, withLoss bool) measures {
	m := measures{Pairs: fit.PairwiseCorrelations(scores)}
	m.Correlations = fit.MeanOverPairs(m.Pairs)
	m.Empty = !slices.ContainsFunc(slices.Concat(m.Pairs...), func(r float64) bool { return r != 0 })
	if !withLoss {
		return m
	}
	var ey numeric.EY
	ey.Set(lists.Map(scores, func(z *mat.Dense) *mat.Dense { return numeric.Centered(z, numeric.Means(z)) }))
	m.Loss = ey.Loss()
	if !(m.Loss < math.MaxFloat32) {
		m.Loss = math.MaxFloat32 // Huge scores overflow, and are the worst there is.
	}
	return m
}

const negativeLoss = "neg_ey_loss"

// score is what a search maximises. A failed fit has no measures.
func (s Settings) score(m measures) float64 {
	switch {
	case m.Correlations == nil:
		return s.ErrorScore
	case s.Scoring == "first_correlation":
		return m.Correlations[0]
	case s.Scoring == "sum_correlation":
		return floats.Sum(m.Correlations)
	case s.Scoring == negativeLoss:
		return -m.Loss
	}
	return stat.Mean(m.Correlations, nil)
}

// OnError says what becomes of a failed fit.
func (s Settings) OnError() string { return fmt.Sprint(s.ErrorScore, s.Raise) }
