package prep

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ccaflow/ccaflow/runner/matrix"
)

func TestRanksMatchCountedRanks(t *testing.T) {
	const n = 30
	x := spreading(1, n, 6)
	for i := range n {
		x.Set(i, 1, float64(i%4))
		x.Set(i, 3, 7)
	}
	x.Set(2, 1, math.NaN())
	x.Set(5, 5, math.NaN())
	fitted, _ := mustLearn(t, Recipe{&RankNormal{}}, x, nil)
	got, err := storedAndRead(t, fitted).Apply(x, nil)
	if err != nil {
		t.Fatal(err)
	}
	for j := range 6 {
		others := present(x, j)
		for i, v := range mat.Col(nil, j, x) {
			rank := 0.5
			for _, other := range others {
				if other < v {
					rank++
				} else if other == v {
					rank += 0.5
				}
			}
			want := math.Sqrt2 * math.Erfinv(2*(rank-0.375)/(float64(len(others))+0.25)-1)
			if math.IsNaN(v) != math.IsNaN(got.At(i, j)) || math.Abs(got.At(i, j)-want) > 1e-12 {
				t.Errorf("row %d, column %d: %v, want %v", i, j, got.At(i, j), want)
			}
		}
	}
}

func TestDamagedRanksDoNotFit(t *testing.T) {
	for name, r := range map[string]*Ranks{
		"few values": {Sizes: []uint32{2}, Counts: [][]uint32{nil}, Values: packed{1}},
		"no values":  {Sizes: []uint32{0}, Counts: [][]uint32{nil}},
		"no counts":  {Sizes: []uint32{1}, Values: packed{1}},
		"few counts": {Sizes: []uint32{2}, Counts: [][]uint32{{2}}, Values: packed{1, 2}},
		"zero count": {Sizes: []uint32{1}, Counts: [][]uint32{{0}}, Values: packed{1}},
	} {
		if (Fitted{r}).Fits(1) {
			t.Errorf("%s: it fits", name)
		}
	}
}

func TestCurvesOfFormatOneStillApply(t *testing.T) {
	stored, _ := encoder.Marshal([]map[string]map[string][][]float64{{"curves": {"from": {{1, 3}}, "to": {{-1, 1}}}}})
	var f Fitted
	if err := f.UnmarshalCBOR(stored); err != nil || !f.Fits(1) {
		t.Fatal("the stage is refused:", err)
	}
	got, _ := f.Apply(mat.NewDense(3, 1, []float64{0, 2.5, 9}), nil)
	if !mat.Equal(got, mat.NewDense(3, 1, []float64{-1, 0.5, 1})) {
		t.Errorf("got %v", matrix.Dense(got).RawMatrix().Data)
	}
}
