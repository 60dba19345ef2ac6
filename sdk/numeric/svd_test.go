package numeric

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestTopSVDRecoversPlantedValues(t *testing.T) {
	for name, value := range map[string]func(i float64) float64{
		"spread":   func(i float64) float64 { return 1 / (1 + i) },
		"pairs":    func(i float64) float64 { return 1 / (1 + math.Floor(i/2)) },
		"falling":  func(i float64) float64 { return math.Pow(0.2, i) },
		"graded":   func(i float64) float64 { return math.Pow(1e-3, i) },
		"rank two": func(i float64) float64 { return max(0, 2-i) },
		"zero":     func(float64) float64 { return 0 },
		"huge":     func(i float64) float64 { return 1e200 / (1 + i) },
		"tiny":     func(i float64) float64 { return 1e-200 / (1 + i) },
	} {
		for _, shape := range [][2]int{{1, 1}, {1, 7}, {7, 1}, {12, 12}, {60, 17}, {17, 60}} {
			n, p := shape[0], shape[1]
			r, want := NewRand(1, name, n), make([]float64, min(n, p))
			for i := range want {
				want[i] = value(float64(i))
			}
			a := Mul(timesDiagonal(orthonormalDraws(r, n, len(want)), want), orthonormalDraws(r, p, len(want)).T())
			for _, k := range []int{1, min(5, len(want)), len(want)} {
				what := fmt.Sprintf("%s, %d x %d, k %d", name, n, p, k)
				values, u, v, err := TopSVD(a, k)
				if err != nil {
					t.Fatal(what, err)
				}
				// At the edge of gramRange, roundoff grows by 1e3 in values and 1e6 in angles.
				expectWithin(t, what+": values", asColumn(values), asColumn(want[:k]), 1e-12*want[0])
				expectWithin(t, what+": Av", Mul(a, v), timesDiagonal(u, values), 1e-12*want[0])
				expectWithin(t, what+": A'u", Mul(a.T(), u), timesDiagonal(v, values), 1e-12*want[0])
				expectOrthonormal(t, what+": u", u, 1e-9)
				expectOrthonormal(t, what+": v", v, 1e-9)
			}
		}
	}
}

func BenchmarkTopSVD(b *testing.B) {
	a := normalDraws(NewRand(1, "benchmark", 0), 240, 76)
	b.Run("240x76/k=5", func(b *testing.B) {
		for b.Loop() {
			if _, _, _, err := TopSVD(a, 5); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("240x76/gonum", func(b *testing.B) {
		for b.Loop() {
			new(mat.SVD).Factorize(a, mat.SVDThin)
		}
	})
}
