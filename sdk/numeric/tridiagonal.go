package numeric

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// tridiagonal is T = H'AH, where H is a product of Householder reflections
// I - tau v v' (Golub and Van Loan, 2013, chapter 8).
type tridiagonal struct {
	diagonal, beside []float64 // beside[i] joins i and i+1; the last is 0
	norm             float64   // bounds the eigenvalues' magnitudes
	tau              []float64
	reflectors       []float64 // row i holds its v right of the diagonal
}

// tridiagonalize reduces a, in place. Its rows must be contiguous and its
// largest entry near 1, or 0.
func tridiagonalize(a blas64.Symmetric) *tridiagonal {
	n, impl := a.N, blas64.Implementation()
	t := &tridiagonal{
		diagonal: make([]float64, n), beside: make([]float64, n), norm: 1,
		tau: make([]float64, n), reflectors: a.Data,
	}
	work := make([]float64, n)
	for i := range n - 1 {
		v := t.reflector(i)
		t.beside[i] = v[0]
		squares := Dot(v[1:], v[1:])
		if squares < 1e-200 {
			continue
		}
		beta := -math.Copysign(math.Sqrt(v[0]*v[0]+squares), v[0])
		tau := (beta - v[0]) / beta
		floats.Scale(1/(v[0]-beta), v)
		v[0], t.beside[i], t.tau[i] = 1, beta, tau

		rest, w := a.Data[(i+1)*(n+1):], work[:len(v)]
		impl.Dsymv(blas.Upper, len(v), tau, rest, n, v, 1, 0, w, 1)
		Axpy(w, -tau/2*Dot(w, v), v)
		impl.Dsyr2(blas.Upper, len(v), -1, v, 1, w, 1, rest, n)
	}
	var before float64
	for i, after := range t.beside {
		t.diagonal[i] = a.Data[i*(n+1)]
		t.norm = max(t.norm, math.Abs(before)+math.Abs(t.diagonal[i])+math.Abs(after))
		before = after
	}
	return t
}

func (t *tridiagonal) reflector(i int) []float64 {
	n := len(t.diagonal)
	return t.reflectors[i*(n+1)+1 : (i+1)*n]
}

// top returns A's k largest eigenvalues, and their vectors in rows.
func (t *tridiagonal) top(k int) (values []float64, rows *mat.Dense, err error) {
	found := false
	if 2*k <= len(t.diagonal) {
		values = t.bisect(k)
		rows, found = t.inverseIteration(values)
	}
	if !found {
		if values, rows, err = t.implicitQL(k); err != nil {
			return nil, nil, err
		}
	}
	t.reflectBack(rows)
	return values, rows, nil
}

// reflectBack turns rows of eigenvectors of T into those of A, in place.
func (t *tridiagonal) reflectBack(rows *mat.Dense) {
	const group = 16 // rows that stay in cache while the reflectors stream past
	k, n := rows.Dims()
	for from := 0; from < k; from += group {
		for i := n - 3; i >= 0; i-- {
			v := t.reflector(i)
			for d := from; d < min(k, from+group); d++ {
				z := rows.RawRowView(d)[i+1:]
				Axpy(z, -t.tau[i]*Dot(v, z), v)
			}
		}
	}
}

// bisect returns the k largest eigenvalues, by Sturm counts. The k searches
// advance together so that their divisions overlap in the processor.
func (t *tridiagonal) bisect(k int) []float64 {
	type search struct {
		shift, pivot float64
		below        int
	}
	n, searches := len(t.diagonal), make([]search, k)
	for step := t.norm / 2; step > t.norm*roundoff/4; step /= 2 {
		for d := range searches {
			searches[d].pivot, searches[d].below = 1, 0
		}
		var coupling float64
		for i, entry := range t.diagonal {
			for d := range searches {
				s := &searches[d]
				s.pivot = entry - s.shift - coupling/s.pivot
				s.below += int(math.Float64bits(s.pivot) >> 63)
			}
			// A zero pivot may give an infinite one, which counts rightly, but not 0/0.
			coupling = max(t.beside[i]*t.beside[i], 1e-200)
		}
		for d := range searches {
			if s := &searches[d]; n-s.below > d {
				s.shift += step
			} else {
				s.shift -= step
			}
		}
	}
	values := make([]float64, k)
	for d, s := range searches {
		// Bisection cannot land on 0, which callers tell from a positive value.
		if math.Abs(s.shift) > t.norm*roundoff {
			values[d] = s.shift
		}
	}
	return values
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

// implicitQL finds all eigenpairs of T by QL steps with Wilkinson's shift, and
// returns the k largest. It overwrites T.
func (t *tridiagonal) implicitQL(k int) (values []float64, rows *mat.Dense, err error) {
	n := len(t.diagonal)
	rows = mat.NewDense(n, n, nil)
	for i := range n {
		rows.Set(i, i, 1)
	}
	for from, budget := 0, 30*n; from < n; {
		to := from
		for math.Abs(t.beside[to]) > roundoff/4*t.norm {
			to++
		}
		t.beside[to] = 0
		if to == from {
			from++
			continue
		}
		if budget--; budget < 0 {
			return nil, nil, errNoConvergence
		}
		t.stepQL(rows, from, to)
	}
	order := make([]int, n)
	floats.ArgsortStable(t.diagonal, order)
	slices.Reverse(t.diagonal)
	slices.Reverse(order)
	return t.diagonal[:k], Rows(rows, order[:k]), nil
}

// stepQL chases one bulge up the block from..to, and rotates rows alike.
func (t *tridiagonal) stepQL(rows *mat.Dense, from, to int) {
	d, e, impl := t.diagonal, t.beside, blas64.Implementation()
	half := (d[from+1] - d[from]) / (2 * e[from])
	g := d[to] - d[from] + e[from]/(half+math.Copysign(math.Hypot(half, 1), half))
	sin, cos, moved := 1.0, 1.0, 0.0
	for i := to - 1; i >= from; i-- {
		bulge, coupling := sin*e[i], cos*e[i]
		r := math.Hypot(bulge, g)
		e[i+1] = r
		if r == 0 { // the block has split here
			d[i+1] -= moved
			e[to] = 0
			return
		}
		sin, cos = bulge/r, g/r
		g = d[i+1] - moved
		r = (d[i]-g)*sin + 2*cos*coupling
		moved = sin * r
		d[i+1] = g + moved
		g = cos*r - coupling
		impl.Drot(len(d), rows.RawRowView(i+1), 1, rows.RawRowView(i), 1, cos, sin)
	}
	d[from] -= moved
	e[from], e[to] = g, 0
}
