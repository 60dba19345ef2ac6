package sparse

import "math"

// quartic is t⁴ + 4u t³ + q2 t² + q1 t + l1 (|w+t| - |w|): what adding t to the
// weight w does to the objective, in units that make the first coefficient 1.
type quartic struct{ u, q2, q1, l1, w float64 }

func (q *quartic) at(t float64) float64 {
	return t*(q.q1+t*(q.q2+t*(4*q.u+t))) + q.l1*(math.Abs(q.w+t)-math.Abs(q.w))
}

// slope is the derivative without the L1 part.
func (q *quartic) slope(t float64) float64 { return q.q1 + t*(2*q.q2+t*(12*q.u+4*t)) }

// minimiser returns the best t, which is exactly -w if the weight should be 0.
func (q *quartic) minimiser(onlyPositive bool) float64 {
	if t, found := nearby(q.u, q.q2, q.q1, q.l1, q.w); found && (q.w > 0 || !onlyPositive) {
		return t
	}
	best, lowest := -q.w, q.at(-q.w)
	// In y = t + u, a quarter of the derivative is y³ + py + r.
	p, slopeAtZero := q.q2/2-3*q.u*q.u, q.slope(-q.w)
	for _, side := range [...]float64{1, -1} {
		convexAndRising := p >= 0 && side*slopeAtZero+q.l1 >= 0
		if convexAndRising || onlyPositive && side < 0 {
			continue
		}
		roots, count := outerRoots(p, q.u*(2*q.u*q.u-q.q2/2)+(q.q1+side*q.l1)/4)
		for _, y := range roots[:count] {
			t := y - q.u
			if curvature := 4 * (3*y*y + p); curvature > 0 {
				t -= (q.slope(t) + side*q.l1) / curvature
			}
			if value := q.at(t); side*(q.w+t) > 0 && value < lowest {
				best, lowest = t, value
			}
		}
	}
	return best
}

// nearby is a quick [quartic.minimiser] for the usual small step of a weight that keeps its sign. In a convex quartic,
// any stationary point is the minimum. It solves t = c + at² + bt³, from the first terms of the series in c.
func nearby(u, q2, q1, l1, w float64) (t float64, found bool) {
	const rounds, settled = 6, 1e-12
	if w == 0 || q2 <= 6*u*u {
		return 0, false
	}
	factor := -0.5 / q2
	a, b, c := 12*u*factor, 4*factor, (q1+math.Copysign(l1, w))*factor
	squared := c * c
	t = c + squared*(a+c*(2*a*a+b)+squared*5*a*(a*a+b))
	for range rounds {
		next := c + t*t*(a+b*t)
		if change := next - t; change*change < settled*settled {
			// Returning t, and not next, lets the processor go on while it checks.
			return t, (w+t)*w > 0
		}
		t = next
	}
	return 0, false
}

// outerRoots returns the real roots of y³ + py + r, except the middle one of
// three, where the quartic has a maximum.
func outerRoots(p, r float64) (roots [2]float64, count int) {
	discriminant := r*r/4 + p*p*p/27
	switch {
	case discriminant > 0:
		// Cardano's a + b, written so that nothing cancels when p is large.
		a := math.Cbrt(math.Abs(r)/2 + math.Sqrt(discriminant))
		b := p / (3 * a)
		return [2]float64{-r / (a*a + b*b + p/3)}, 1
	case p >= 0:
		return [2]float64{}, 1
	}
	radius := 2 * math.Sqrt(-p/3)
	angle := math.Acos(max(-1, min(1, 3*r/(p*radius)))) / 3
	return [2]float64{radius * math.Cos(angle), radius * math.Cos(angle+2*math.Pi/3)}, 2
}
