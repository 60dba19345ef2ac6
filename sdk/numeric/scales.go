package numeric

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// Squarable bounds the lengths whose squares and products keep all their digits.
const Squarable = 1e125

// CheckScales refuses columns whose norms, unless 0, are beyond limit, under
// 1/limit, or more than limit times apart.
func CheckScales(norms []float64, limit float64) error {
	largest := 1.0
	for _, norm := range norms {
		if !(norm < limit) {
			return scaleError("large", norm)
		}
		largest = max(largest, norm)
	}
	for _, norm := range norms {
		if 0 < norm && norm < largest/limit {
			return scaleError("small", norm)
		}
	}
	return nil
}

func scaleError(size string, norm float64) error {
	return fmt.Errorf("a feature's values are too %s to compute with (it varies by about %.0e); standardize the view or change its units", size, norm)
}

// normsFrom turns the columns' sums of squares about the means into norms, in
// place. It measures again, in their own units, those that may have overflowed or vanished.
func normsFrom(squares []float64, x *mat.Dense, means []float64) []float64 {
	var doubtful []int
	for j, sum := range squares {
		squares[j] = math.Sqrt(sum)
		if squares[j] < 1/Squarable || squares[j] > Squarable {
			doubtful = append(doubtful, j)
			squares[j] = 0
		}
	}
	if doubtful == nil {
		return squares
	}
	n, _ := x.Dims()
	for i := range n {
		row := x.RawRowView(i)
		for _, j := range doubtful {
			if row[j] != means[j] {
				squares[j] = math.Hypot(squares[j], row[j]-means[j])
			}
		}
	}
	return squares
}
