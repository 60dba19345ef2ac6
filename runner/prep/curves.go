package prep

import (
	"math"
	"slices"

	"github.com/ccaflow/ccaflow/runner/matrix"
)

func init() { registerStage("curves", &Curves{}) }

// Curves map feature j's increasing values From[j] to To[j]. They are how
// models of format 1 hold rank_normal.
type Curves struct {
	From [][]float64 `cbor:"from"`
	To   [][]float64 `cbor:"to"`
}

func (*Curves) effect() effect { return effect{sameColumns: true, elementwise: true} }

func (c *Curves) width(in int) (int, bool) {
	return in, len(c.From) == in && slices.EqualFunc(c.From, c.To, func(from, to []float64) bool { return len(from) > 0 && len(from) == len(to) })
}

func (c *Curves) apply(in input) (matrix.Matrix, error) {
	return in.eachValue(func(j int, v float64) float64 { return interpolate(c.From[j], c.To[j], v) }), nil
}

// interpolate maps the increasing values from to those of to: linearly between them, and flat beyond.
func interpolate(from, to []float64, v float64) float64 {
	at, found := slices.BinarySearch(from, v)
	switch {
	case math.IsNaN(v):
		return v
	case found || at == 0 || at == len(from):
		return to[min(at, len(to)-1)]
	default:
		return to[at-1] + (to[at]-to[at-1])*(v-from[at-1])/(from[at]-from[at-1])
	}
}
