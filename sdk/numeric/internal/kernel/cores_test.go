package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
)

func TestMoreCoresGiveTheSameBits(t *testing.T) {
	const lines, terms = 131, 3000
	data, random := make([]float64, lines*terms), rand.New(rand.NewPCG(1, 2))
	for i := range data {
		data[i] = random.NormFloat64()
	}
	for _, part := range []Part{Whole, Upper, Lower} {
		x, alone, shared := Operand{Data: data, Stride: lines, SumRows: true}, make([]float64, lines*lines), make([]float64, lines*lines)
		AddProduct(part, lines, lines, terms, 1, x, x, alone, lines)
		Lend(2)
		AddProduct(part, lines, lines, terms, 1, x, x, shared, lines)
		if Lend(-2); !slices.Equal(alone, shared) || spare.Load() != 0 {
			t.Errorf("part %d differs on three cores, or keeps one", part)
		}
	}
}

func TestAPackedFactorGivesTheSameBits(t *testing.T) {
	for seed := range trials {
		d := newDraws(seed)
		m, n, k := pick(d, d.size(), d.size(), blockRows+7), d.size(), pick(d, d.size(), 2*blockDepth, 700)
		a, _ := d.operand(m, k)
		b, _ := d.operand(n, k)
		if !a.SumRows {
			continue
		}
		plain, packed := make([]float64, m*n), make([]float64, m*n)
		AddProduct(Whole, m, n, k, 1, a, b, plain, n)
		Lend(seed % 3)
		AddProduct(Whole, m, n, k, 1, Pack(a, m, k), b, packed, n)
		if Lend(-(seed % 3)); !slices.Equal(plain, packed) {
			t.Errorf("seed %d: %d x %d x %d differs", seed, m, n, k)
		}
	}
}

func TestSpreadDoesEachItemOnceAndPassesOnAPanic(t *testing.T) {
	Lend(3)
	defer Lend(-3)
	var byWorker [4][]int
	Spread(100, func(worker, item int) { byWorker[worker] = append(byWorker[worker], item) })
	done := slices.Concat(byWorker[:]...)
	if slices.Sort(done); len(done) != 100 || len(slices.Compact(done)) != 100 {
		t.Errorf("the items were %v", byWorker)
	}
	defer func() {
		if cause := recover(); cause != "late" || spare.Load() != 3 {
			t.Errorf("recovered %v, with %d spare cores", cause, spare.Load())
		}
	}()
	Spread(4, func(_, item int) {
		if item == 3 {
			panic("late")
		}
	})
}

func TestMoreCoresGiveTheSameMatrixVectorProduct(t *testing.T) {
	const m, n = 1001, 803
	d := newDraws(0)
	a, stride := d.matrix(m, n)
	x, _ := d.matrix(1, m)
	for _, transpose := range []blas.Transpose{blas.NoTrans, blas.Trans} {
		alone, shared := make([]float64, m), make([]float64, m)
		BLAS{}.Dgemv(transpose, m, n, 0.7, a, stride, x, 1, 0, alone, 1)
		Lend(2)
		BLAS{}.Dgemv(transpose, m, n, 0.7, a, stride, x, 1, 0, shared, 1)
		if Lend(-2); !slices.Equal(alone, shared) || alone[n-1] == 0 {
			t.Errorf("the product %c differs on three cores", transpose)
		}
	}
}
