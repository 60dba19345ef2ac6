package kernel

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
)

// rowsAtOnce is the number of rows that share each load of the vector.
const rowsAtOnce = 4

// DotRows sets dst[i] to the inner product of t with the start of row rows[i] of x. It depends on that row alone.
func DotRows(dst []float64, x blas64.General, rows []int, t []float64) {
	requireRows(x, rows, len(t))
	whole := len(rows) &^ (rowsAtOnce - 1)
	dotRows(dst[:whole], x.Data, x.Stride, rows[:whole], t)
	if whole < len(rows) {
		last := [rowsAtOnce]int{rows[whole], rows[whole], rows[whole], rows[whole]}
		copy(last[:], rows[whole:])
		var products [rowsAtOnce]float64
		dotRows(products[:], x.Data, x.Stride, last[:], t)
		copy(dst[whole:len(rows)], products[:])
	}
}

// AddRows adds weights[i] times the start of row rows[i] of x to dst. It gives the bits of one [Axpy] after another.
func AddRows(dst []float64, x blas64.General, rows []int, weights []float64) {
	requireRows(x, rows, len(dst))
	whole := len(rows) &^ (rowsAtOnce - 1)
	addRows(dst, x.Data, x.Stride, rows[:whole], weights[:whole])
	addRowsGo(dst, x.Data, x.Stride, rows[whole:], weights[whole:len(rows)])
}

func requireRows(x blas64.General, rows []int, length int) {
	require(fits(x.Rows, x.Cols, x.Data, x.Stride) && length <= x.Cols)
	for _, row := range rows {
		require(uint(row) < uint(x.Rows))
	}
}

// dotRowsGo keeps the eight running sums of two vector registers.
func dotRowsGo(dst, x []float64, stride int, rows []int, t []float64) {
	for i, row := range rows {
		var s [8]float64
		for j, v := range x[row*stride:][:len(t)] {
			s[j&7] = math.FMA(v, t[j], s[j&7])
		}
		dst[i] = ((s[0] + s[4]) + (s[1] + s[5])) + ((s[2] + s[6]) + (s[3] + s[7]))
	}
}

func addRowsGo(dst, x []float64, stride int, rows []int, weights []float64) {
	for i, row := range rows {
		axpy(dst, weights[i], x[row*stride:][:len(dst)])
	}
}
