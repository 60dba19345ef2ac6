package kernel

import "math"

// Lanes is the number of entries in a vector register.
const Lanes = 4

// Sweep is one pass of a Householder reduction. It subtracts vw' + wv' from the
// rows of the symmetric matrix a from the given one on, and adds the product of
// those rows' square with next to out.
//
// The order of a is len(v), a multiple of Lanes. It holds its upper triangle,
// and its diagonal blocks of Lanes x Lanes whole. Entries of next before the
// first row must be zero.
func Sweep(a []float64, first int, v, w, next, out []float64) {
	n := len(v)
	require(n%Lanes == 0 && first >= 0 && first < n && len(a) >= n*n && len(w) == n && len(next) == n && len(out) == n)
	sweep(a, first, v, w, next, out)
}

func sweepGo(a []float64, first int, v, w, next, out []float64) {
	for i, n := first, len(v); i < n; i++ {
		var sums [Lanes]float64
		row, block := a[i*n:][:n], i/Lanes*Lanes
		for j := block; j < n; j++ {
			row[j] = math.FMA(-w[i], v[j], math.FMA(-v[i], w[j], row[j]))
			sums[j%Lanes] = math.FMA(row[j], next[j], sums[j%Lanes])
			if j >= block+Lanes {
				out[j] = math.FMA(row[j], next[i], out[j])
			}
		}
		out[i] += (sums[0] + sums[2]) + (sums[1] + sums[3])
	}
}

// Shifts are points at which to count eigenvalues. They advance together so that their divisions overlap.
type Shifts [2 * Lanes]float64

// CountBelow counts the eigenvalues of a tridiagonal matrix that lie below each
// shift, by Sturm's sequence. couplings[i] is the square of the entry that joins
// rows i-1 and i: 0 for the first row, and positive for the others.
func CountBelow(diagonal, couplings []float64, shifts *Shifts) (below [len(Shifts{})]int64) {
	require(len(diagonal) > 0 && len(couplings) == len(diagonal))
	countBelow(diagonal, couplings, shifts, &below)
	return below
}

func countBelowGo(diagonal, couplings []float64, shifts *Shifts, below *[len(Shifts{})]int64) {
	pivots := Shifts{1, 1, 1, 1, 1, 1, 1, 1}
	for i, entry := range diagonal {
		for s, shift := range shifts {
			// A zero pivot gives an infinite one, which counts rightly.
			pivots[s] = entry - shift - couplings[i]/pivots[s]
			below[s] += int64(math.Float64bits(pivots[s]) >> 63)
		}
	}
}
