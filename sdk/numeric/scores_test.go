package numeric

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func TestLoadingsAndColumnCorrelationsArePearson(t *testing.T) {
	const n, p, k = 300, 21, 5
	x, scores := noiseAround(100, n, p), noiseAround(-3, n, k)
	x.SetCol(2, slices.Repeat([]float64{0.1}, n))
	loadings, paired := Loadings(x, scores), ColumnCorrelations(x.Slice(0, n, 0, k).(*mat.Dense), scores)
	for j := range p {
		for d := range k {
			// n roundings of values under 1; a constant column gives exactly 0.
			want, tolerance := stat.Correlation(mat.Col(nil, j, x), mat.Col(nil, d, scores), nil), 1e-13
			if j == 2 {
				want, tolerance = 0, 0
			}
			if got := loadings.At(j, d); math.IsNaN(got) || math.Abs(got-want) > tolerance {
				t.Errorf("loading %d, %d is %v, want %v", j, d, got, want)
			}
			if j == d && (math.IsNaN(paired[d]) || math.Abs(paired[d]-want) > tolerance) {
				t.Errorf("correlation %d is %v, want %v", d, paired[d], want)
			}
		}
	}
}

func TestCorrelationsAverageAllPairs(t *testing.T) {
	up, down := mat.NewDense(3, 1, []float64{1, 2, 4}), mat.NewDense(3, 1, []float64{-1, -2, -4})
	// The pairs correlate 1, -1 and -1, to a few roundings.
	if got := Correlations([]*mat.Dense{up, up, down}); !floats.EqualApprox(got, []float64{-1.0 / 3}, 1e-15) {
		t.Errorf("got %v", got)
	}
}

func TestSignsLetTheFirstOfATieDecide(t *testing.T) {
	loadings := mat.NewDense(2, 3, []float64{0.2, -0.5, 0, -0.9, 0.5 + 1e-14, 0})
	if got := Signs(loadings); !slices.Equal(got, []float64{-1, -1, 1}) {
		t.Errorf("got %v", got)
	}
}
