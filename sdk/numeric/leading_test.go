package numeric

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// withSpectrum has the given eigenvalues, along random directions.
func withSpectrum(seed int, values []float64) *mat.Dense {
	random := NewRand(uint64(seed), "spectrum", 0)
	x := mat.NewDense(len(values), len(values), nil)
	x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(x)
	qr.QTo(&q)
	scaled := mat.DenseCopyOf(&q)
	ScaleColumns(scaled, values)
	return Mul(scaled, q.T())
}

func operatorsOf(matrices []*mat.Dense) Operators {
	return func(x *mat.Dense, which []int) *mat.Dense {
		products := mat.DenseCopyOf(x)
		for i, operator := range which {
			products.SetRow(i, Mul(matrices[operator], x.RowView(i)).RawMatrix().Data)
		}
		return products
	}
}

func TestTopEigenOfManyFindsPlantedPairs(t *testing.T) {
	const order, k = 40, 3
	spectra := []func(i float64) float64{
		func(i float64) float64 { return 1 - i/20 },
		func(i float64) float64 { return math.Pow(10, -i/2) },
		func(i float64) float64 { return 1 - 1e-7*i },
		func(i float64) float64 { return 5 - math.Floor(i/2) },
		func(i float64) float64 { return max(0, 3-i) },
		func(i float64) float64 { return 1 - i*i },
		func(float64) float64 { return 2 },
	}
	var matrices []*mat.Dense
	for seed := range 10 * len(spectra) {
		values := make([]float64, order)
		for i := range values {
			values[i] = spectra[seed%len(spectra)](float64(i))
		}
		matrices = append(matrices, withSpectrum(seed, values))
	}
	for at, found := range TopEigenOfMany(operatorsOf(matrices), len(matrices), order, k, 200) {
		if found == nil {
			t.Fatalf("operator %d was given up", at)
		}
		size := mat.Norm(matrices[at], 2)
		for d, value := range found.Values {
			residual := Mul(matrices[at], found.Rows.RowView(d)).RawMatrix().Data
			Axpy(residual, -value, found.Rows.RawRowView(d))
			if want := spectra[at%len(spectra)](float64(d)); math.Abs(value-want) > 1e-12*size || floats.Norm(residual, 2) > 1e-11*size {
				t.Errorf("operator %d, pair %d: value %v, want %v; residual %g", at, d, value, want, floats.Norm(residual, 2))
			}
		}
		if !mat.EqualApprox(Mul(found.Rows, found.Rows.T()), mat.NewDiagDense(k, []float64{1, 1, 1}), 1e-10) {
			t.Errorf("operator %d: the vectors are not orthonormal", at)
		}
		alone := TopEigenOfMany(operatorsOf(matrices[at:at+1]), 1, order, k, 200)[0]
		if !mat.Equal(alone.Rows, found.Rows) {
			t.Errorf("operator %d has other bits by itself", at)
		}
	}
}

func TestTopEigenOfManyGivesUp(t *testing.T) {
	slow := withSpectrum(1, floats.Span(make([]float64, 40), 1, 0))
	broken := mat.DenseCopyOf(slow)
	broken.Set(3, 3, math.NaN())
	quick := withSpectrum(2, append([]float64{1}, make([]float64, 39)...))
	found := TopEigenOfMany(operatorsOf([]*mat.Dense{slow, broken, quick}), 3, 40, 1, 6)
	if found[0] != nil || found[1] != nil || found[2] == nil {
		t.Errorf("found %v, want only the last", found)
	}
}

func TestTopEigenOfManyGivesUpWhereSquaresLoseTheirDigits(t *testing.T) {
	for _, size := range []float64{0, 1e-300, 1e-180, 1e-160, 1e160} {
		operator := withSpectrum(1, floats.Span(make([]float64, 40), size, 0))
		if found := TopEigenOfMany(operatorsOf([]*mat.Dense{operator}), 1, 40, 1, 200)[0]; found != nil {
			t.Errorf("found %v for an operator of size %g", found.Values, size)
		}
	}
}

func BenchmarkFirstEigenpair(b *testing.B) {
	for _, order := range []int{30, 50, 76, 100, 160, 480} {
		random := NewRand(0, "", 0)
		x := mat.NewDense(3*order, order, nil)
		x.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, x)
		gram := Gram(x, nil)
		b.Run(fmt.Sprint(order), func(b *testing.B) {
			for b.Loop() {
				_, _, _ = TopEigen(gram, 1)
			}
		})
	}
}
