package gam

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// support is how many cubic B-splines are non-zero at one point.
const support = 4

// cubic holds a polynomial's coefficients, the constant first.
type cubic [4]float64

func (c *cubic) at(u float64) float64 { return c[0] + u*(c[1]+u*(c[2]+u*c[3])) }

// addProduct adds (offset + slope u) times a polynomial of lower degree.
func (c *cubic) addProduct(offset, slope float64, lower cubic) {
	for power, coefficient := range lower[:3] {
		c[power] += offset * coefficient
		c[power+1] += slope * coefficient
	}
}

// spline is one feature's cubic B-splines without the last, which the others
// determine because all sum to 1. A constant feature has one knot and no pieces.
type spline struct {
	knots []float64
	// pieces holds the B-splines of each gap between knots, as polynomials in
	// the position across it, from 0 to 1.
	pieces [][support]cubic
	// The spline's columns in its view's basis are start up to, but without, end.
	start, end int
}

// newPieces runs the recurrence of de Boor (1978) on polynomials.
func newPieces(knots []float64) [][support]cubic {
	gaps := len(knots) - 1
	low, high := knots[0], knots[gaps]
	below, above := knots[1]-low, high-knots[gaps-1]
	t := slices.Concat([]float64{low - 3*below, low - 2*below, low - below}, knots,
		[]float64{high + above, high + 2*above, high + 3*above})
	pieces := make([][support]cubic, gaps)
	for gap := range pieces {
		at := gap + 3
		width, piece := t[at+1]-t[at], [support]cubic{{1}}
		for degree := 1; degree < support; degree++ {
			var raised [support]cubic
			for r, lower := range piece[:degree] {
				left, right := t[at+r+1-degree], t[at+r+1]
				reach := right - left
				raised[r].addProduct((right-t[at])/reach, -width/reach, lower)
				raised[r+1].addProduct((t[at]-left)/reach, width/reach, lower)
			}
			piece = raised
		}
		pieces[gap] = piece
	}
	pieces[gaps-1][support-1] = cubic{} // the dropped B-spline
	return pieces
}

// at writes the B-splines that are non-zero at x, clamped to the knots' range,
// and returns the first one's column and their number.
func (s *spline) at(x float64, values *[support]float64) (column, count int) {
	if s.pieces == nil {
		return s.start, 0
	}
	gap := 0
	for size := len(s.pieces); size > 1; size -= size / 2 {
		var above int
		if x >= s.knots[gap+size/2] {
			above = 1
		}
		gap += above * (size / 2)
	}
	u := (x - s.knots[gap]) / (s.knots[gap+1] - s.knots[gap])
	if u < 0 {
		u = 0
	} else if u > 1 {
		u = 1
	}
	piece := &s.pieces[gap]
	values[0], values[1], values[2], values[3] = piece[0].at(u), piece[1].at(u), piece[2].at(u), piece[3].at(u)
	column = s.start + gap
	return column, min(support, s.end-column)
}

// basis is a view's splines side by side.
type basis struct {
	splines []spline
	columns int
}

func newBasis(knots [][]float64) (basis, error) {
	b := basis{splines: make([]spline, len(knots))}
	for j, own := range knots {
		if err := checkKnots(own); err != nil {
			return basis{}, fmt.Errorf("feature %d: %w", j+1, err)
		}
		s := spline{knots: own, start: b.columns}
		if len(own) > 1 {
			s.pieces = newPieces(own)
			b.columns += len(own) + 1
		}
		s.end = b.columns
		b.splines[j] = s
	}
	return b, nil
}

// largestKnot leaves room for the outer knots and their differences.
const largestKnot = math.MaxFloat64 / 16

var errTooLarge = errors.New("the values are too large for a spline; change their units")

func checkKnots(knots []float64) error {
	if len(knots) == 0 {
		return errors.New("there are no knots")
	}
	for i, knot := range knots {
		if math.IsNaN(knot) || math.Abs(knot) > largestKnot {
			return errTooLarge
		}
		if i > 0 && knot <= knots[i-1] {
			return errors.New("the knots do not increase")
		}
	}
	return nil
}

// addSplines adds adjacent splines at one row of their features to dst, which starts at their first column.
func addSplines(dst []float64, splines []spline, row []float64) {
	var values [support]float64
	start := splines[0].start
	for j, x := range row {
		column, count := splines[j].at(x, &values)
		column -= start
		if count == 0 {
			continue
		}
		to := dst[column : column+3]
		to[0] += values[0]
		to[1] += values[1]
		to[2] += values[2]
		dst[column+count-1] += values[3] // 0 in the last gap, where count is 3
	}
}
