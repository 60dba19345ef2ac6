package numeric

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// implicitQL finds all eigenpairs of T by QL steps with Wilkinson's shift. It overwrites T.
func (t *tridiagonal) implicitQL() (spectrum, error) {
	n := len(t.diagonal)
	rows := mat.NewDense(n, n, nil)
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
			return spectrum{}, errNoConvergence
		}
		t.stepQL(rows, from, to)
	}
	return spectrum{t.diagonal, rows}, nil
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
