package numeric

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// spectrum is a matrix's eigenvalues, in any order, with their vectors in rows.
type spectrum struct {
	values []float64
	rows   *mat.Dense
}

// largest returns the first k eigenpairs in decreasing order.
func (s spectrum) largest(k int) ([]float64, *mat.Dense) {
	order := make([]int, len(s.values))
	floats.ArgsortStable(s.values, order)
	slices.Reverse(s.values)
	slices.Reverse(order)
	return s.values[:k], Rows(s.rows, order[:k])
}

// divide finds all eigenpairs of T, which it overwrites, by the divide and
// conquer of Cuppen (1981): T is two halves plus a matrix of rank one. Most of
// the work is then in matrix products.
func (t *tridiagonal) divide() (spectrum, error) {
	const smallest, worthACore = 24, 128
	n := len(t.diagonal)
	if n <= smallest {
		return t.implicitQL()
	}
	cut := n / 2
	coupling := t.beside[cut-1]
	t.beside[cut-1] = 0
	t.diagonal[cut-1] -= math.Abs(coupling)
	t.diagonal[cut] -= math.Abs(coupling)
	var (
		halves [2]spectrum
		errs   [2]error
	)
	bounds, together := [3]int{0, cut, n}, 2
	if n >= worthACore {
		together = 1
	}
	SpreadRange(2, together, func(from, to int) {
		for h := from; h < to; h++ {
			half := tridiagonal{diagonal: t.diagonal[bounds[h]:bounds[h+1]], beside: t.beside[bounds[h]:bounds[h+1]], norm: t.norm}
			halves[h], errs[h] = half.divide()
		}
	})
	if err := cmp.Or(errs[:]...); err != nil {
		return spectrum{}, err
	}
	m := newMerger(halves, coupling)
	return m.merge(m.deflate(2 * roundoff * t.norm)), nil
}

// merger is diag(values) + rho zz', in the coordinates of two halves' eigenvectors.
type merger struct {
	spectrum
	z   []float64
	rho float64
	cut int
	// reaches says, for each half, which rows have entries in it.
	reaches [2][]bool
}

func newMerger(halves [2]spectrum, coupling float64) *merger {
	values, cut := slices.Concat(halves[0].values, halves[1].values), len(halves[0].values)
	n := len(values)
	m := &merger{
		spectrum: spectrum{values, mat.NewDense(n, n, nil)}, z: make([]float64, n), rho: 2 * math.Abs(coupling), cut: cut,
		reaches: [2][]bool{make([]bool, n), make([]bool, n)},
	}
	for i := range n {
		row, half := m.rows.RawRowView(i), min(1, i/cut)
		copy(row[half*cut:], halves[half].rows.RawRowView(i-half*cut))
		m.z[i], m.reaches[half][i] = (row[cut-1]+math.Copysign(1, coupling)*row[cut])/math.Sqrt2, true
	}
	return m
}

// deflate returns the rows that the coupling changes, by increasing value. Of
// two whose values nearly tie, it first rotates one out of the coupling's reach.
func (m *merger) deflate(tolerance float64) (live []int) {
	order := make([]int, len(m.values))
	floats.ArgsortStable(slices.Clone(m.values), order)
	for _, j := range order {
		if m.rho*math.Abs(m.z[j]) <= tolerance {
			continue
		}
		if last := len(live) - 1; last >= 0 && m.rotateAway(live[last], j, tolerance) {
			live = live[:last]
		}
		live = append(live, j)
	}
	return live
}

// rotateAway moves all of z[i] into z[j], if that leaves the matrix diagonal within the tolerance.
func (m *merger) rotateAway(i, j int, tolerance float64) bool {
	length := math.Sqrt(m.z[i]*m.z[i] + m.z[j]*m.z[j])
	cos, sin, gap := m.z[j]/length, -m.z[i]/length, m.values[j]-m.values[i]
	if math.Abs(gap*cos*sin) > tolerance {
		return false
	}
	blas64.Rot(unitStride(m.rows.RawRowView(i)), unitStride(m.rows.RawRowView(j)), cos, sin)
	m.values[i] += gap * sin * sin
	m.values[j] -= gap * sin * sin
	m.z[i], m.z[j] = 0, length
	for _, reaches := range m.reaches {
		reaches[j] = reaches[j] || reaches[i]
	}
	return true
}

// merge replaces the live rows by the eigenpairs of their part of the matrix.
func (m *merger) merge(live []int) spectrum {
	if live == nil {
		return m.spectrum
	}
	equation := secular{rho: m.rho}
	for _, j := range live {
		equation.poles, equation.z = append(equation.poles, m.values[j]), append(equation.z, m.z[j])
	}
	roots, mixtures := equation.solve()
	n := len(m.values)
	for half, bounds := range [2][2]int{{0, m.cut}, {m.cut, n}} {
		var places, sources []int
		for place, j := range live {
			if m.reaches[half][j] {
				places, sources = append(places, place), append(sources, j)
			}
		}
		if places == nil {
			continue
		}
		columns := m.rows.Slice(0, n, bounds[0], bounds[1]).(*mat.Dense)
		mixed := CrossProduct(mixtures, places, columns, sources)
		for place, j := range live {
			columns.SetRow(j, mixed.RawRowView(place))
		}
	}
	for place, j := range live {
		m.values[j] = roots[place]
	}
	return m.spectrum
}
