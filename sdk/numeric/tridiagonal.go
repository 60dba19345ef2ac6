package numeric

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric/internal/kernel"
)

// tridiagonal is T = H'AH, where H is a product of Householder reflections
// I - tau v v' (Golub and Van Loan, 2013, chapter 8).
type tridiagonal struct {
	diagonal, beside []float64 // beside[i] joins i and i+1; the last is 0
	norm             float64   // bounds the eigenvalues' magnitudes
	tau              []float64
	reflectors       blas64.Symmetric // row i holds its v right of the diagonal
}

// tridiagonalize reduces a, in place. It must be laid out as by scaledUpper.
// Each reflection is applied in the pass that prepares the next, so the matrix is read once a step.
func tridiagonalize(a blas64.Symmetric) *tridiagonal {
	n, padded := a.N, a.Stride
	t := &tridiagonal{diagonal: make([]float64, n), beside: make([]float64, n), norm: 1, tau: make([]float64, n), reflectors: a}
	vectors := slices.Collect(slices.Chunk(make([]float64, 4*padded), padded))
	// The rows from i on still lack the update by v and w.
	v, w, next, product := vectors[0], vectors[1], vectors[2], vectors[3]
	for i := range n {
		row := a.Data[i*padded+i : i*padded+n]
		Axpy(row, -v[i], w[i:n])
		Axpy(row, -w[i], v[i:n])
		if t.diagonal[i] = row[0]; i == n-1 {
			break
		}
		t.beside[i], t.tau[i] = householder(row[1:])
		clear(next[:i+1])
		copy(next[i+1:], row[1:])
		clear(product)
		kernel.Sweep(a.Data, i+1, v, w, next, product)
		floats.Scale(t.tau[i], product[i+1:])
		Axpy(product[i+1:], -t.tau[i]/2*Dot(product[i+1:], next[i+1:]), next[i+1:])
		v, w, next, product = next, product, v, w
	}
	var before float64
	for i, after := range t.beside {
		t.norm = max(t.norm, math.Abs(before)+math.Abs(t.diagonal[i])+math.Abs(after))
		before = after
	}
	return t
}

// householder overwrites x with the v for which I - tau vv' maps x to (beta, 0, 0, ...).
func householder(x []float64) (beta, tau float64) {
	squares := Dot(x[1:], x[1:])
	if squares < 1e-200 {
		return x[0], 0
	}
	beta = -math.Copysign(math.Sqrt(x[0]*x[0]+squares), x[0])
	tau = (beta - x[0]) / beta
	floats.Scale(1/(x[0]-beta), x)
	x[0] = 1
	return beta, tau
}

func (t *tridiagonal) reflector(i int) []float64 {
	return t.reflectors.Data[i*t.reflectors.Stride:][i+1 : len(t.diagonal)]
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

// bisect returns the k largest eigenvalues, by Sturm counts.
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
	for d, value := range values {
		// Bisection cannot land on 0, which callers tell from a positive value.
		if math.Abs(value) <= t.norm*roundoff {
			values[d] = 0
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
		r := math.Sqrt(bulge*bulge + g*g)
		if r < 1e-140 || r > 1e140 { // the squares may have lost digits
			r = math.Hypot(bulge, g)
		}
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
