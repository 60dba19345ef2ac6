package kernel

import "math"

// tile describes the product of tileRows lines of A and tileCols lines of B.
// Steps are general, so that a factor can be read packed or in place.
type tile struct {
	depth        int // at least 1
	a, b         []float64
	aRows        [tileRows]int // where each line starts in a; at an edge the last repeats
	aNext        int           // from a to the next tile's, for prefetching
	aStep, bStep int           // from one term to the next
	aMeans       []float64     // optional, one per term
	bMeans       []float64     // optional, one per line; never with aMeans
	narrow       bool          // only the left half of the sums is wanted; never with bMeans
	alpha        float64
	c            []float64 // gains alpha times the sums; if nil, they are left in sums
	cStep        int
	sums         [tileRows][tileCols]float64
}

func multiplyTileGo(t *tile) {
	var means [tileCols]float64
	copy(means[:], t.bMeans)
	width := tileCols
	if t.narrow {
		width /= 2
	}
	for r := 0; r < tileRows; r += 2 {
		for j := 0; j < width; j += 4 {
			t.sumEight(r, j, (*[4]float64)(means[j:]))
		}
	}
	t.addToC()
}

func (t *tile) addToC() {
	if t.c == nil {
		return
	}
	for r := range t.sums {
		for j, sum := range &t.sums[r] {
			t.c[r*t.cStep+j] += float64(t.alpha * sum)
		}
	}
}

// sumEight fills 2 x 4 of the sums: few enough to stay in registers.
func (t *tile) sumEight(r, j int, means *[4]float64) {
	var s0, s1, s2, s3, u0, u1, u2, u3 float64
	first, second := t.a[t.aRows[r]:], t.a[t.aRows[r+1]:]
	for l := range t.depth {
		x, y := first[l*t.aStep], second[l*t.aStep]
		if t.aMeans != nil {
			x, y = x-t.aMeans[l], y-t.aMeans[l]
		}
		b := (*[4]float64)(t.b[l*t.bStep+j:])
		b0, b1, b2, b3 := b[0]-means[0], b[1]-means[1], b[2]-means[2], b[3]-means[3]
		s0, s1, s2, s3 = math.FMA(x, b0, s0), math.FMA(x, b1, s1), math.FMA(x, b2, s2), math.FMA(x, b3, s3)
		u0, u1, u2, u3 = math.FMA(y, b0, u0), math.FMA(y, b1, u1), math.FMA(y, b2, u2), math.FMA(y, b3, u3)
	}
	*(*[4]float64)(t.sums[r][j:]) = [4]float64{s0, s1, s2, s3}
	*(*[4]float64)(t.sums[r+1][j:]) = [4]float64{u0, u1, u2, u3}
}
