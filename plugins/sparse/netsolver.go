package sparse

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// netSolver minimises |t - Xv|²/(2n) + l1 |v|_1 + l2 |v|²/2, starting from its
// last solution. Coordinate descent lets features in and out. Exact solves on
// the active ones finish the job, which descent alone does slowly when columns
// are correlated.
type netSolver struct {
	x     design
	n     float64
	norms []float64
	// l1 and l2 are multiplied by n.
	l1, l2 float64

	// score is Xv as of the last solution.
	v, residual, score []float64
	// active lists the non-zeros of v, in the order in which they entered.
	active []int
	system activeSystem

	screen *screen

	excess, step []float64
	waiting      []int
}

func newNetSolver(in ruleInput, l2 float64) *netSolver {
	n, p := float64(in.n), in.x.features()
	return &netSolver{
		x: in.x, n: n, norms: in.x.currentNorms(), l2: n * l2,
		v: make([]float64, p), residual: make([]float64, in.x.length()), score: make([]float64, in.x.length()), excess: make([]float64, p),
		screen: newScreen(in.x), system: activeSystem{x: in.x, ridge: n * l2},
	}
}

func (s *netSolver) reset() {
	clear(s.v)
	clear(s.score)
	s.active = s.active[:0]
}

// solve reports whether v met the conditions for a minimum.
func (s *netSolver) solve(ctx context.Context, t []float64, l1 float64) bool {
	const rounds = 200
	s.l1 = s.n * l1
	if isZero(t) {
		s.reset()
	}
	floats.SubTo(s.residual, t, s.score)
	defer func() {
		floats.SubTo(s.score, t, s.residual)
		if len(s.active) == 0 {
			clear(s.score)
		}
	}()
	slack := 1e-11 * norm(t)
	for range rounds {
		s.settle(ctx)
		if s.optimal(slack) {
			return true
		}
		if ctx.Err() != nil {
			break
		}
		s.admit(ctx, slack)
	}
	return false
}

// violation is how far feature j is from its condition, per unit of its length, given its product with the residual.
func (s *netSolver) violation(j int, product float64) float64 {
	switch {
	case s.norms[j] == 0:
		return 0
	case s.v[j] != 0:
		return math.Abs(s.downhill(j, product)) / s.norms[j]
	}
	return (math.Abs(product) - s.l1) / s.norms[j]
}

// downhill is minus the gradient in an active feature.
func (s *netSolver) downhill(j int, product float64) float64 {
	return product - s.l2*s.v[j] - math.Copysign(s.l1, s.v[j])
}

// optimal checks every feature that is active or could enter, and lists those waiting to.
func (s *netSolver) optimal(slack float64) bool {
	s.waiting = s.waiting[:0]
	s.screen.watch(s.active)
	met := true
	features, products := s.screen.project(s.residual, s.l1)
	for at, j := range features {
		s.excess[j] = s.violation(j, products[at])
		if s.excess[j] <= slack {
			continue
		}
		met = false
		if s.v[j] == 0 {
			s.waiting = append(s.waiting, j)
		}
	}
	return met
}

// admit lets in the waiting features, the most wanted first. A pure lasso
// settles after each, so that a copy of an active column never enters.
func (s *netSolver) admit(ctx context.Context, slack float64) {
	slices.SortFunc(s.waiting, func(a, b int) int { return cmp.Or(cmp.Compare(s.excess[b], s.excess[a]), a-b) })
	for _, j := range s.waiting {
		if s.violation(j, numeric.Dot(s.x.column(j), s.residual)) <= slack {
			continue
		}
		s.descend(j)
		s.active = append(s.active, j)
		if s.l2 == 0 {
			s.settle(ctx)
		}
	}
	s.descendActive()
}

// descend minimises over feature j alone.
func (s *netSolver) descend(j int) {
	square := s.norms[j] * s.norms[j]
	s.set(j, soft(numeric.Dot(s.x.column(j), s.residual)+square*s.v[j], s.l1)/(square+s.l2))
}

func (s *netSolver) descendActive() {
	for _, j := range s.active {
		s.descend(j)
	}
	s.dropZeros()
}

func (s *netSolver) set(j int, value float64) {
	numeric.Axpy(s.residual, s.v[j]-value, s.x.column(j))
	s.v[j] = value
}

func (s *netSolver) dropZeros() {
	s.active = slices.DeleteFunc(s.active, func(j int) bool { return s.v[j] == 0 })
}

// settle minimises over the active features. Each failed exact step drops one.
func (s *netSolver) settle(ctx context.Context) {
	for ctx.Err() == nil && !s.stepExactly() {
		if s.l2 > 0 {
			// A ridge can keep thousands active, and descent drops many at once.
			for range 10 {
				s.descendActive()
			}
		}
	}
}

// stepExactly moves to the minimum for the present signs. It stops short, and
// returns false, where a weight reaches zero.
func (s *netSolver) stepExactly() bool {
	s.step = slices.Grow(s.step[:0], len(s.active))[:len(s.active)]
	numeric.DotRows(s.step, s.x.columns, s.active, s.residual)
	for at, j := range s.active {
		s.step[at] = s.downhill(j, s.step[at])
	}
	s.system.solve(s.active, s.step)
	share, blocker := 1.0, -1
	for at, j := range s.active {
		// The size is tested first, since it seldom passes and the sign is unpredictable.
		if reach := -s.v[j] / s.step[at]; s.l1 > 0 && math.Abs(reach) < share && reach > 0 {
			share, blocker = reach, j
		}
	}
	for at, j := range s.active {
		next := s.v[j] + share*s.step[at]
		if j == blocker {
			next = 0
		}
		s.step[at] = s.v[j] - next
		s.v[j] = next
	}
	numeric.AddRows(s.residual, s.x.columns, s.active, s.step)
	s.dropZeros()
	return blocker < 0
}
