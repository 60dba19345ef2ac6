package kernel

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

func TestRowKernelsMatchPlainLoops(t *testing.T) {
	for seed := range 300 {
		d := newDraws(seed)
		x := blas64.General{Rows: d.size(), Cols: d.size()}
		x.Data, x.Stride = d.matrix(x.Rows, x.Cols)
		vector, _ := d.matrix(1, x.Cols)
		vector = vector[:d.IntN(x.Cols+1)]
		rows := d.Perm(x.Rows)[:d.IntN(x.Rows+1)]
		products, portable, plain := make([]float64, len(rows)), make([]float64, len(rows)), make([]float64, len(rows))
		DotRows(products, x, rows, vector)
		dotRowsGo(portable, x.Data, x.Stride, rows, vector)
		sum, oneByOne := slices.Clone(vector), slices.Clone(vector)
		AddRows(sum, x, rows, products)
		for i, row := range rows {
			plain[i] = floats.Dot(x.Data[row*x.Stride:][:len(vector)], vector)
			axpyGo(oneByOne, products[i], x.Data[row*x.Stride:][:len(vector)])
		}
		if !slices.Equal(products, portable) || !floats.EqualApprox(products, plain, 1e-12) || !slices.Equal(sum, oneByOne) {
			t.Fatalf("seed %d: %d of %d rows of length %d", seed, len(rows), x.Rows, len(vector))
		}
	}
}

// BenchmarkRows takes every third row of a matrix that fits in the second cache, in the third, and in none.
func BenchmarkRows(b *testing.B) {
	const length = 160
	for _, count := range []int{300, 20_000, 300_000} {
		x := blas64.General{Rows: count, Cols: length, Stride: length, Data: slices.Repeat([]float64{0.5}, count*length)}
		rows := newDraws(1).Perm(count)[:count/3]
		slices.Sort(rows)
		perRow, vector := make([]float64, len(rows)), make([]float64, length)
		for name, kernel := range map[string]func(){
			"dot": func() { DotRows(perRow, x, rows, vector) },
			"add": func() { AddRows(vector, x, rows, perRow) },
		} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				b.SetBytes(int64(8 * length * len(rows)))
				for b.Loop() {
					kernel()
				}
			})
		}
	}
}
