package matrix

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/sdk/numeric"
)

// Moments returns each column's mean, and its Euclidean norm about that mean.
func Moments(x Matrix) (means, norms []float64) {
	if s, sparse := x.(*Sparse); sparse {
		return s.moments()
	}
	means = numeric.Means(x.(*mat.Dense))
	return means, numeric.Norms(x.(*mat.Dense), means)
}

// fills has each row's, less their mean, which is exact if they are all the same.
func (s *Sparse) fills() (mean float64, offsets []float64) {
	offsets = make([]float64, len(s.rows))
	for i, row := range s.rows {
		offsets[i] = row.Fill
	}
	return numeric.CenterScores(mat.NewDense(len(offsets), 1, offsets))[0], offsets
}

// moments reads only the listed cells. With f the mean fill and d a row's fill less f, a column's other cells add
// Σ(d + f - mean)² to its squared norm. Their sums of d and d² are those of all rows, less those of the listed ones.
func (s *Sparse) moments() (means, norms []float64) {
	type sums struct{ count, offsets, squaredOffsets, squares float64 }
	fill, offsets := s.fills()
	n := float64(len(s.rows))
	means = make([]float64, s.columns)
	for _, row := range s.rows {
		for at, j := range row.Columns {
			means[j] += row.Values[at] - row.Fill
		}
	}
	for j, sum := range means {
		means[j] = fill + sum/n
	}
	listed := make([]sums, s.columns)
	for i, row := range s.rows {
		d := offsets[i]
		for at, j := range row.Columns {
			own, deviation := &listed[j], row.Values[at]-means[j]
			own.count++
			own.offsets += d
			own.squaredOffsets += d * d
			own.squares += deviation * deviation
		}
	}
	norms = make([]float64, s.columns)
	squaredOffsets := floats.Dot(offsets, offsets)
	for j, own := range listed {
		if shift := fill - means[j]; own.count < n {
			own.squares += max(0, squaredOffsets-own.squaredOffsets-2*shift*own.offsets+(n-own.count)*shift*shift)
		}
		norms[j] = math.Sqrt(own.squares)
	}
	return means, norms
}

// centredCross is (X - means)'Z, for columns of Z that add up to 0.
func (s *Sparse) centredCross(z *mat.Dense) *mat.Dense {
	_, offsets := s.fills()
	k := z.RawMatrix().Cols
	ofFills := numeric.Mul(mat.NewDense(1, len(offsets), offsets), z).RawRowView(0)
	cross := mat.NewDense(s.columns, k, nil)
	sums := cross.RawMatrix().Data
	for i, row := range s.rows {
		scores := z.RawRowView(i)
		for at, j := range row.Columns {
			sum, v := sums[int(j)*k:][:len(scores)], row.Values[at]-row.Fill
			if k > 8 {
				numeric.Axpy(sum, v, scores)
				continue
			}
			for d, score := range scores {
				sum[d] += v * score
			}
		}
	}
	for j := range s.columns {
		floats.Add(cross.RawRowView(j), ofFills)
	}
	return cross
}

// Correlator returns the way to correlate each column of x, of any kind, with each of some centred columns of length 1.
// Its result has a row for each column of x, and zeros for one that is constant. It is safe for concurrent use.
func Correlator(x Matrix) func(units *mat.Dense) *mat.Dense {
	if wide, ok := x.(*Wide); ok {
		return wide.correlator()
	}
	moments := sync.OnceValues(func() (means, factors []float64) {
		means, norms := Moments(x)
		return means, numeric.Reciprocals(1, norms)
	})
	return func(units *mat.Dense) (cross *mat.Dense) {
		means, factors := moments()
		if s, sparse := x.(*Sparse); sparse {
			cross = s.centredCross(units)
		} else {
			cross = numeric.CenteredCross(x.(*mat.Dense), means, units)
		}
		values := numeric.ScaleRows(cross, factors).RawMatrix().Data
		for i, r := range values {
			values[i] = max(-1, min(1, r))
		}
		return cross
	}
}
