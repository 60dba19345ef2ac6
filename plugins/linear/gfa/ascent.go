package gfa

import (
	"math"
	"slices"
)

// ascent speeds the sweeps up with Nesterov's momentum, and takes a step back whenever that lowers the bound (O'Donoghue and Candès, 2015).
// Plain sweeps turn the factors into place, and switch them off, by thousands of tiny steps in one direction.
type ascent struct {
	q *posterior
	// means and relevances are carried on along their last step. all has them first, and then the rest of the state.
	means, relevances, all [][]float64
	// previous is a copy of all from before the last sweep.
	previous [][]float64
	bound    float64
	// run counts the sweeps since the momentum was last dropped.
	run int
}

// warmUp is the number of first sweeps that get no momentum, since they are long steps, and decide which optimum is found.
const warmUp = 5

func newAscent(q *posterior) *ascent {
	a := &ascent{q: q, bound: math.Inf(-1), run: -warmUp, means: [][]float64{q.z.RawMatrix().Data, q.cross.RawMatrix().Data}}
	rest := [][]float64{q.v.RawMatrix().Data}
	for _, part := range q.parts {
		a.means = append(a.means, part.w.RawMatrix().Data)
		a.relevances = append(a.relevances, part.a)
		rest = append(rest, part.u.RawMatrix().Data, part.t)
	}
	a.all = slices.Concat(a.means, a.relevances, rest)
	for _, values := range a.all {
		a.previous = append(a.previous, slices.Clone(values))
	}
	return a
}

// step makes one sweep. It reports whether that had no momentum, and still raised the bound by less than least.
func (a *ascent) step(least float64) (converged bool) {
	momentum := max(0, float64(a.run)) / (max(0, float64(a.run)) + 3)
	a.extrapolate(momentum)
	bound := a.q.sweep()
	gain := bound - a.bound
	a.run++
	switch {
	case momentum == 0:
		a.bound = bound
		return gain < least
	case gain >= 0:
		a.bound = bound
	default:
		for i, values := range a.all {
			copy(values, a.previous[i])
		}
		a.q.summariseFactors()
	}
	if gain < least || math.IsNaN(gain) {
		a.run = 0
	}
	return false
}

// extrapolate saves the state, and moves it on by a share of its last step. Relevances move on the scale of their logarithms.
func (a *ascent) extrapolate(share float64) {
	for i, values := range a.all {
		previous := a.previous[i]
		switch {
		case share == 0 || i >= len(a.means)+len(a.relevances):
			copy(previous, values)
		case i < len(a.means):
			for at, v := range values {
				values[at], previous[at] = v+share*(v-previous[at]), v
			}
		default:
			for at, v := range values {
				values[at], previous[at] = v*math.Pow(v/previous[at], share), v
			}
		}
	}
	if share > 0 {
		a.q.summariseFactors()
	}
}
