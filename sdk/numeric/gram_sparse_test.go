package numeric

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestTheGramOfScaledCountsIsTheDenseOne(t *testing.T) {
	const n, p = 2100, 130
	random := NewRand(0, "counts", 0)
	x := mat.NewDense(n, p, nil)
	for i := range n {
		row := x.RawRowView(i)
		for j := range row {
			row[j] = 1e3 * float64(j%3)
			if j == 0 || random.IntN(20) == 0 {
				row[j] += random.ExpFloat64()
			}
		}
		row[9] = row[3] + row[6]
	}
	if usualValues(x) == nil {
		t.Fatal("the shortcut is not taken")
	}
	for _, means := range [][]float64{Means(x), make([]float64, p)} {
		got, want := tallGram(x, means), Gram(x, means)
		scatter := tallScatter(x, means, x, means)
		for i := range p {
			for j := range p {
				scale := math.Sqrt(want.At(i, i) * want.At(j, j))
				for _, entry := range []float64{got.At(i, j), scatter.At(i, j)} {
					if !(math.Abs(entry-want.At(i, j)) < 1e-13*scale) {
						t.Fatalf("entry %d, %d is %v, not %v", i, j, entry, want.At(i, j))
					}
				}
			}
		}
	}
	if basis, err := NewBasis(x, true); err != nil || basis.Rank() != p-1 {
		t.Errorf("the dependent column is not found: %v", err)
	}
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	if usualValues(x) != nil {
		t.Error("dense data take the shortcut")
	}
}
