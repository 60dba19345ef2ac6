package numeric

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// secular is the equation 1/rho + sum_j z_j²/(poles_j - x) = 0, whose roots are
// the eigenvalues of diag(poles) + rho zz'. The poles increase strictly, rho is
// positive, no z is zero, and |z| is at most 1.
type secular struct {
	poles, z []float64
	rho      float64
}

// solve returns the roots, increasing, and their unit eigenvectors in columns.
//
// The vectors are those of the z for which the computed roots are exact (Gu and
// Eisenstat, 1994), and so are orthogonal however close the roots are.
func (s secular) solve() (roots []float64, vectors *mat.Dense) {
	const piece = 128
	n := len(s.poles)
	// A root is its nearest pole plus an offset, so that its distance from every pole is accurate.
	origins, offsets := make([]float64, n), make([]float64, n)
	SpreadRange(n, piece, func(from, to int) {
		for i := from; i < to; i++ {
			origins[i], offsets[i] = s.root(i)
		}
	})
	vectors = mat.NewDense(n, n, nil)
	SpreadRange(n, piece, func(from, to int) {
		for j := from; j < to; j++ {
			row, pole, square := vectors.RawRowView(j), s.poles[j], 1.0
			for i := range row {
				if row[i] = (pole - origins[i]) - offsets[i]; i != j {
					square *= row[i] / (pole - s.poles[i])
				}
			}
			z := math.Copysign(math.Sqrt(math.Abs(square*row[j])), s.z[j])
			for i, distance := range row {
				row[i] = z / distance
			}
		}
	})
	ScaleColumns(vectors, Reciprocals(1, Norms(vectors, make([]float64, n))))
	Axpy(origins, 1, offsets)
	return origins, vectors
}

// root finds the one above pole i. Each step replaces the poles on either side
// by a single one with the same value and slope, and bisects if that leads astray.
func (s secular) root(i int) (origin, offset float64) {
	last := i == len(s.poles)-1
	origin, width := s.poles[i], 2*s.rho
	if !last {
		width = s.poles[i+1] - origin
	}
	// The root is between low and high, and the two poles are at left and right.
	offset, low, high, left, right := width/2, 0.0, width, 0.0, width
	for step := 0; ; step++ {
		below, slopeBelow := s.sum(0, i+1, origin, offset)
		above, slopeAbove := s.sum(i+1, len(s.poles), origin, offset)
		value := 1/s.rho + below + above
		if step == 0 && value < 0 && !last {
			origin, offset, low, high, left, right = s.poles[i+1], -offset, -width, 0, -width, 0
		}
		if math.Abs(value) <= 2*roundoff*(1/s.rho+above-below) {
			return origin, offset
		}
		if value < 0 {
			low = offset
		} else {
			high = offset
		}
		// The model is level + a/(left-x) + b/(right-x), and one of left and right is 0.
		toLeft, toRight := left-offset, right-offset
		a, b := slopeBelow*toLeft*toLeft, slopeAbove*toRight*toRight
		level := value - slopeBelow*toLeft - slopeAbove*toRight
		next := a / level
		if !last {
			linear, constant := level*(left+right)+a+b, a*right+b*left
			root := math.Sqrt(math.Abs(linear*linear - 4*level*constant))
			if next = 2 * constant / (linear + root); linear < 0 {
				next = (linear - root) / (2 * level)
			}
		}
		const patience = 30
		if math.Abs(next-offset) <= roundoff*math.Abs(offset) {
			return origin, offset
		} else if !(next > low && next < high) || step > patience {
			next = low + (high-low)/2
		}
		if !(next > low && next < high) {
			return origin, offset
		}
		offset = next
	}
}

// sum adds some terms of the equation, and their derivatives, at origin + offset.
func (s secular) sum(from, to int, origin, offset float64) (value, slope float64) {
	z := s.z[from:to]
	for j, pole := range s.poles[from:to] {
		ratio := z[j] / ((pole - origin) - offset)
		value += z[j] * ratio
		slope += ratio * ratio
	}
	return value, slope
}
