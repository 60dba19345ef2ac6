package kernel

import "math"

// Dot returns the inner product of x and the first len(x) entries of y.
func Dot(x, y []float64) float64 { return dot(x, y[:len(x)]) }

// Axpy adds alpha times x to the first len(x) entries of dst.
func Axpy(dst []float64, alpha float64, x []float64) { axpy(dst[:len(x)], alpha, x) }

// dotGo keeps the sixteen running sums of four vector registers.
func dotGo(x, y []float64) float64 {
	var s [16]float64
	for ; len(x) >= 16; x, y = x[16:], y[16:] {
		for j := range s {
			s[j] = math.FMA(x[j], y[j], s[j])
		}
	}
	for j := range 4 {
		s[j] = (s[j] + s[j+4]) + (s[j+8] + s[j+12])
	}
	for ; len(x) >= 4; x, y = x[4:], y[4:] {
		for j := range 4 {
			s[j] = math.FMA(x[j], y[j], s[j])
		}
	}
	sum := (s[0] + s[2]) + (s[1] + s[3])
	for j, v := range x {
		sum = math.FMA(v, y[j], sum)
	}
	return sum
}

func axpyGo(dst []float64, alpha float64, x []float64) {
	for j, v := range x {
		dst[j] = math.FMA(alpha, v, dst[j])
	}
}

func rotateGo(x, y []float64, c, s float64) {
	for j, v := range x {
		x[j], y[j] = math.FMA(c, v, s*y[j]), math.FMA(c, y[j], -(s*v))
	}
}
