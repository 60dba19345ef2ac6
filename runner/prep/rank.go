package prep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ccaflow/ccaflow/runner/table"
)

func init() {
	registerOperation(70, &RankNormal{})
	registerStage("curves", &Curves{})
}

// RankNormal is the operation rank_normal.
type RankNormal struct{}

// Name implements [Operation].
func (*RankNormal) Name() string { return "rank_normal" }

// Help implements [Operation].
func (*RankNormal) Help() string { return "replace each value by the normal quantile of its rank" }

// Traits implements [Operation].
func (*RankNormal) Traits() Traits {
	return Traits{
		Words:    "transformed to normal scores",
		Citation: "Blom, G. (1958). Statistical Estimates and Transformed Beta-Variables. Wiley.",
		Missing:  Passes, AnyValue: true, KeepsFeatures: true, EqualisesVariances: true,
	}
}

// learn uses the scores of Blom (1958), Φ⁻¹((rank - 3/8) / (n + 1/4)), with ties at their mean rank.
func (*RankNormal) learn(x *mat.Dense, _ *table.Frame) (Stage, error) {
	_, deviations := moments(x)
	curves := &Curves{From: make([][]float64, len(deviations)), To: make([][]float64, len(deviations))}
	for j, deviation := range deviations {
		if deviation == 0 {
			curves.From[j] = []float64{0}
			curves.To[j] = []float64{0}
			continue
		}
		sorted := sortedColumn(x, j)
		for end := 0; end < len(sorted); {
			first := end // sorted[first:end] will be one run of ties.
			for end < len(sorted) && sorted[end] == sorted[first] {
				end++
			}
			rank := float64(first+1+end) / 2
			curves.From[j] = append(curves.From[j], sorted[first])
			curves.To[j] = append(curves.To[j], distuv.UnitNormal.Quantile((rank-0.375)/(float64(len(sorted))+0.25)))
		}
	}
	return curves, nil
}

// Curves map feature j's increasing values From[j] to To[j]: linearly between
// them, and flat beyond.
type Curves struct {
	From [][]float64 `cbor:"from"`
	To   [][]float64 `cbor:"to"`
}

func (*Curves) effect() effect { return effect{sameColumns: true, elementwise: true} }

func (c *Curves) width(in int) (int, bool) {
	return in, len(c.From) == in && slices.EqualFunc(c.From, c.To, func(from, to []float64) bool { return len(from) > 0 && len(from) == len(to) })
}

func (c *Curves) apply(x *mat.Dense, _ *table.Frame) (*mat.Dense, error) {
	return eachValue(x, func(j int, v float64) float64 {
		from, to := c.From[j], c.To[j]
		at, found := slices.BinarySearch(from, v)
		switch {
		case math.IsNaN(v):
			return v
		case found || at == 0 || at == len(from):
			return to[min(at, len(to)-1)]
		default:
			return to[at-1] + (to[at]-to[at-1])*(v-from[at-1])/(from[at]-from[at-1])
		}
	}), nil
}
