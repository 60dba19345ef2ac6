package kernel

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
)

func portably(run func()) {
	defer func(was bool) { useAVX2 = was }(useAVX2)
	useAVX2 = false
	run()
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
