package sparse

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// unitVarianceNorm is the length of a score whose variance is 1.
func (pr *problem) unitVarianceNorm() float64 { return math.Sqrt(float64(pr.n - 1)) }

// randomWeights draws a standard normal weight for every feature that varies.
func randomWeights(pr *problem, seed uint64) []*mat.Dense {
	weights := make([]*mat.Dense, len(pr.views))
	for turn, i := range pr.turns {
		x := pr.views[i]
		rng := numeric.NewRand(seed, "sparse start", turn)
		weights[i] = mat.NewDense(pr.k, x.features(), nil)
		weights[i].Apply(func(_, j int, _ float64) float64 {
			if x.norms[j] == 0 {
				return 0
			}
			return rng.NormFloat64()
		}, weights[i])
	}
	return weights
}

// balancePair gives two views' correlation start the proportions of the stacked
// eigenvector, whose halves have equal v'Bv. With more views it has them already.
func balancePair(pr *problem, start []*mat.Dense) {
	z := make([]float64, pr.views[0].length())
	for i, x := range pr.views {
		scaled := make([]float64, x.features())
		for d := range pr.k {
			v := start[i].RawRowView(d)
			x.score(z, v)
			if size := math.Hypot(norm(z), norm(floats.MulTo(scaled, v, x.norms))); size > 0 {
				floats.Scale(1/size, v)
			}
		}
	}
}

// clipToPositive keeps the positive or the negative part of each dimension's
// stacked weights, whichever is longer, and makes it positive.
func clipToPositive(start []*mat.Dense) {
	k, _ := start[0].Dims()
	for d := range k {
		var lean float64
		for _, weights := range start {
			for _, w := range weights.RawRowView(d) {
				lean += w * math.Abs(w)
			}
		}
		for _, weights := range start {
			row := weights.RawRowView(d)
			for j, w := range row {
				row[j] = max(0, math.Copysign(1, lean)*w)
			}
		}
	}
}
