package numeric

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

// largest returns the k largest eigenvalues.
func (t *tridiagonal) largest(k int) []float64 {
	var values []float64
	if k == 1 {
		values = []float64{largestEigenvalue(t.diagonal, t.beside, t.norm)}
	} else {
		values = t.bisect(k)
	}
	for d, value := range values {
		// Neither method can land on 0, which callers tell from a positive value.
		if math.Abs(value) <= t.norm*roundoff {
			values[d] = 0
		}
	}
	return values
}

// bisect finds them by Sturm counts.
func (t *tridiagonal) bisect(k int) []float64 {
	n := len(t.diagonal)
	couplings, values := make([]float64, n), make([]float64, k)
	for i, entry := range t.beside[:n-1] {
		couplings[i+1] = max(entry*entry, 1e-200) // so that a zero pivot never gives 0/0
	}
	for first := 0; first < k; first += len(kernel.Shifts{}) {
		var shifts kernel.Shifts
		for step := t.norm / 2; step > t.norm*roundoff/4; step /= 2 {
			for d, below := range kernel.CountBelow(t.diagonal, couplings, &shifts) {
				// The sign of the half-integer says whether the eigenvalue lies above.
				shifts[d] += math.Copysign(step, float64(n-int(below)-first-d)-0.5)
			}
		}
		copy(values[first:], shifts[:])
	}
	return values
}

// largestEigenvalue is a tridiagonal matrix's, by Laguerre's method on its determinant. That falls straight to the largest root from any point above it.
func largestEigenvalue(diagonal, beside []float64, above float64) float64 {
	n := float64(len(diagonal))
	x := above
	for {
		// The determinant is the product of the pivots. g and h are its logarithm's first derivative, and minus its second.
		var g, h, inverse, first, second, square float64
		for j, entry := range diagonal {
			ratio := square * inverse
			pivot := x - entry - ratio
			if !(pivot > 0) {
				return x
			}
			inverse = 1 / pivot
			second = ratio * (second - 2*first*first) * inverse
			first = (1 + ratio*first) * inverse
			g += first
			h += first*first - second
			square = beside[j] * beside[j]
		}
		next := x - n/(g+math.Sqrt(max(0, (n-1)*(n*h-g*g))))
		if !(next < x) {
			return x
		}
		x = next
	}
}

// inverseIteration returns orthonormal eigenvectors for the given eigenvalues.
// It can fail in a tight cluster, so it reports whether every residual is small.
func (t *tridiagonal) inverseIteration(values []float64) (rows *mat.Dense, ok bool) {
	n := len(t.diagonal)
	rows = mat.NewDense(len(values), n, nil)
	random := rand.New(rand.NewPCG(1, 1))
	steps := make([]eliminationStep, n)
	shift := math.Inf(1)
	for d, value := range values {
		shift = min(value, shift-2*roundoff*t.norm)
		t.eliminate(steps, shift)
		z := rows.RawRowView(d)
		for i := range z {
			z[i] = random.Float64() - 0.5
		}
		for range 3 {
			solveEliminated(steps, z)
			for range 2 {
				for earlier := range d {
					other := rows.RawRowView(earlier)
					Axpy(z, -Dot(other, z), other)
				}
			}
			floats.Scale(1/math.Sqrt(Dot(z, z)), z)
		}
		if small := t.residual(value, z) <= 100*roundoff*t.norm && Dot(z, z) > 0.5; !small {
			return nil, false
		}
	}
	return rows, true
}

// residual returns |Tz - value z|.
func (t *tridiagonal) residual(value float64, z []float64) float64 {
	var squares, fromBefore float64
	for i, v := range z {
		r := fromBefore + (t.diagonal[i]-value)*v
		if i+1 < len(z) {
			r += t.beside[i] * z[i+1]
		}
		squares += r * r
		fromBefore = t.beside[i] * v
	}
	return math.Sqrt(squares)
}

// eliminationStep is one row of the LU factors of T - shift I.
type eliminationStep struct {
	inversePivot, first, second float64 // the row of U
	multiplier                  float64
	swapped                     bool
}

// eliminate factorises T - shift I with row exchanges, raising pivots that vanish.
func (t *tridiagonal) eliminate(steps []eliminationStep, shift float64) {
	invert := func(pivot float64) float64 {
		return math.Copysign(1/max(math.Abs(pivot), roundoff*t.norm), pivot)
	}
	last := len(steps) - 1
	pivot, right := t.diagonal[0]-shift, t.beside[0]
	for i := range last {
		below, next, nextRight := t.beside[i], t.diagonal[i+1]-shift, t.beside[i+1]
		if math.Abs(below) > math.Abs(pivot) {
			inverse := invert(below)
			m := pivot * inverse
			steps[i] = eliminationStep{inverse, next, nextRight, m, true}
			pivot, right = right-m*next, -m*nextRight
		} else {
			inverse := invert(pivot)
			m := below * inverse
			steps[i] = eliminationStep{inverse, right, 0, m, false}
			pivot, right = next-m*right, nextRight
		}
	}
	steps[last] = eliminationStep{inversePivot: invert(pivot)}
}

// solveEliminated solves the factorised system for z, in place.
func solveEliminated(steps []eliminationStep, z []float64) {
	for i := range len(z) - 1 {
		if steps[i].swapped {
			z[i], z[i+1] = z[i+1], z[i]
		}
		z[i+1] -= steps[i].multiplier * z[i]
	}
	var next, afterNext float64
	for i := len(z) - 1; i >= 0; i-- {
		s := &steps[i]
		z[i] = (z[i] - s.second*afterNext - s.first*next) * s.inversePivot
		next, afterNext = z[i], next
	}
}
