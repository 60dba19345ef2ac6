package sparse

import "math"

// quartic is t⁴ + 4u t³ + q2 t² + q1 t + l1 (|w+t| - |w|): what adding t to the
// weight w does to the objective, in units that make the first coefficient 1.
type quartic struct{ u, q2, q1, l1, w float64 }

func (q quartic) at(t float64) float64 {
	return t*(q.q1+t*(q.q2+t*(4*q.u+t))) + q.l1*(math.Abs(q.w+t)-math.Abs(q.w))
}

// slope is the derivative without the L1 part.
func (q quartic) slope(t float64) float64 { return q.q1 + t*(2*q.q2+t*(12*q.u+4*t)) }

// minimiser returns the best t, which is exactly -w if the weight should be 0.
func (q quartic) minimiser(onlyPositive bool) float64 {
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
