package kernel

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
)

func without(feature *bool, run func()) {
	defer func(was bool) { *feature = was }(*feature)
	*feature = false
	run()
}

func portably(run func()) { without(&useAVX512, func() { without(&useAVX2, run) }) }

func TestProductWithoutAVX512KeepsTheOrder(t *testing.T) {
	without(&useAVX512, func() { checkOrder(t) })
}

func TestRowKernelsWithoutAVX512(t *testing.T) {
	without(&useAVX512, func() { TestRowKernelsMatchPlainLoops(t) })
}

func TestPortableProductKeepsTheOrder(t *testing.T) { portably(func() { checkOrder(t) }) }

func TestAssemblyMatchesPortableBits(t *testing.T) {
	if !useAVX2 {
		t.Skip("this processor lacks AVX2 or FMA")
	}
	compare := func(name string, call func(draws) []float64) {
		for seed := range trials {
			got := call(newDraws(seed))
			portably(func() { agree(t, fmt.Sprint(name, " seed ", seed), got, call(newDraws(seed)), 0) })
		}
	}
	for name, call := range routines {
		compare(name, func(d draws) []float64 { return call(BLAS{}, d) })
	}
	compare("sweep", func(d draws) []float64 {
		n := Lanes * (1 + d.IntN(12))
		all, _ := d.matrix(1, n*(n+4))
		a, vectors := all[:n*n], slices.Collect(slices.Chunk(all[n*n:], n))
		Sweep(a, d.IntN(n), vectors[0], vectors[1], vectors[2], vectors[3])
		return all
	})
	compare("counts", func(d draws) (counts []float64) {
		n := d.size()
		all, _ := d.matrix(1, 2*n+len(Shifts{}))
		for _, count := range CountBelow(all[:n], all[n:2*n], (*Shifts)(all[2*n:])) {
			counts = append(counts, float64(count))
		}
		return counts
	})
	compare("columns", func(d draws) []float64 {
		a := blas64.General{Rows: d.size(), Cols: d.size()}
		b := a
		a.Data, a.Stride = d.matrix(a.Rows, a.Cols)
		b.Data, b.Stride = d.matrix(a.Rows, a.Cols)
		meansA, _ := d.matrix(1, a.Cols)
		meansB, _ := d.matrix(1, a.Cols)
		return slices.Concat(ColumnSums(a, meansA), ColumnProducts(a, meansA, b, meansB))
	})
}
