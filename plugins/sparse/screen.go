package sparse

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// screen spares a solver the products x_j't that cannot reach its threshold. By the Cauchy-Schwarz inequality,
// a product over |t| has moved by at most |x_j| times the length of its direction's path since it was last computed.
// So, like the safe rules of El Ghaoui, Viallon and Rabbani (2012), it changes no result.
type screen struct {
	x design
	// last is the latest t, direction is that with length 1, and path is the direction's way there from 0.
	last, direction []float64
	path            float64
	// bases[j] + |x_j| path bounds |x_j'direction| from above or, if high[j] is 1, its negative.
	bases []float64
	high  []uint8

	features []int
	products []float64
}

func newScreen(x design) *screen {
	p := x.features()
	return &screen{
		x: x, last: make([]float64, x.length()), direction: make([]float64, x.length()),
		bases: make([]float64, p), high: make([]uint8, p),
		features: make([]int, p), products: make([]float64, p),
	}
}

// watch has the next projection include some features.
func (s *screen) watch(features []int) {
	for _, j := range features {
		s.bases[j] = math.Inf(1)
	}
}

// project returns the products of some features, in order: all that reach the floor in size, and perhaps
// others. The caller may change both lists, which last until the next call.
func (s *screen) project(t []float64, floor float64) (features []int, products []float64) {
	return s.projectBetween(t, floor, math.Inf(1))
}

// projectBetween also leaves out those that were above the ceiling when they were last returned, and still must be.
func (s *screen) projectBetween(t []float64, floor, ceiling float64) (features []int, products []float64) {
	const rounding = 1e-10
	unit := 1 / cmp.Or(norm(t), 1)
	numeric.Axpy(s.direction, -unit, t)
	s.path += norm(s.direction) + rounding*(1+s.path)
	floats.ScaleTo(s.direction, unit, t)
	copy(s.last, t)

	path, bases, count := s.path, s.bases, 0
	features, norms := s.features, s.x.norms[:len(bases)]
	levels, high := [2]float64{unit * floor, -unit * ceiling}, s.high[:len(bases)]
	for j, base := range bases {
		features[count] = j
		count += oneIf(base+norms[j]*path >= levels[high[j]&1])
	}
	features, products = features[:count], s.products[:count]
	numeric.DotRows(products, s.x.columns, features, t)
	for at, j := range features {
		size := math.Abs(products[at])
		high[j] = uint8(oneIf(size > ceiling))
		bases[j] = float64(1-2*int(high[j]))*unit*size - norms[j]*path
	}
	return features, products
}
