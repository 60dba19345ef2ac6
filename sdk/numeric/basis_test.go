package numeric

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func shippedView(t *testing.T, name string) *mat.Dense {
	t.Helper()
	text, err := os.ReadFile("../../workflows/data/" + name + ".csv")
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	x := mat.NewDense(len(records)-1, len(records[0])-1, nil)
	x.Apply(func(i, j int, _ float64) float64 {
		v, err := strconv.ParseFloat(records[i+1][j+1], 64)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}, x)
	return x
}

func mustBasis(t testing.TB, x *mat.Dense, center bool) *Basis {
	t.Helper()
	b, err := NewBasis(x, center)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func mixUnits(row []float64) {
	for j := range row {
		row[j] *= math.Pow(10, float64(j%9-4))
	}
}

// checkBasis tests the defining properties. Each direction is judged at its
// own scale, so the smallest must be as right as the largest.
func checkBasis(t *testing.T, x *mat.Dense, center bool, tolerance float64) *Basis {
	t.Helper()
	b := mustBasis(t, x, center)
	centered := Centered(x, b.Means)
	var reference mat.SVD
	reference.Factorize(centered, mat.SVDNone)
	want := reference.Values(nil)
	scaled := mat.DenseCopyOf(centered)
	ScaleColumns(scaled, Reciprocals(1, Norms(x, b.Means)))
	reference.Factorize(scaled, mat.SVDNone)
	unitless := reference.Values(nil)
	n, _ := x.Dims()
	rank := floats.Count(func(s float64) bool { return s > 1e-10*unitless[0] }, unitless)
	if center {
		rank = min(rank, n-1)
	}
	if b.Rank() != rank {
		t.Fatalf("rank %d, want %d", b.Rank(), rank)
	}
	expectWithin(t, "values", asColumn(b.Values), asColumn(want[:rank]), 1e-12*want[0])

	r := NewRand(1, "coordinates", 0)
	identity := mat.NewDiagDense(rank, Reciprocals(1, b.Values))
	whitener := b.Expand(mat.DenseCopyOf(identity))
	expectOrthonormal(t, "U", b.U(), tolerance)
	expectOrthonormal(t, "Q", timesDiagonal(whitener, b.Values), tolerance)
	expectWithin(t, "scores", Mul(centered, whitener), b.U(), tolerance)

	a := Mul(identity, normalDraws(r, rank, 3))
	expectWithin(t, "loadings", b.Loadings(a), Loadings(x, Mul(centered, b.Expand(a))), tolerance)
	other := mustBasis(t, normalDraws(r, n, 2), center)
	expectWithin(t, "cross", other.Cross(b), Mul(other.U().T(), b.U()), tolerance)
	return b
}

func TestBasisOnHardViews(t *testing.T) {
	// 1e-9 is roundoff over gramRange, with slack. Scores that cancel to 1e-7 of
	// their terms keep only nine digits, however the weights were found.
	const ordinary, cancelling = 1e-9, 1e-7
	for name, c := range map[string]struct {
		edit      func(row []float64)
		tolerance float64
	}{
		"plain":          {func([]float64) {}, ordinary},
		"huge":           {func(row []float64) { floats.Scale(1e100, row) }, ordinary},
		"tiny":           {func(row []float64) { floats.Scale(1e-100, row) }, ordinary},
		"mixed units":    {mixUnits, ordinary},
		"two large":      {func(row []float64) { floats.Scale(1e7, row[:2]) }, ordinary},
		"one tiny":       {func(row []float64) { row[1] *= 1e-13 }, ordinary},
		"offset":         {func(row []float64) { row[2] += 1e6 }, cancelling},
		"dependent":      {func(row []float64) { row[0] = row[1] - 2*row[2] }, ordinary},
		"near dependent": {func(row []float64) { row[0] = row[1] + 1e-7*row[0] }, cancelling},
		"mixed and dependent": {func(row []float64) {
			mixUnits(row)
			row[3], row[4] = row[5]+row[6], 0.1
		}, ordinary},
		"tiny beside dependent": {func(row []float64) {
			row[0] = row[1] - 2*row[2]
			floats.Scale(1e-40, row[3:])
		}, ordinary},
		"sum of large and small": {func(row []float64) {
			floats.Scale(1e-7, row[2:])
			row[0] = row[1] + row[2]
		}, cancelling},
		"rank two": {func(row []float64) {
			for j := 2; j < len(row); j++ {
				row[j] = row[0] + math.Sin(float64(j))*row[1]
			}
		}, ordinary},
	} {
		for _, shape := range [][2]int{{2100, 12}, {90, 40}, {20, 20}, {25, 30}, {12, 200}, {3, 9}} {
			for _, center := range []bool{true, false} {
				t.Run(fmt.Sprint(name, shape, center), func(t *testing.T) {
					x := normalDraws(NewRand(1, name, shape[0]), shape[0], shape[1])
					for i := range shape[0] {
						c.edit(x.RawRowView(i))
					}
					checkBasis(t, x, center, c.tolerance)
				})
			}
		}
	}
}

func TestBasisInAnyUnits(t *testing.T) {
	for seed := range 60 {
		r := NewRand(1, "units", seed)
		n, p := 3+r.IntN(50), 3+r.IntN(50)
		x, units := normalDraws(r, n, p), make([]float64, p)
		for j := range units {
			units[j] = math.Pow(10, []float64{12, 30, 100}[seed%3]*(r.Float64()-0.5))
		}
		ScaleColumns(x, units)
		checkBasis(t, x, seed%2 == 0, 1e-9) // roundoff over gramRange, with slack
	}
}

func TestBasisOnRealViews(t *testing.T) {
	for _, name := range []string{"wdbc/mean", "wdbc/error", "wdbc/worst", "digits/left", "digits/right"} {
		t.Run(name, func(t *testing.T) {
			x := shippedView(t, name)
			checkBasis(t, x, true, 1e-9)
			checkBasis(t, x, false, 1e-9)
			checkBasis(t, rowRange(x, 0, 8), true, 1e-9)
		})
	}
}

func TestBasisWeightsOfConstantAndDuplicatedColumns(t *testing.T) {
	for _, n := range []int{10, 100} {
		for _, edit := range []func([]float64){func([]float64) {}, mixUnits} {
			r := NewRand(1, "duplicates", n)
			x := normalDraws(r, n, 20)
			for i := range n {
				row := x.RawRowView(i)
				edit(row)
				row[3], row[19] = 0.1, row[8]
			}
			b := checkBasis(t, x, true, 1e-9)
			weights := b.Expand(ScaleRows(normalDraws(r, b.Rank(), 1), Reciprocals(1, b.Values)))
			if weights.At(3, 0) != 0 {
				t.Errorf("%d rows: the constant column has weight %g", n, weights.At(3, 0))
			}
			if first, second := weights.At(8, 0), weights.At(19, 0); math.Abs(first-second) > 1e-9*math.Abs(first) {
				t.Errorf("%d rows: the copies have weights %g and %g", n, first, second)
			}
		}
	}
}

func TestBasisOfDegenerateViews(t *testing.T) {
	for _, x := range []*mat.Dense{mat.NewDense(1, 1, []float64{3}), mat.NewDense(4, 2, nil), mat.NewDense(2, 3, []float64{1, 2, 3, 1, 2, 3})} {
		if b := mustBasis(t, x, true); b.Rank() != 0 || b.U() != nil {
			t.Errorf("a constant view has rank %d", b.Rank())
		}
	}
	// The values -1, 1 and 3 have variance 4.
	variances := mustBasis(t, mat.NewDense(3, 1, []float64{-1, 1, 3}), true).Variances()
	expectWithin(t, "variance", asColumn(variances), asColumn([]float64{4}), 1e-14)
	for _, extreme := range []float64{1e-200, 1e200} {
		if _, err := NewBasis(mat.NewDense(2, 1, []float64{0, extreme}), true); err == nil {
			t.Errorf("accepted %g, whose variance cannot be held", extreme)
		}
		if _, err := NewBasis(mat.NewDense(3, 2, []float64{1, 0, 2, extreme, 4, 0}), true); err == nil {
			t.Errorf("accepted %g beside an ordinary column", extreme)
		}
	}
	if b := mustBasis(t, mat.NewDense(3, 2, []float64{1, 0.3, 2, math.Nextafter(0.3, 1), 4, 0.3}), true); b.Rank() != 1 {
		t.Errorf("a constant's rounding makes the rank %d", b.Rank())
	}
}

func BenchmarkNewBasis(b *testing.B) {
	for _, shape := range [][2]int{{2000, 240}, {100_000, 500}, {200, 100_000}} {
		n, p := shape[0], shape[1]
		b.Run(fmt.Sprintf("%dx%d", n, p), func(b *testing.B) {
			x := normalDraws(NewRand(1, "benchmark", n), n, p)
			basis := func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					mustBasis(b, x, true)
				}
			}
			b.Run("plain", basis)
			if n*p < 1e6 {
				b.Run("gonum", func(b *testing.B) {
					for b.Loop() {
						new(mat.SVD).Factorize(x, mat.SVDThin)
					}
				})
			}
			for i := range n {
				mixUnits(x.RawRowView(i))
			}
			b.Run("mixed units", basis)
		})
	}
}

func TestRepeatedRowsOfAWideViewAreDecomposedAsAnyOthers(t *testing.T) {
	random := NewRand(1, "repeats", 0)
	distinct := mat.NewDense(7, 1500, nil)
	distinct.Apply(func(int, int, float64) float64 { return 3 + random.NormFloat64() }, distinct)
	x := Rows(distinct, []int{0, 1, 1, 2, 3, 0, 4, 5, 6, 1})
	for center, rank := range map[bool]int{true: 6, false: 7} {
		basis, err := NewBasis(x, center)
		if err != nil || basis.Rank() != rank || basis.repeats == nil {
			t.Fatalf("centring %t: rank %d, error %v", center, basis.Rank(), err)
		}
		identity := mat.DenseCopyOf(mat.NewDiagDense(rank, slices.Repeat([]float64{1}, rank)))
		q := basis.Expand(identity)
		if !mat.EqualApprox(Mul(basis.Scores(identity), q.T()), Centered(x, basis.Means), 1e-9) ||
			!mat.EqualApprox(Gram(q, nil), identity, 1e-9) || !mat.EqualApprox(Gram(basis.U(), nil), identity, 1e-9) {
			t.Errorf("centring %t: that is not the SVD", center)
		}
	}
}
