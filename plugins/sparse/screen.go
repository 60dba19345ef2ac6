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

	// near lists the features that can reach nearLevel while the path is within nearPath. It spares the last, short steps a look at all.
	near                []int
	nearLevel, nearPath float64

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
	s.nearPath = 0
}

// know starts the screen from all features' products with t.
func (s *screen) know(t, products []float64) {
	unit := 1 / cmp.Or(norm(t), 1)
	floats.ScaleTo(s.direction, unit, t)
	for j, product := range products {
		s.bases[j] = unit * math.Abs(product)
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
	step := norm(s.direction) + rounding*(1+s.path)
	s.path += step
	floats.ScaleTo(s.direction, unit, t)
	copy(s.last, t)

	path, bases, norms, high := s.path, s.bases, s.x.norms, s.high
	if math.IsInf(ceiling, 1) {
		features = s.reaching(unit*floor, step)
	} else {
		features = s.scan(s.features, [2]float64{unit * floor, -unit * ceiling}, path)
		s.nearPath = 0
	}
	products = s.products[:len(features)]
	numeric.DotRows(products, s.x.columns, features, t)
	for at, j := range features {
		size := math.Abs(products[at])
		high[j] = uint8(oneIf(size > ceiling))
		bases[j] = float64(1-2*int(high[j]))*unit*size - norms[j]*path
	}
	return features, products
}

// scan lists the features whose bound, after some path, reaches the level for their side.
func (s *screen) scan(features []int, levels [2]float64, path float64) []int {
	bases, count := s.bases, 0
	norms, high := s.x.norms[:len(bases)], s.high[:len(bases)]
	for j, base := range bases {
		features[count] = j
		count += oneIf(base+norms[j]*path >= levels[high[j]&1])
	}
	return features[:count]
}

// reaching is scan without a ceiling. Once the steps are short, it looks only at the features that are near the level.
func (s *screen) reaching(level, step float64) []int {
	const short, ahead, margin = 0.01, 4, 0.98
	if s.path > s.nearPath || level < s.nearLevel {
		if step > short {
			s.nearPath = 0
			return s.scan(s.features, [2]float64{level, math.Inf(-1)}, s.path)
		}
		s.nearLevel, s.nearPath = margin*level, s.path+ahead*step
		s.near = append(s.near[:0], s.scan(s.features, [2]float64{s.nearLevel, math.Inf(-1)}, s.nearPath)...)
	}
	count := 0
	for _, j := range s.near {
		s.features[count] = j
		count += oneIf(s.high[j] == 1 || s.bases[j]+s.x.norms[j]*s.path >= level)
	}
	return s.features[:count]
}
