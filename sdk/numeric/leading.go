package numeric

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Operators are many symmetric operators of one order. A call returns a new matrix with, in row i, the product of operator which[i] with row i of x.
type Operators func(x *mat.Dense, which []int) *mat.Dense

// Eigenpairs are decreasing eigenvalues, with their unit eigenvectors in rows.
type Eigenpairs struct {
	Values []float64
	Rows   *mat.Dense
}

// TopEigenOfMany finds the k leading eigenpairs of each of count operators. It advances them all together, so that operators with a
// common factor can share matrix products, but each result depends on its own operator alone. An operator whose pairs are not each
// found in so many steps, or whose size is not [Squarable], has the result nil.
//
// It is Lanczos's (1950) method, started again for each pair. It does without reorthogonalisation, since the vectors
// lose their orthogonality only as the leading pair converges (Paige, 1976), which is when the search ends.
func TopEigenOfMany(apply Operators, count, order, k, steps int) []*Eigenpairs {
	found := make([]*Eigenpairs, count)
	for i := range found {
		found[i] = &Eigenpairs{Rows: mat.NewDense(k, order, nil)}
	}
	for d := range k {
		var searches []*krylov
		for i, pairs := range found {
			if pairs != nil {
				searches = append(searches, newKrylov(i, pairs))
			}
		}
		x := mat.NewDense(count, order, nil)
		for step := 0; step < steps && len(searches) > 0; step++ {
			searches = advance(apply, searches, rowRange(x, 0, len(searches)))
		}
		for i, pairs := range found {
			if pairs != nil && len(pairs.Values) <= d {
				found[i] = nil
			}
		}
	}
	return found
}

// advance takes one step in each search, and returns those that are not finished. It overwrites x.
func advance(apply Operators, searches []*krylov, x *mat.Dense) []*krylov {
	which := make([]int, len(searches))
	for i, s := range searches {
		which[i] = s.operator
		copy(x.RawRowView(i), s.vectors[len(s.vectors)-1])
	}
	products := apply(x, which)
	unfinished := searches[:0]
	for i, s := range searches {
		if !s.step(products.RawRowView(i)) {
			unfinished = append(unfinished, s)
		}
	}
	return unfinished
}

// krylov is the search for one operator's next eigenpair. In the basis of vectors, the operator is tridiagonal.
type krylov struct {
	operator         int
	found            *Eigenpairs
	vectors          [][]float64
	diagonal, beside []float64
	// norm is a lower bound on the operator's, and bound an upper bound on the tridiagonal matrix's.
	norm, bound float64
	// nextCheck is the number of steps after which to look for convergence.
	nextCheck int
}

func newKrylov(operator int, found *Eigenpairs) *krylov {
	s := &krylov{operator: operator, found: found}
	start := slices.Clone(startVector(len(found.Values), found.Rows.RawMatrix().Cols))
	s.deflate(start)
	floats.Scale(1/math.Sqrt(Dot(start, start)), start)
	s.vectors = [][]float64{start}
	return s
}

var startVectors sync.Map

// startVector is random, so that it lacks no eigenvector, and is always the same. It must not be changed.
func startVector(pair, order int) []float64 {
	known, _ := startVectors.Load(pair)
	if start, _ := known.([]float64); len(start) >= order {
		return start[:order]
	}
	random := NewRand(0, "lanczos", pair)
	start := make([]float64, order)
	for i := range start {
		start[i] = random.NormFloat64()
	}
	startVectors.Store(pair, start)
	return start
}

func (s *krylov) deflate(v []float64) {
	for d := range s.found.Values {
		earlier := s.found.Rows.RawRowView(d)
		Axpy(v, -Dot(earlier, v), earlier)
	}
}

// step keeps and overwrites the product with the last vector. It reports whether the search has ended, with or without a pair.
func (s *krylov) step(product []float64) bool {
	last := len(s.diagonal)
	before := 0.0
	if last > 0 {
		before = s.beside[last-1]
		Axpy(product, -before, s.vectors[last-1])
	}
	along := Dot(product, s.vectors[last])
	Axpy(product, -along, s.vectors[last])
	s.deflate(product)
	rest := math.Sqrt(Dot(product, product))
	s.diagonal = append(s.diagonal, along)
	s.beside = append(s.beside, rest)
	s.norm = max(s.norm, math.Abs(along), rest)
	s.bound = max(s.bound, math.Abs(along)+before+rest)
	// Outside this range the squares in rest overflow, or vanish and pass for convergence.
	if !(s.bound > 1/Squarable && s.bound < Squarable) {
		return true
	}
	// A tiny rest means that the vectors span all that the start can reach.
	if len(s.diagonal) >= s.nextCheck || len(s.diagonal) == len(product) || rest <= 1e-8*s.norm {
		value := largestEigenvalue(s.diagonal, s.beside, s.bound)
		mixture := s.eigenvector(value)
		residual, tolerance := rest*math.Abs(mixture[last]), residualTolerance(value, s.norm)
		if residual <= tolerance {
			s.keep(value, mixture)
			return true
		}
		// A step seldom gains more than a digit.
		s.nextCheck = len(s.diagonal) + int(min(8, math.Log10(residual/tolerance)+1))
	}
	floats.Scale(1/rest, product)
	s.vectors = append(s.vectors, product)
	return false
}

func (s *krylov) keep(value float64, mixture []float64) {
	vector := s.found.Rows.RawRowView(len(s.found.Values))
	for j, share := range mixture {
		Axpy(vector, share, s.vectors[j])
	}
	floats.Scale(1/math.Sqrt(Dot(vector, vector)), vector)
	s.found.Values = append(s.found.Values, value)
}

// eigenvector is the tridiagonal matrix's, of length 1. Its entries fade towards the end, so they are stable to work out from there.
func (s *krylov) eigenvector(value float64) []float64 {
	n := len(s.diagonal)
	v := make([]float64, n+1)
	v[n-1] = 1
	for j := n - 1; j > 0; j-- {
		v[j-1] = ((value-s.diagonal[j])*v[j] - s.beside[j]*v[j+1]) / s.beside[j-1]
	}
	floats.Scale(1/floats.Norm(v, 2), v)
	return v[:n]
}

// residualTolerance is the residual at which an eigenpair counts as found.
func residualTolerance(value, norm float64) float64 {
	return max(1e-12*math.Abs(value), 16*roundoff*norm)
}
